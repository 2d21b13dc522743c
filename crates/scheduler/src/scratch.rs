//! A cluster to try things on: Nodes come and go, Pods move, the filters judge, and all of it can be taken back.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource, Str, Value};
use towtank_store::Mirror;

use crate::cache::Cache;
use crate::plugin::Context;
use crate::{NodeInfo, PodInfo};

/// Undoing restores what is where, but not the order of Nodes or of a Node's Pods: let no result depend on either.
#[derive(Default)]
pub struct Scratch {
    cache: Cache,
    trees: FxHashMap<Str, Value>,
    earlier: Vec<Earlier>,
}

/// What one edit replaced.
enum Earlier {
    Node(Str, Option<Value>),
    Pod(Key, Option<(Str, Arc<PodInfo>)>),
}

/// A moment to go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Scratch {
    /// The cluster's Nodes, with the Pods that hold room on them.
    pub fn of(cluster: &Mirror) -> Scratch {
        let mut scratch = Scratch::default();
        cluster.list(&Resource::NODES, "").for_each(|node| scratch.put_node(node.tree()));
        cluster.list(&Resource::SERVICES, "").for_each(|service| scratch.put_service(service.key(), Some(service)));
        for object in cluster.list(&Resource::PODS, "") {
            let pod = object.view::<Pod>();
            if !pod.is_terminal() && !pod.node_name().is_empty() {
                scratch.place(object.key(), Arc::new(PodInfo::new(pod.0)), pod.node_name().into());
            }
        }
        scratch.keep();
        scratch
    }

    /// What [`Profile::prepare`](crate::Profile::prepare) and the scorers take. `cluster` gives volumes and namespaces.
    pub fn context<'a>(&'a self, cluster: &'a Mirror) -> Context<'a> {
        self.cache.context(cluster)
    }

    pub fn nodes(&self) -> &[NodeInfo] {
        self.cache.nodes()
    }

    pub fn node(&self, name: &str) -> Option<&NodeInfo> {
        self.cache.node(name)
    }

    /// Where a Pod is, and as what.
    pub fn pod(&self, key: &Key) -> Option<&(Str, Arc<PodInfo>)> {
        self.cache.pod(key)
    }

    /// Adds a Node, or takes in a new revision of it.
    pub fn put_node(&mut self, node: &Value) {
        let name = node["metadata"]["name"].to_str();
        let before = self.set_node(&name, Some(node.clone()));
        self.earlier.push(Earlier::Node(name, before));
    }

    /// Its Pods count nowhere until they are placed anew, or the Node is back.
    pub fn remove_node(&mut self, name: &Str) {
        let before = self.set_node(name, None);
        self.earlier.push(Earlier::Node(name.clone(), before));
    }

    /// Puts a Pod on a Node, whether or not it fits, and takes it from where it was.
    pub fn place(&mut self, key: &Key, pod: Arc<PodInfo>, node: Str) {
        let before = self.set_pod(key, Some((node, pod)));
        self.earlier.push(Earlier::Pod(key.clone(), before));
    }

    pub fn unplace(&mut self, key: &Key) {
        let before = self.set_pod(key, None);
        self.earlier.push(Earlier::Pod(key.clone(), before));
    }

    /// Services give Pods their default spreading. This is never undone.
    pub fn put_service(&mut self, key: &Key, service: Option<&Object>) {
        self.cache.put_service(key, service);
    }

    pub fn mark(&self) -> Mark {
        Mark(self.earlier.len())
    }

    pub fn undo_to(&mut self, mark: Mark) {
        for earlier in self.earlier.split_off(mark.0).into_iter().rev() {
            match earlier {
                Earlier::Node(name, tree) => drop(self.set_node(&name, tree)),
                Earlier::Pod(key, placed) => drop(self.set_pod(&key, placed)),
            }
        }
    }

    /// Makes the edits so far final, which voids every [`Mark`].
    pub fn keep(&mut self) {
        self.earlier.clear();
    }

    fn set_node(&mut self, name: &Str, tree: Option<Value>) -> Option<Value> {
        let Some(tree) = tree else {
            self.cache.remove_node(name);
            return self.trees.remove(name);
        };
        self.cache.put_node(&tree);
        self.trees.insert(name.clone(), tree)
    }

    fn set_pod(&mut self, key: &Key, placed: Option<(Str, Arc<PodInfo>)>) -> Option<(Str, Arc<PodInfo>)> {
        let before = self.cache.unplace(key);
        if let Some((node, pod)) = placed {
            self.cache.place(key, pod, node);
        }
        before
    }
}
