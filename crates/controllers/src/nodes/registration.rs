//! What a kubelet says of its Node.

use std::net::{IpAddr, Ipv4Addr};

use towtank_model::schema::facts;
use towtank_model::views::{Condition, HOSTNAME_LABEL, Node};
use towtank_model::{ApiError, Key, Map, Object, Part, Resource, Seed, Timestamp, Value, Write, value};
use towtank_store::{Change, Mirror};

use super::addresses::{Addresses, Range};
use super::failure::{self, is_over, is_returning};
use super::{MANAGER, RUNTIME};
use crate::{Context, Controller, Event, Step};

const NUMBERED_NODES: Range = Range::ipv4(Ipv4Addr::new(172, 16, 0, 0), 13);
/// For Nodes that come without an address.
pub const OTHER_NODES: Range = Range::ipv4(Ipv4Addr::new(172, 24, 0, 0), 13);

/// 10.128.0.0/9, cut into one /24 for each Node.
const FIRST_POD_RANGE: Ipv4Addr = Ipv4Addr::new(10, 128, 0, 0);
pub const POD_RANGES: usize = 1 << 15;

/// Type, status, reason and message.
pub const HEALTHY: [[&str; 4]; 4] = [
    ["MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"],
    ["DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"],
    ["PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"],
    ["Ready", "True", "KubeletReady", "kubelet is posting ready status"],
];

/// The `podCIDR` of the [`ready_node`] with this index.
pub fn pod_range(index: usize) -> String {
    format!("{}/24", Ipv4Addr::from_bits(FIRST_POD_RANGE.to_bits() + ((index % POD_RANGES) << 8) as u32))
}

/// A Ready Node as its kubelet would register it. `labels` and `allocatable` are laid over the standard ones, and
/// Nodes with different indexes below 32,768 have different addresses and Pod ranges.
pub fn ready_node(
    name: &str,
    index: usize,
    labels: &Map,
    taints: &[Value],
    allocatable: &Map,
    now: Timestamp,
    seed: Seed,
) -> Value {
    let standard_labels = value!({
        "beta.kubernetes.io/arch": "amd64",
        "beta.kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux",
        HOSTNAME_LABEL: name,
    });
    let pod_range = pod_range(index);
    let mut node = value!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": overlay(standard_labels, labels),
            "annotations": {"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
        },
        "spec": {"podCIDR": &pod_range, "podCIDRs": [&pod_range]},
        "status": {"allocatable": allocatable},
    });
    if !taints.is_empty() {
        node["spec"].set("taints", taints.iter().collect::<Value>());
    }
    register(&mut node, Some(NUMBERED_NODES.address(index as u128)), now, seed);
    node
}

/// Brings a Node to Ready when a client creates it or restores it. Otherwise its Ready condition is believed.
pub struct Registrar(Addresses);

impl Default for Registrar {
    fn default() -> Self {
        Registrar(Addresses::at("addresses", "address"))
    }
}

fn is_unregistered(node: &&Object) -> bool {
    Condition::of(node.tree(), "Ready").is_none()
}

impl Controller for Registrar {
    fn name(&self) -> &'static str {
        "node-registration"
    }

    fn manager(&self) -> &'static str {
        MANAGER
    }

    fn event_source(&self) -> &'static str {
        MANAGER
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::NODES {
            self.0.notice(change);
            due.extend(
                change
                    .after()
                    .filter(|node| is_unregistered(node) || is_over(node.view()))
                    .map(|node| node.key().clone()),
            );
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        if let Some(node) = context.cluster.get(key).filter(|node| is_over(node.view())) {
            return Step::write(come_back(node, context.now));
        }
        Step::write_all(context.cluster.get(key).filter(is_unregistered).map(|node| {
            let is_needed = node.tree()["status"]["addresses"].is_zero();
            let address = is_needed.then(|| self.0.reserve(key, std::iter::empty(), OTHER_NODES).first().copied());
            Write::update(node, Part::Status, |tree| register(tree, address.flatten(), context.now, context.seed))
        }))
    }

    fn announce(&self, _: &Key, write: &Write, outcome: &Result<Object, ApiError>, _: &Mirror) -> Option<Event> {
        let (Write::Update { current, part: Part::Status, .. }, Ok(node)) = (write, outcome) else { return None };
        let message = format!("Node {} status is now: NodeReady", node.name());
        is_returning(current.view())
            .then(|| Event { host: Some(node.name().clone()), ..Event::normal(node, "NodeReady", message) })
    }
}

/// Reports a restored Node healthy, and in a second step clears the record of its failure.
fn come_back(node: &Object, now: Timestamp) -> Write {
    if node.view::<Node>().is_ready() {
        return Write::update(node, Part::Main, failure::forget);
    }
    Write::update(node, Part::Status, |tree| HEALTHY.into_iter().for_each(|healthy| report(tree, healthy, now)))
}

fn report(node: &mut Value, [condition_type, status, reason, message]: [&str; 4], now: Timestamp) {
    let condition = value!({
        "type": condition_type, "status": status, "reason": reason, "message": message, "lastHeartbeatTime": now,
    });
    Condition::set(node, condition, now);
}

/// Makes a Node Ready, and completes its status around what it already says.
fn register(node: &mut Value, address: Option<IpAddr>, now: Timestamp, seed: Seed) {
    for healthy @ [condition_type, ..] in HEALTHY {
        if Condition::of(node, condition_type).is_none() {
            report(node, healthy, now);
        }
    }
    let name = node["metadata"]["name"].to_str();
    let status = &mut node["status"];
    let usual = value!({"cpu": "4", "memory": "16Gi", "pods": "110", "ephemeral-storage": "100Gi"});
    let capacity = overlay(overlay(usual, status["allocatable"].entries()), status["capacity"].entries());
    status.set("allocatable", overlay(capacity.clone(), status["allocatable"].entries()));
    status.set("capacity", capacity);
    status.set("nodeInfo", overlay(machine(seed.with("machine").with(&name)), status["nodeInfo"].entries()));
    if let Some(address) = address {
        let internal = value!({"type": "InternalIP", "address": address.to_string()});
        status.set("addresses", value!([internal, {"type": "Hostname", "address": name}]));
    }
    if status["daemonEndpoints"]["kubeletEndpoint"]["Port"].is_zero() {
        status.set("daemonEndpoints", value!({"kubeletEndpoint": {"Port": 10250}}));
    }
}

fn machine(seed: Seed) -> Value {
    let system = seed.uid();
    value!({
        "architecture": "amd64",
        "bootID": seed.with("boot").uid(),
        "containerRuntimeVersion": format!("{RUNTIME}{}", env!("CARGO_PKG_VERSION")),
        "kernelVersion": "6.12.0",
        "kubeProxyVersion": "",
        "kubeletVersion": facts().kubernetes_version,
        "machineID": system.replace('-', ""),
        "operatingSystem": "linux",
        "osImage": "Simulated Linux",
        "systemUUID": system,
    })
}

/// An empty string does not hide what is under it, since the API fills in unset strings so.
fn overlay(mut under: Value, over: &Map) -> Value {
    for (key, value) in over {
        if *value != "" || under[key.as_str()].is_null() {
            under.set(key, value);
        }
    }
    under
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_given_lies_over_what_is_standard() {
        let (labels, allocatable) = (value!({"kubernetes.io/arch": "arm64", "spot": ""}), value!({"cpu": "64"}));
        let tree = ready_node("n", 5000, labels.entries(), &[], allocatable.entries(), Timestamp::UNIX_EPOCH, Seed(1));
        let node = Node(&tree);
        let labels = ["kubernetes.io/arch", "spot", HOSTNAME_LABEL].map(|key| node.meta().labels().text(key));
        assert_eq!(labels, [Some("arm64"), Some(""), Some("n")]);
        assert_eq!((node.capacity().text("cpu"), node.allocatable().text("pods")), (Some("64"), Some("110")));
        assert_eq!((node.pod_cidr(), node.address("InternalIP")), ("10.147.136.0/24", Some("172.16.19.138")));
        assert_eq!(tree["status"]["nodeInfo"].entries().len(), 10);
        assert!(node.is_ready());
    }
}
