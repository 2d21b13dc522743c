//! What a Pod's requests and limits imply: the missing ones.

use towtank_model::Value;
use towtank_model::resources::{containers_total, is_huge_pages, is_pod_level};

use crate::kinds::defaults::Defaults;

pub(super) fn request_the_limits(requirements: &mut Value) {
    for (name, limit) in requirements["limits"].entries().clone().iter() {
        if requirements["requests"][name.as_str()].is_null() {
            requirements["requests"].set(name, limit);
        }
    }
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
