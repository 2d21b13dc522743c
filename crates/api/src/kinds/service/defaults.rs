//! The fields that come with a Service's type, and go with it.

use rustc_hash::FxHashSet;
use towtank_model::{Value, value};

use super::Spec;
use crate::kinds::defaults::Defaults;

pub(super) fn set_defaults(service: &mut Value) {
    service.edit("spec", default_spec);
    if Spec(&service["spec"]).is_load_balancer() {
        service.edit_at(&["status", "loadBalancer"], |balancer| {
            balancer.edit_each("ingress", |ingress| ingress.fill("ipMode", ingress.get("ip").map(|_| "VIP")));
        });
    }
}

fn default_spec(spec: &mut Value) {
    spec.fill("type", "ClusterIP");
    spec.fill("sessionAffinity", "None");
    if spec["sessionAffinity"] == "None" {
        spec.remove("sessionAffinityConfig");
    } else if spec["sessionAffinity"] == "ClientIP" && spec["sessionAffinityConfig"]["clientIP"].is_zero() {
        spec.set("sessionAffinityConfig", value!({"clientIP": {"timeoutSeconds": 10_800}}));
    }
    spec.edit_each("ports", |port| {
        port.fill("protocol", "TCP");
        if port["targetPort"].is_zero() {
            port.set("targetPort", port["port"].clone());
        }
    });
    if Spec(spec).is_reachable_from_outside() {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
    if Spec(spec).is_load_balancer() {
        spec.fill("allocateLoadBalancerNodePorts", true);
    }
    if Spec(spec).has_node_ports() || spec["type"] == "ClusterIP" {
        spec.fill("internalTrafficPolicy", "Cluster");
    } else if matches!(spec["internalTrafficPolicy"].text(), "Cluster" | "Local") {
        spec.remove("internalTrafficPolicy");
    }
}

/// Clears what the new type has no use for. What the update itself set stays, for validation to refuse.
pub(super) fn drop_fields_of_old_type(spec: &mut Value, old: &Value) {
    type Uses = fn(Spec) -> bool;
    let dependents: [(Uses, &[&str]); 4] = [
        (|spec| spec.has_cluster_ip(), &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]),
        (|spec| spec.needs_health_check(), &["healthCheckNodePort"]),
        (|spec| spec.is_load_balancer(), &["allocateLoadBalancerNodePorts", "loadBalancerClass"]),
        (|spec| spec.is_reachable_from_outside(), &["externalTrafficPolicy"]),
    ];
    for (uses, fields) in dependents {
        if uses(Spec(old)) && !uses(Spec(spec)) {
            spec.entries_mut().retain(|field, value| !fields.contains(&field) || *value != old[field]);
        }
    }
    if Spec(old).has_node_ports() && !Spec(spec).has_node_ports() {
        let held: FxHashSet<u32> = Spec(old).node_ports().collect();
        if Spec(spec).node_ports().all(|port| held.contains(&port)) {
            spec.edit_each("ports", |port| port.set("nodePort", Value::Null));
        }
    }
}
