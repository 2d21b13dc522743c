//! The fields whose feature gates are off by default, which kube-apiserver drops without a word.

use towtank_model::Value;
use towtank_model::views::Container;

use super::defaults::CONTAINER_LISTS;
use crate::kinds::check::Seen;
use crate::kinds::defaults::Defaults;

/// A spec that already has such fields, having come from a cluster with other gates, keeps them.
pub(crate) fn drop_gated_fields(spec: &mut Value, old: &Value) {
    spec.drop_gated(old, drop_all);
}

fn drop_all(spec: &mut Value) {
    spec.remove("hostnameOverride");
    drop_image_volumes(spec);
    spec.edit_each("volumes", |volume| {
        volume.edit("projected", |projected| {
            projected.edit_each("sources", |projection| {
                projection.remove("clusterTrustBundle");
                projection.remove("podCertificate");
            });
        });
    });
    for list in CONTAINER_LISTS {
        spec.edit_each(list, |container| drop_from_container(container, list == "initContainers"));
    }
}

fn drop_from_container(container: &mut Value, is_init: bool) {
    container.remove("restartPolicyRules");
    if !(is_init && Container(container).is_sidecar()) {
        container.remove("restartPolicy");
    }
    if !container["lifecycle"]["stopSignal"].is_null() {
        container["lifecycle"].remove("stopSignal");
        remove_if_empty(container, "lifecycle");
    }
    container.edit_each("env", |variable| variable.edit("valueFrom", |source| _ = source.remove("fileKeyRef")));
}

fn drop_image_volumes(spec: &mut Value) {
    let volumes = spec["volumes"].clone();
    let images = volumes.items().iter().filter(|volume| !volume["image"].is_null());
    let dropped: Seen = images.map(|volume| volume["name"].text()).collect();
    if dropped.is_empty() {
        return;
    }
    let drop_from = |holder: &mut Value, list: &str| {
        holder[list].items_mut().retain(|item| !dropped.contains(item["name"].text()));
        remove_if_empty(holder, list);
    };
    drop_from(spec, "volumes");
    for list in CONTAINER_LISTS {
        spec.edit_each(list, |container| drop_from(container, "volumeMounts"));
    }
}

fn remove_if_empty(holder: &mut Value, key: &str) {
    if holder[key].is_zero() {
        holder.remove(key);
    }
}

pub(super) fn drop_gated_status(status: &mut Value) {
    status.remove("extendedResourceClaimStatus");
    for list in super::STATUS_LISTS {
        status.edit_each(list, |container| _ = container.remove("allocatedResourcesStatus"));
    }
}
