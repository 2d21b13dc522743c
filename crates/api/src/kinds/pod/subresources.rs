//! `resize` and `ephemeralcontainers`: the two ways to change what an ordinary update of a Pod may not.

use rustc_hash::FxHashMap;
use towtank_model::resources::{quality_of_service, quantities};
use towtank_model::views::{Container, Pod};
use towtank_model::{Part, Value};

use super::validation::check_changed_spec;
use crate::kinds::check::Field;
use crate::kinds::defaults::Defaults;
use crate::kinds::metadata::keep_metadata;

const RESIZED_LISTS: [&str; 2] = ["containers", "initContainers"];

/// Undoes every change that the subresource is not for.
pub(super) fn narrow(pod: &mut Value, old: &Value, part: Part) {
    keep_metadata(pod, old);
    let asked = std::mem::replace(&mut pod["spec"], old["spec"].clone());
    if part == Part::EphemeralContainers {
        return pod["spec"].set("ephemeralContainers", &asked["ephemeralContainers"]);
    }
    for list in RESIZED_LISTS {
        if !names(&asked[list]).eq(names(&old["spec"][list])) {
            // Validation refuses this.
            pod["spec"].set(list, &asked[list]);
            continue;
        }
        let mut sized = asked[list].items().iter();
        pod["spec"].edit_each(list, |container| {
            let sized = sized.next().unwrap_or(&Value::Null);
            ["resources", "resizePolicy"].iter().for_each(|field| container.set(field, &sized[*field]));
        });
    }
}

fn names(containers: &Value) -> impl Iterator<Item = &Value> {
    containers.items().iter().map(|container| &container["name"])
}

pub(super) fn check(pod: Field, old: &Value, part: Part) {
    if let Some(obstacle) = obstacle(Pod(old), part) {
        return pod.unplaced().key("").forbidden(obstacle);
    }
    check_changed_spec(pod, old);
    match part {
        Part::Resize => check_resize(pod, old),
        _ => check_debuggers(pod.down("spec.ephemeralContainers"), &old["spec"]["ephemeralContainers"]),
    }
}

fn obstacle(pod: Pod, part: Part) -> Option<&'static str> {
    let is_static = pod.is_mirror();
    if part == Part::EphemeralContainers {
        is_static.then_some("static pods do not support ephemeral containers")
    } else if !pod.spec().requests().is_empty() || !pod.spec().limits().is_empty() {
        Some("pods with pod-level resources cannot be resized")
    } else if is_static {
        Some("static pods cannot be resized")
    } else {
        (pod.0["spec"]["os"]["name"] == "windows").then_some("windows pods cannot be resized")
    }
}

fn check_debuggers(debuggers: Field, old: &Value) {
    let by_name: FxHashMap<&str, &Value> = debuggers.items().iter().map(|one| (one["name"].text(), one)).collect();
    for earlier in old.items() {
        let fault = match by_name.get(earlier["name"].text()) {
            None => "removed",
            Some(now) if *now != earlier => "changed",
            Some(_) => continue,
        };
        debuggers.forbidden(format_args!("existing ephemeral containers {} may not be {fault}\n", earlier["name"]));
    }
}

fn check_resize(pod: Field, old: &Value) {
    let spec = pod.at("spec");
    let class = old["status"]["qosClass"].as_str().unwrap_or_else(|| quality_of_service(&old["spec"]));
    if class != quality_of_service(&spec) {
        spec.holding(&class.into()).invalid("Pod QOS Class may not change as a result of resizing");
    }
    let running = Pod(old).container_statuses().find(|status| !status.state()["running"].is_null());
    if running.is_some_and(|status| status.0["resources"].is_null()) {
        spec.forbidden("Pod running on node without support for resize");
    }
    let faults_before = spec.fault_count();
    RESIZED_LISTS.iter().for_each(|list| check_order(spec.at(list), &old["spec"][*list], list));
    if spec.fault_count() == faults_before {
        check_sizes(spec, &old["spec"]);
    }
}

fn check_order(containers: Field, old: &Value, list: &str) {
    if containers.items().len() != old.items().len() {
        return containers.forbidden(format_args!("{list} may not be added or removed on resize"));
    }
    for (container, _) in containers.each_item().zip(names(old)).filter(|(new, name)| new["name"] != **name) {
        container.at("name").forbidden(format_args!("{list} may not be renamed or reordered on resize"));
    }
}

fn check_sizes(spec: Field, old: &Value) {
    let is_resizable = |list: &str, container: &Value| list == "containers" || Container(container).is_sidecar();
    for list in RESIZED_LISTS.into_iter().rev() {
        for (container, before) in spec.at(list).each_item().zip(old[list].items()) {
            for side in ["requests", "limits"].into_iter().filter(|_| is_resizable(list, before)) {
                if before["resources"][side]
                    .entries()
                    .keys()
                    .any(|name| !container["resources"][side].entries().contains(name))
                {
                    container.at("resources").at(side).forbidden(format_args!("resource {side} cannot be removed"));
                }
            }
        }
    }
    for list in RESIZED_LISTS {
        for (container, before) in spec[list].items().iter().zip(old[list].items()) {
            match (is_resizable(list, before), list) {
                (false, _) if container != before => {
                    spec.forbidden("resources for non-sidecar init containers are immutable")
                }
                _ if changes_only_size(container, before) => {}
                (_, "containers") => spec.forbidden("only cpu and memory resources are mutable"),
                _ => spec.forbidden("only cpu and memory resources for sidecar containers are mutable"),
            }
        }
    }
}

/// Kubernetes looks only into the lists that the container had, and refuses any resize of one with claims.
fn changes_only_size(container: &Value, before: &Value) -> bool {
    let keeps_others = ["requests", "limits"].iter().all(|side| {
        let [new, old] = [container, before].map(|one| {
            quantities(one["resources"][*side].entries()).filter(|(name, _)| !matches!(*name, "cpu" | "memory"))
        });
        before["resources"][*side].is_null() || new.eq(old)
    });
    keeps_others && container["resizePolicy"] == before["resizePolicy"] && before["resources"]["claims"].is_null()
}
