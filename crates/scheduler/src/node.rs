//! A node as plugins see it. It need not exist: any Node tree will do, with any Pods on it.

use std::sync::Arc;

use towtank_model::views::{Node, Pod, Taint};
use towtank_model::{List, Map, Object, Str, Value};
use towtank_store::Mirror;

use crate::plugins::HostPort;
use crate::{Amounts, PodInfo, ResourceName};

/// What plugins read on every node lies in the struct itself, so a search walks one flat array.
#[derive(Clone, Debug, Default)]
pub struct NodeInfo {
    pub name: Str,
    pub labels: Map,
    pub is_cordoned: bool,
    pub allocatable: Amounts,
    pub(crate) taints: List,
    pub(crate) images: List,
    pub(crate) host_ports: Vec<HostPort>,
    requested: Amounts,
    weight: Amounts,
    pods: Vec<Arc<PodInfo>>,
    /// No Pod here has a lower priority. Removals leave it alone, so it may be too low.
    priority_floor: i64,
}

impl NodeInfo {
    /// The Node with nothing on it.
    pub fn new(node: &Value) -> NodeInfo {
        let mut info = NodeInfo::default();
        info.describe(node);
        info
    }

    /// The Node with the Pods that hold room on it.
    pub fn in_cluster(node: &Object, cluster: &Mirror) -> NodeInfo {
        let mut info = NodeInfo::new(node.tree());
        for pod in cluster.pods_on(node.name()).filter(|pod| !pod.view::<Pod>().is_terminal()) {
            info.add_pod(Arc::new(PodInfo::new(pod.tree())));
        }
        info
    }

    /// Takes in a new revision of the Node, and keeps the Pods.
    pub(crate) fn describe(&mut self, tree: &Value) {
        let node = Node(tree);
        self.name = tree["metadata"]["name"].to_str();
        self.labels = node.meta().labels().clone();
        self.is_cordoned = node.is_cordoned();
        self.allocatable = Amounts::from_list(node.allocatable());
        self.taints = tree["spec"]["taints"].as_list().cloned().unwrap_or_default();
        self.images = tree["status"]["images"].as_list().cloned().unwrap_or_default();
    }

    pub fn taints(&self) -> impl Iterator<Item = Taint<'_>> {
        self.taints.iter().map(Taint)
    }

    pub fn pods(&self) -> &[Arc<PodInfo>] {
        &self.pods
    }

    /// The sum of its Pods' [`PodInfo::requests`].
    pub fn requested(&self) -> &Amounts {
        &self.requested
    }

    /// The sum of its Pods' [`PodInfo::weight`].
    pub fn weight(&self) -> &Amounts {
        &self.weight
    }

    /// Negative on a node that is overfilled.
    #[inline]
    pub fn free(&self, resource: &ResourceName) -> i64 {
        self.allocatable.get(resource) - self.requested.get(resource)
    }

    pub fn add_pod(&mut self, pod: Arc<PodInfo>) {
        self.requested.add(&pod.requests);
        self.weight.add(&pod.weight);
        self.priority_floor = if self.pods.is_empty() { pod.priority } else { self.priority_floor.min(pod.priority) };
        self.host_ports.extend_from_slice(&pod.host_ports);
        self.pods.push(pod);
    }

    /// Removes the very `Arc` that was added.
    pub fn remove_pod(&mut self, pod: &Arc<PodInfo>) {
        let Some(place) = self.pods.iter().rposition(|held| Arc::ptr_eq(held, pod)) else { return };
        self.pods.swap_remove(place);
        if !pod.host_ports.is_empty() || self.weight.is_saturated() || self.requested.is_saturated() {
            self.recount();
        } else {
            self.requested.subtract(&pod.requests);
            self.weight.subtract(&pod.weight);
        }
    }

    fn recount(&mut self) {
        (self.requested, self.weight, self.host_ports) = Default::default();
        for pod in std::mem::take(&mut self.pods) {
            self.add_pod(pod);
        }
    }

    pub(crate) fn has_pods_below(&self, priority: i64) -> bool {
        self.priority_floor < priority && self.pods.iter().any(|pod| pod.priority < priority)
    }
}
