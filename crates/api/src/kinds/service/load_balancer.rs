//! The fields that only a load balancer's Service may have.

use towtank_model::{Value, names};

use super::Spec;
use crate::kinds::check::Field;

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

pub(super) fn check(service: Field, old: &Value) {
    let (spec, annotations) = (service.at("spec"), service.down("metadata.annotations"));
    let is_balanced = Spec(&spec).is_load_balancer();
    let reserve = |field: Field| field.only_if(!is_balanced).forbid("may only be used when `type` is 'LoadBalancer'");
    let check_range = |place: Field, range: &str| _ = place.holding(&range.trim().into()).ip_network();
    if let Some(ranges) = spec.get("loadBalancerSourceRanges") {
        let ranges = spec.at("LoadBalancerSourceRanges").holding(ranges);
        reserve(ranges);
        for range in ranges.if_changed(&old["spec"]["loadBalancerSourceRanges"]).each_item() {
            check_range(range, range.text());
        }
    } else {
        let ranges = annotations.key(SOURCE_RANGES);
        reserve(ranges);
        if !ranges.if_changed(&old["metadata"]["annotations"][SOURCE_RANGES]).text().trim().is_empty() {
            ranges.text().split(',').for_each(|range| check_range(ranges, range));
        }
    }
    reserve(spec.at("allocateLoadBalancerNodePorts"));
    reserve(spec.at("loadBalancerClass"));
    spec.at("loadBalancerClass").only_if(is_balanced).must_be(names::qualified_name);
}

pub(super) fn check_status(service: Field, old: &Value) {
    let points = service.down("status.loadBalancer.ingress");
    if !Spec(&service["spec"]).is_load_balancer() {
        return points.forbid("may only be used when `spec.type` is 'LoadBalancer'");
    }
    for point in points.if_changed(&old["status"]["loadBalancer"]["ingress"]).each_item() {
        if point.at("ip").ip_address().is_null() {
            point.at("ipMode").forbid("may not be specified when `ip` is not set");
        } else {
            point.at("ipMode").one_of(&["Proxy", "VIP"]);
        }
        point.at("hostname").must_be(names::dns_subdomain).not_an_address();
    }
}

/// For the status of a Service or an Ingress.
pub(crate) fn warn_of_balancer(object: Field) {
    object.down("status.loadBalancer").each("ingress", |point| point.holding(&point["ip"]).warn_of_odd_address());
}
