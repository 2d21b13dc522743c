//! What a Service asks of the Pods that it selects.

use std::net::{IpAddr, Ipv4Addr};

use towtank_model::views::{Items, Meta, Pod};
use towtank_model::{Map, Object, Seed, Value, value, view};

const HEADLESS_LABEL: &str = "service.kubernetes.io/headless";
pub const TRIGGER_TIME_ANNOTATION: &str = "endpoints.kubernetes.io/last-change-trigger-time";

view! {
    pub struct Service<'a> {
        meta: Meta<'a> = metadata,
        selector: &'a Map = spec.selector,
        ports: &'a [Value] = spec.ports,
        cluster_ip: &'a str = spec.clusterIP,
        families: Items<'a, &'a str> = spec.ipFamilies,
        publishes_unready: bool = spec.publishNotReadyAddresses,
        traffic_distribution: Option<&'a str> = spec.trafficDistribution,
        internal_traffic_policy: &'a str = spec.internalTrafficPolicy,
    }
}

impl<'a> Service<'a> {
    pub fn is_external_name(self) -> bool {
        self.0["spec"]["type"] == "ExternalName"
    }

    pub fn selects_pods(self) -> bool {
        !self.selector().is_empty() && !self.is_external_name()
    }

    pub fn is_headless(self) -> bool {
        matches!(self.cluster_ip(), "" | "None")
    }

    pub fn first_family(self) -> &'a str {
        self.families().next().unwrap_or("IPv4")
    }

    /// The labels that its Endpoints and slices inherit.
    pub fn inherited_labels(self) -> Map {
        let mut labels = self.meta().labels().clone();
        labels.remove(HEADLESS_LABEL);
        if self.is_headless() {
            labels.insert(HEADLESS_LABEL, "");
        }
        labels
    }

    /// Its ports as this Pod serves them, less those whose named target the Pod lacks.
    pub fn ports_of(self, pod: Pod) -> Vec<Value> {
        let resolve = |port: &Value| {
            let number = port["targetPort"].as_int().or_else(|| named_port(pod, port))?;
            let mut resolved = value!({"name": port["name"].text(), "port": number, "protocol": &port["protocol"]});
            resolved.set("appProtocol", &port["appProtocol"]);
            Some(resolved)
        };
        in_port_order(self.ports().iter().filter_map(resolve).collect())
    }

    pub fn hostname_of(self, pod: Pod<'_>) -> Value {
        let spec = pod.spec().0;
        if spec["subdomain"] == self.meta().name() { spec["hostname"].clone() } else { Value::Null }
    }
}

fn named_port(pod: Pod, wanted: &Value) -> Option<i64> {
    let mut ports = pod.spec().lasting_containers().flat_map(|container| container.ports());
    ports.find(|port| port["name"] == wanted["targetPort"] && port["protocol"] == wanted["protocol"])?["containerPort"]
        .as_int()
}

pub fn in_port_order(mut ports: Vec<Value>) -> Vec<Value> {
    ports.sort_by(|left, right| port_rank(left).cmp(&port_rank(right)));
    ports
}

pub fn port_rank(port: &Value) -> (&str, Option<i64>, &str, &str) {
    (port["name"].text(), port["port"].as_int(), port["protocol"].text(), port["appProtocol"].text())
}

/// An address's family, and the address as slices spell it. `None` for what an export has redacted.
pub fn read_address(address: &Value) -> Option<(&'static str, Value)> {
    if address.text().split('.').map(str::parse::<u8>).map(|octet| octet.is_ok()).eq([true; 4]) {
        return Some(("IPv4", address.clone()));
    }
    let parsed = address.text().parse::<IpAddr>().ok()?.to_canonical();
    Some((if parsed.is_ipv6() { "IPv6" } else { "IPv4" }, parsed.to_string().into()))
}

/// `None` also for a Pod that has ended.
pub fn address_of(pod: Pod, family: &str) -> Option<Value> {
    let read = |entry: &Value| read_address(&entry["ip"]).unwrap_or_else(|| ("IPv4", stand_in_address(pod)));
    let mut addresses = pod.0["status"]["podIPs"].items().iter().map(read);
    addresses.find(|(found, _)| *found == family && !pod.is_terminal()).map(|(_, address)| address)
}

/// Keeps a Pod with a redacted address behind its Services. No real Pod has one in the reserved 240.0.0.0/4.
fn stand_in_address(pod: Pod) -> Value {
    let host = Seed(0).with(pod.meta().uid()).below(1 << 28) as u32;
    Ipv4Addr::from_bits(0xf000_0000 | host).to_string().into()
}

pub fn reference_to(pod: &Object) -> Value {
    value!({"kind": "Pod", "namespace": pod.namespace(), "name": pod.name(), "uid": &pod.meta().0["uid"]})
}
