//! What a Pod's requests and limits imply: the missing ones, and its class of service.

use std::collections::BTreeMap;

use towtank_model::views::{Container, PodSpec, Read};
use towtank_model::{Quantity, Str, Value};

use crate::kinds::defaults::Defaults;
use crate::kinds::resource_names::is_huge_pages;

pub(super) fn is_pod_level(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

pub(super) fn request_the_limits(requirements: &mut Value) {
    for (name, limit) in requirements["limits"].entries().clone().iter() {
        if requirements["requests"][name.as_str()].is_null() {
            requirements["requests"].set(name, limit);
        }
    }
}

/// The most that the containers ask for at any one time. `side` is `requests` or `limits`.
pub(super) fn containers_total(spec: &Value, side: &str) -> BTreeMap<Str, Quantity> {
    let (mut running, mut peak) = (BTreeMap::<Str, Quantity>::new(), BTreeMap::<Str, Quantity>::new());
    let starting = PodSpec(spec).init_containers().map(|container| (container, container.is_sidecar()));
    for (container, stays) in starting.chain(PodSpec(spec).containers().map(|container| (container, true))) {
        for (name, amount) in container.0["resources"][side].entries() {
            let total = Quantity::read(amount) + running.get(name).copied().unwrap_or_default();
            peak.entry(name.clone()).and_modify(|most| *most = total.max(*most)).or_insert(total);
            if stays {
                running.insert(name.clone(), total);
            }
        }
    }
    peak
}

pub(super) fn default_pod_level(spec: &mut Value) {
    let mut whole = spec["resources"].clone();
    if whole["limits"].is_zero() && whole["requests"].is_zero() {
        return;
    }
    for (name, total) in containers_total(spec, "limits") {
        if is_huge_pages(&name) && whole["requests"][name.as_str()].is_null() {
            whole["limits"].fill(&name, total);
        }
    }
    if !whole["limits"].is_zero() {
        for (name, total) in containers_total(spec, "requests") {
            if matches!(name.as_str(), "cpu" | "memory") {
                whole["requests"].fill(&name, total);
            }
        }
        for (name, limit) in whole["limits"].entries().clone().iter().filter(|(name, _)| is_pod_level(name)) {
            whole["requests"].fill(name, limit);
        }
    }
    spec.set("resources", whole);
}

pub(super) fn quality_of_service(spec: &Value) -> &'static str {
    let containers = PodSpec(spec).containers().chain(PodSpec(spec).init_containers());
    let holders = containers.filter(|_| spec["resources"].is_null());
    let (mut asks, mut is_guaranteed) = (false, true);
    for holder in holders.chain(spec.get("resources").map(|_| Container(spec))) {
        for name in ["cpu", "memory"] {
            let [request, limit] = [holder.requests(), holder.limits()]
                .map(|side| side.get(name).map(Quantity::read).filter(|amount| *amount > Quantity::default()));
            asks |= request.is_some() || limit.is_some();
            is_guaranteed &= limit.is_some() && request == limit;
        }
    }
    match (asks, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, true) => "Guaranteed",
        (true, false) => "Burstable",
    }
}
