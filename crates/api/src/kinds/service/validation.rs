//! What a Service must satisfy once it has its addresses and node ports.

use rustc_hash::FxHashSet;
use towtank_model::views::{TOPOLOGY_HINTS_ANNOTATION, TOPOLOGY_MODE_ANNOTATION};
use towtank_model::{Value, names};

use super::{Spec, load_balancer};
use crate::kinds::check::{Field, Seen};

pub(super) fn check(service: Field, old: &Value) {
    let (spec, annotations) = (service.at("spec"), service.down("metadata.annotations"));
    check_update(spec, &old["spec"]);
    let mode = annotations.key(TOPOLOGY_MODE_ANNOTATION);
    let agrees = annotations.get(TOPOLOGY_HINTS_ANNOTATION).is_none_or(|hints| *hints == *mode);
    mode.must(agrees, format_args!("must match annotations[{TOPOLOGY_HINTS_ANNOTATION}] when both are specified"));
    check_type(spec);
    check_ports(spec.at("ports"));
    spec.at("selector").labels();
    if *spec.at("sessionAffinity").one_of(&["ClientIP", "None"]) == "ClientIP" {
        let timeout = spec.down("sessionAffinityConfig.clientIP.timeoutSeconds");
        timeout.must((1..=86_400).contains(&timeout.number()), "must be greater than 0 and less than 86400");
    }
    spec.at("externalIPs")
        .if_changed(&old["spec"]["externalIPs"])
        .each_item()
        .for_each(|address| address.ip_address().routable_address());
    spec.at("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
    check_port_clashes(spec);
    load_balancer::check(service, old);
    check_traffic_policies(spec);
}

fn check_type(spec: Field) {
    if Spec(&spec).has_cluster_ip() && !Spec(&spec).is_headless() {
        spec.at("ports").require();
    }
    if Spec(&spec).has_node_ports() {
        let rule = format_args!("may not be set to 'None' for {} services", spec["type"].text());
        spec.at("clusterIPs").item(0).must(!Spec(&spec).is_headless(), rule);
    }
    if !Spec(&spec).has_cluster_ip() {
        for name in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
            spec.at(name).forbid("may not be set for ExternalName services");
        }
        let name = spec["externalName"].text();
        let relative = name.strip_suffix('.').unwrap_or(name).into();
        spec.at("externalName").holding(&relative).require().must_be(names::dns_subdomain);
    }
}

fn check_ports(ports: Field) {
    let mut seen = Seen::default();
    for port in ports.each_item() {
        let name = if ports.items().len() > 1 { port.at("name").require() } else { port.at("name") };
        name.must_be(names::dns_label).unique_in(&mut seen);
        port.at("port").port_number();
        port.at("protocol").protocol();
        port.at("targetPort").port_number_or_name();
        port.at("appProtocol").must_be(names::qualified_name);
    }
}

fn check_port_clashes(spec: Field) {
    if spec["type"] == "ClusterIP" {
        spec.each("ports", |port| port.at("nodePort").forbid("may not be used when `type` is 'ClusterIP'"));
    }
    for field in ["nodePort", "port"] {
        let mut seen = FxHashSet::default();
        spec.each("ports", |port| {
            if port[field].as_int().is_some_and(|number| !seen.insert((number, port.at("protocol").text()))) {
                if field == "port" { port } else { port.at(field) }.duplicate("");
            }
        });
    }
}

fn check_traffic_policies(spec: Field) {
    let (external, is_reachable) = (spec.at("externalTrafficPolicy"), Spec(&spec).is_reachable_from_outside());
    external.must(is_reachable, "may only be set for externally-accessible services");
    external.only_if(is_reachable).one_of(&["Cluster", "Local"]);
    let rule = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
    spec.at("healthCheckNodePort").must(Spec(&spec).needs_health_check(), rule).port_number();
    spec.at("internalTrafficPolicy").one_of(&["Cluster", "Local"]);
    spec.at("trafficDistribution").one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
}

fn check_update(spec: Field, old: &Value) {
    const SET_ONCE: &str = "may not change once set";
    let (now, before) = (Spec(&spec), Spec(old));
    if now.has_cluster_ip() && before.has_cluster_ip() {
        let addresses = spec.at("clusterIPs");
        for (address, earlier) in addresses.each_item().zip(old["clusterIPs"].items()) {
            address.holding(&addresses).must(*address == *earlier, SET_ONCE);
        }
        let families = spec.at("ipFamilies");
        let is_kept = now.is_headless()
            || before.is_headless()
            || families.items().iter().zip(old["ipFamilies"].items()).all(|(new, old)| new == old);
        let is_resized = families.items().len() != old["ipFamilies"].items().len();
        families.item(0).holding(if is_resized { &addresses } else { &families }).must(is_kept, SET_ONCE);
    }
    if now.is_load_balancer() && before.is_load_balancer() && spec["loadBalancerClass"] != old["loadBalancerClass"] {
        spec.at("loadBalancerClass").invalid(SET_ONCE);
    }
    if now.needs_health_check() && before.needs_health_check() {
        spec.at("healthCheckNodePort").if_changed(&old["healthCheckNodePort"]).forbid("field is immutable");
    }
}
