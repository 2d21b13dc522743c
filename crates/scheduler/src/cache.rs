//! The scheduler's picture of the nodes, with the Pods that are bound to them or assumed to be.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Key, Object, Str, Value};
use towtank_store::Mirror;

use crate::census::place_in;
use crate::plugin::Context;
use crate::{Census, NodeInfo, PodInfo};

/// Numbers the changes of all nodes, from 1.
pub type Edit = u64;

#[derive(Default)]
pub struct Cache {
    nodes: Vec<NodeInfo>,
    /// The last of each node.
    edits: Vec<Edit>,
    last_edit: Edit,
    places: FxHashMap<Str, usize>,
    /// Pods may name a Node that is gone or yet to come. They hold their room when it appears.
    absent: FxHashMap<Str, NodeInfo>,
    pods: FxHashMap<Key, (Str, Arc<PodInfo>)>,
    /// The names of `nodes`, which recorded attempts share until a Node comes or goes.
    roster: Option<Arc<[Str]>>,
    census: Census,
}

impl Cache {
    pub fn context<'a>(&'a self, cluster: &'a Mirror) -> Context<'a> {
        Context { nodes: &self.nodes, cluster, census: &self.census }
    }

    pub fn nodes(&self) -> &[NodeInfo] {
        &self.nodes
    }

    pub fn node(&self, name: &str) -> Option<&NodeInfo> {
        self.places.get(name).map(|place| &self.nodes[*place])
    }

    /// The place and the last edit of one of [`Cache::nodes`].
    #[inline]
    pub fn state_of(&self, node: &NodeInfo) -> (usize, Edit) {
        let place = place_in(&self.nodes, node).expect("the node is the cache's own");
        (place, self.edits[place])
    }

    fn note_edit(&mut self, place: usize) {
        self.last_edit += 1;
        self.edits[place] = self.last_edit;
    }

    pub fn pod(&self, key: &Key) -> Option<&(Str, Arc<PodInfo>)> {
        self.pods.get(key)
    }

    /// The node that holds this Pod, as it would be without it.
    pub fn node_without(&self, key: &Key) -> Option<NodeInfo> {
        let (name, pod) = self.pods.get(key)?;
        let mut node = self.node(name)?.clone();
        node.remove_pod(pod);
        Some(node)
    }

    pub fn roster(&mut self) -> Arc<[Str]> {
        self.roster.get_or_insert_with(|| self.nodes.iter().map(|node| node.name.clone()).collect()).clone()
    }

    pub fn put_node(&mut self, tree: &Value) -> &NodeInfo {
        let name = tree["metadata"]["name"].to_str();
        let Some(&place) = self.places.get(&name) else { return self.add_node(name, tree) };
        self.note_edit(place);
        let node = &mut self.nodes[place];
        let (labels, taints) = (node.labels.clone(), node.taints.clone());
        self.census.images.remove(node);
        node.describe(tree);
        self.census.images.add(node, place);
        if labels != node.labels || taints != node.taints {
            self.census.forget_topologies();
        }
        node
    }

    fn add_node(&mut self, name: Str, tree: &Value) -> &NodeInfo {
        let (place, mut node) = (self.nodes.len(), self.absent.remove(&name).unwrap_or_default());
        node.describe(tree);
        self.roster = None;
        self.places.insert(name, place);
        self.census.add_node(&node, place);
        self.nodes.push(node);
        self.edits.push(0);
        self.note_edit(place);
        &self.nodes[place]
    }

    pub fn put_service(&mut self, key: &Key, service: Option<&Object>) {
        self.census.put_service(key, service);
    }

    /// Due before each attempt.
    pub fn refresh(&mut self) {
        self.census.images.refresh(&self.nodes);
    }

    pub fn remove_node(&mut self, name: &Str) {
        let Some(place) = self.places.remove(name) else { return };
        self.roster = None;
        self.census.remove_node(&self.nodes, place);
        let removed = self.nodes.swap_remove(place);
        self.edits.swap_remove(place);
        if let Some(moved) = self.nodes.get(place) {
            self.places.insert(moved.name.clone(), place);
        }
        if !removed.pods().is_empty() {
            self.absent.insert(name.clone(), removed);
        }
    }

    /// The Pod must not be placed already.
    pub fn place(&mut self, key: &Key, pod: Arc<PodInfo>, node: Str) {
        self.count(&pod, &node, 1);
        self.holder(&node).add_pod(pod.clone());
        self.pods.insert(key.clone(), (node, pod));
    }

    /// Says where the Pod was, and as what.
    pub fn unplace(&mut self, key: &Key) -> Option<(Str, Arc<PodInfo>)> {
        let (name, pod) = self.pods.remove(key)?;
        self.count(&pod, &name, -1);
        let node = self.holder(&name);
        node.remove_pod(&pod);
        if node.pods().is_empty() {
            self.absent.remove(&name);
        }
        Some((name, pod))
    }

    fn count(&mut self, pod: &Arc<PodInfo>, node: &str, change: i64) {
        if let Some(&place) = self.places.get(node) {
            self.note_edit(place);
            self.census.count_pod(pod, place, change);
            self.census.images.touch(&self.nodes[place], place);
        }
    }

    fn holder(&mut self, name: &Str) -> &mut NodeInfo {
        match self.places.get(name) {
            Some(place) => &mut self.nodes[*place],
            None => self.absent.entry(name.clone()).or_default(),
        }
    }
}
