//! What is allowed in a Service and probably not meant.

use towtank_model::views::{TOPOLOGY_HINTS_ANNOTATION, TOPOLOGY_MODE_ANNOTATION};

use super::Spec;
use crate::kinds::check::Field;

pub(super) fn warn(service: Field) {
    let spec = service.at("spec");
    let has = |name: &str| !spec[name].is_null();
    if service["metadata"]["annotations"].entries().contains(TOPOLOGY_HINTS_ANNOTATION) {
        service.warn(format_args!(
            "annotation {TOPOLOGY_HINTS_ANNOTATION} is deprecated, please use {TOPOLOGY_MODE_ANNOTATION} instead"
        ));
    }
    spec.each("clusterIPs", |address| address.warn_of_odd_address());
    for (is_set, name) in [
        (has("loadBalancerIP"), "loadBalancerIP"),
        (has("externalIPs"), "externalIPs"),
        (spec["sessionAffinity"] != "None", "SessionAffinity"),
    ] {
        if is_set && Spec(&spec).is_headless() {
            service.warn(format_args!("spec.{name} is ignored for headless services"));
        }
    }
    spec.each("externalIPs", |address| address.warn_of_odd_address());
    spec.at("loadBalancerIP").warn_of_odd_address();
    spec.each("loadBalancerSourceRanges", |range| range.warn_of_odd_network());
    let (ignored, negation) = if Spec(&spec).has_cluster_ip() { ("externalName", "not ") } else { ("externalIPs", "") };
    if has(ignored) {
        service.warn(format_args!("spec.{ignored} is ignored when spec.type is {negation}\"ExternalName\""));
    }
}
