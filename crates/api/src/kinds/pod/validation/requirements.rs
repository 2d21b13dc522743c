//! Requests, limits and claims, of a container or of a whole Pod.

use std::collections::BTreeSet;

use towtank_model::resources::{containers_total, is_pod_level};
use towtank_model::{Quantity, Str, names, value};

use crate::kinds::check::{Field, Seen};
use crate::kinds::resource_names::{check_amount, check_container_resource, check_resource, is_huge_pages};

pub(super) fn check_container(requirements: Field, claims: &Seen) {
    check_amounts(requirements, check_container_resource);
    check_claims(requirements.at("claims"), claims);
}

pub(crate) fn check_overhead(overhead: Field) {
    check_amounts(overhead.holding(&value!({"limits": overhead.value})), check_container_resource);
}

pub(super) fn check_pod_level(spec: Field, claims: &Seen) {
    let Some(whole) = spec.given("resources") else { return };
    if spec["os"]["name"] == "windows" {
        return whole.forbidden("may not be set for a windows pod");
    }
    whole.at("claims").forbid("claims may not be set for Resources at pod-level");
    check_amounts(whole, |name| {
        if check_resource(name) && !is_pod_level(name.text()) {
            name.unsupported(&["cpu", "hugepages-", "memory"]);
        }
    });
    check_claims(whole.at("claims"), claims);
    for side in ["requests", "limits"] {
        let amounts = whole.at(side);
        for (name, total) in
            containers_total(&spec, side).iter().filter(|(name, _)| side == "requests" || is_huge_pages(name))
        {
            let rule = format_args!("must be greater than or equal to aggregate container {side} of {total}");
            amounts.key(name).must(amounts.key(name).quantity() >= *total, rule);
        }
    }
    let (limits, containers) = (whole.at("limits"), whole.at("containers").holding(&spec["containers"]));
    for container in containers.each_item() {
        for (name, limit) in container.holding(&container["resources"]["limits"]).each_entry() {
            let most = limits.key(name);
            let rule = format_args!("must be less than or equal to pod limits of {}", most.text());
            limit.at("limits").holding(&limit).must(most.is_null() || limit.quantity() <= most.quantity(), rule);
        }
    }
}

pub(crate) fn check_amounts(requirements: Field, check_name: fn(Field)) {
    let (limits, requests) = (requirements.at("limits"), requirements.at("requests"));
    let check_entry = |name: &Str, amount: Field| {
        check_name(amount.holding(&name.into()));
        check_amount(name, amount);
    };
    for (name, limit) in limits.each_entry() {
        check_entry(name, limit);
        check_whole_pages(name, limit);
    }
    for (name, request) in requests.each_entry() {
        check_entry(name, request);
        check_within_limit(name, requests.holding(&request), limits);
        check_whole_pages(name, request);
    }
    let names = || limits.entries().keys().chain(requests.entries().keys());
    if names().any(|name| is_huge_pages(name)) && !names().any(|name| name == "cpu" || name == "memory") {
        requirements.forbidden("HugePages require cpu or memory");
    }
}

fn check_within_limit(name: &str, request: Field, limits: Field) {
    let (limit, can_overcommit) = (limits.key(name), towtank_model::resources::can_overcommit(name));
    if limit.is_null() && !can_overcommit {
        limits.required("Limit must be set for non overcommitable resources");
    } else if !limit.is_null() && *limit != *request {
        let order = request.quantity().cmp(&limit.quantity());
        let (holds, relation) =
            if can_overcommit { (order.is_le(), "less than or equal") } else { (order.is_eq(), "equal") };
        request.must(holds, format_args!("must be {relation} to {name} limit of {}", limit.text()));
    }
}

fn check_whole_pages(name: &str, amount: Field) {
    let Some(size) = name.strip_prefix("hugepages-") else { return };
    let page = size.parse::<Quantity>().ok().filter(|page| page.units() > 0 && page.millis() % 1000 == 0);
    let is_multiple = page.is_some_and(|page| amount.quantity().units() % page.units() == 0);
    amount.must(is_multiple, format_args!("{} is not positive integer multiple of {name}", amount.text()));
}

fn check_claims(claims: Field, of_pod: &Seen) {
    let (mut whole, mut partial, mut requests) = (Seen::default(), Seen::default(), BTreeSet::new());
    let mut known = None;
    for claim in claims.each_item() {
        let field = claim.holding(&claim.value["name"]).require();
        let Some(name) = field.value.as_str() else { continue };
        match claim.given("request") {
            _ if whole.contains(name) => field.duplicate(""),
            None => _ = field.unique_in(&mut partial).unique_in(&mut whole),
            Some(request) => {
                partial.insert(name);
                if !requests.insert((name, request.must_be(names::dns_label).text())) {
                    claim.holding(&format!("{name}/{}", request.text()).into()).duplicate("");
                }
            }
        }
        if !of_pod.contains(name) {
            let known =
                known.get_or_insert_with(|| match Vec::from_iter(BTreeSet::from_iter(of_pod.iter().copied())) {
                    names if names.is_empty() => " which is empty".into(),
                    names => format!(": {}", names.join(", ")),
                });
            field.not_found(format_args!("must be one of the names in pod.spec.resourceClaims{known}"));
        }
    }
}
