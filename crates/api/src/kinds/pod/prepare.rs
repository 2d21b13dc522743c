//! What the server decides about a Pod.

use towtank_model::resources::quality_of_service;
use towtank_model::views::Condition;
use towtank_model::{Map, Timestamp, Value, value};

use super::defaults::CONTAINER_LISTS;
use super::gated::{drop_gated_fields, drop_gated_status};
use crate::kinds::defaults::Defaults;

pub(crate) const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(super) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) fn prepare_new(pod: &mut Value, now: Timestamp) {
    pod.set("status", value!({"phase": "Pending", "qosClass": quality_of_service(&pod["spec"])}));
    if !pod["spec"]["schedulingGates"].is_zero() {
        let message = "Scheduling is blocked due to non-empty scheduling gates";
        let gated = value!({
            "type": "PodScheduled", "status": "False", "reason": "SchedulingGated", "message": message,
            "lastProbeTime": null,
        });
        Condition::set(pod, gated, now);
    }
    let metadata = pod["metadata"].clone();
    pod.edit("spec", |spec| {
        drop_gated_fields(spec, &Value::Null);
        resolve_label_keys(spec, metadata["labels"].entries());
        adopt_app_armor_annotations(spec, metadata["annotations"].entries());
    });
}

/// Turns `matchLabelKeys` into requirements on the values that the Pod has now.
fn resolve_label_keys(spec: &mut Value, labels: &Map) {
    let resolve = |term: &mut Value| {
        for (list, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            for key in term[list].clone().items() {
                let Some(label) = labels.get(key.text()) else { continue };
                let requirement = value!({"key": key, "operator": operator, "values": [label]});
                term.edit("labelSelector", |selector| selector["matchExpressions"].items_mut().push(requirement));
            }
        }
    };
    for side in ["podAffinity", "podAntiAffinity"] {
        spec.edit_at(&["affinity", side], |terms| {
            terms.edit_each(REQUIRED, resolve);
            terms.edit_each(PREFERRED, |weighted| weighted.edit("podAffinityTerm", resolve));
        });
    }
    spec.edit_each("topologySpreadConstraints", resolve);
}

pub(super) fn app_armor_profile(annotation: &str) -> Option<Value> {
    match annotation {
        "runtime/default" => Some(value!({"type": "RuntimeDefault"})),
        "unconfined" => Some(value!({"type": "Unconfined"})),
        _ => (annotation.strip_prefix("localhost/"))
            .filter(|name| !name.is_empty() && name.trim() == *name)
            .map(|name| value!({"type": "Localhost", "localhostProfile": name})),
    }
}

fn adopt_app_armor_annotations(spec: &mut Value, annotations: &Map) {
    if spec["os"]["name"] == "windows" || !annotations.keys().any(|key| key.starts_with(APP_ARMOR_PREFIX)) {
        return;
    }
    let inherited = spec["securityContext"]["appArmorProfile"].clone();
    for list in CONTAINER_LISTS {
        spec.edit_each(list, |container| {
            let annotation = annotations.text(&format!("{APP_ARMOR_PREFIX}{}", container["name"].text()));
            if let Some(profile) = annotation.and_then(app_armor_profile).filter(|profile| *profile != inherited) {
                container["securityContext"].fill("appArmorProfile", profile);
            }
        });
    }
}

/// Keeps what a writer that does not know of it would clear.
pub(super) fn prepare_status(pod: &mut Value, old: &Value) {
    pod.edit("metadata", |metadata| metadata.set("ownerReferences", &old["metadata"]["ownerReferences"]));
    let before = &old["status"];
    pod.edit("status", |status| {
        drop_gated_status(status);
        status.fill("qosClass", &before["qosClass"]);
        status.fill("observedGeneration", &before["observedGeneration"]);
        let observed = before["conditions"].items().iter().filter(|earlier| !earlier["observedGeneration"].is_null());
        let generations: Map =
            observed.map(|earlier| (earlier["type"].to_str(), earlier["observedGeneration"].clone())).collect();
        status.edit_each("conditions", |condition| {
            condition.fill("observedGeneration", generations.get(condition["type"].text()));
        });
    });
}
