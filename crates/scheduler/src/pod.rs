//! A Pod as plugins see it.

use towtank_model::resources::{Sums, is_pod_level, is_resize_refused, sum_requests};
use towtank_model::views::{Container, Pod};
use towtank_model::{Map, Quantity, Str, Value};

use crate::Amounts;
use crate::plugins::HostPort;
use crate::terms::Term;

/// A Pod or a Pod template, with its sums done once.
#[derive(Debug)]
pub struct PodInfo {
    tree: Value,
    pub priority: i64,
    /// What the Pod takes from a node, itself included as one of `pods`.
    pub requests: Amounts,
    /// The same with stand-ins for missing requests, which is how the Pod weighs in its node's score.
    pub weight: Amounts,
    pub(crate) host_ports: Vec<HostPort>,
    pub(crate) terms: Vec<Term>,
    namespace: Str,
    labels: Map,
}

impl PodInfo {
    pub fn new(tree: &Value) -> PodInfo {
        let pod = Pod(tree);
        let pod_level = pod.spec().requests();
        let requests = sum_requests(pod, pod_level, &[]);
        let is_sized_whole = pod_level.keys().any(|name| is_pod_level(name));
        let mut stand_ins = stand_ins().to_vec();
        stand_ins.retain(|(name, _)| !(is_sized_whole && requests.contains_key(name)));
        let lacks_one = |container: Container| stand_ins.iter().any(|(name, _)| !container.requests().contains(name));
        let mut containers = pod.spec().containers().chain(pod.spec().init_containers());
        let needs_stand_ins = containers.any(lacks_one) || is_resize_refused(pod);
        let weight = needs_stand_ins.then(|| sum_requests(pod, pod_level, &stand_ins));
        let requests = to_amounts(requests);
        PodInfo {
            tree: tree.clone(),
            priority: pod.spec().priority(),
            weight: weight.map_or_else(|| requests.clone(), to_amounts),
            requests,
            host_ports: HostPort::all_of(pod),
            terms: Term::all_of(pod),
            namespace: pod.meta().0["namespace"].to_str(),
            labels: pod.meta().labels().clone(),
        }
    }

    pub fn view(&self) -> Pod<'_> {
        Pod(&self.tree)
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn labels(&self) -> &Map {
        &self.labels
    }

    /// Whether the two have the same requests, host ports, tolerations, node selector, affinity and `nodeName`.
    pub fn asks_as(&self, other: &PodInfo) -> bool {
        let (ours, theirs) = (self.view().spec().0, other.view().spec().0);
        (&self.requests, &self.host_ports) == (&other.requests, &other.host_ports)
            && self.incoming_weight() == other.incoming_weight()
            && ["tolerations", "nodeSelector", "affinity", "nodeName"]
                .iter()
                .all(|field| ours[*field] == theirs[*field])
    }

    /// How the Pod weighs while it is being placed. kube-scheduler 1.34 overlooks pod-level requests here.
    pub(crate) fn incoming_weight(&self) -> Amounts {
        let is_sized_whole = !self.view().spec().requests().is_empty();
        if is_sized_whole {
            to_amounts(sum_requests(self.view(), &Map::new(), &stand_ins()))
        } else {
            self.weight.clone()
        }
    }
}

/// What a container that names no request counts as, so that such Pods do not all pile onto one node.
fn stand_ins() -> [(&'static str, Quantity); 2] {
    [("cpu", Quantity::from_millis(100)), ("memory", Quantity::from_bytes(200 << 20))]
}

fn to_amounts(sums: Sums) -> Amounts {
    sums.into_iter().chain([("pods", Quantity::from_units(1))]).collect()
}
