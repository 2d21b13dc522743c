//! A kubelet's own check that a Pod fits, which catches those that went round the scheduler.

use rustc_hash::FxHashMap;
use towtank_model::views::{Node, Pod};
use towtank_model::{Key, Object, Str};
use towtank_scheduler::plugin::{Context, Filter, Verdict};
use towtank_scheduler::plugins::NodeAffinity;
use towtank_scheduler::{Amounts, Census, NodeInfo, PodInfo};
use towtank_store::{Change, Mirror};

pub struct Rejection {
    pub reason: String,
    pub message: String,
}

/// The room that admitted Pods hold, kept as sums so that admitting one does not walk the others.
#[derive(Default)]
pub struct Admission {
    by_pod: FxHashMap<Key, Amounts>,
    by_node: FxHashMap<Str, Amounts>,
}

/// Whether no kubelet has said anything about it yet.
pub fn is_unseen(pod: Pod) -> bool {
    pod.started_at().is_none() && super::life::is_fresh(pod)
}

impl Admission {
    /// Takes in a change of a bound Pod.
    pub fn notice(&mut self, change: &Change) {
        let (object, pod) = (change.object(), change.object().view::<Pod>());
        if change.after().is_none() || pod.is_terminal() {
            return self.release(object);
        }
        // Only an edited Pod can have been resized.
        if !is_unseen(pod) && (pod.meta().generation() > 1 || !self.by_pod.contains_key(object.key())) {
            self.release(object);
            self.hold(object, PodInfo::new(object.tree()).requests);
        }
    }

    /// The room is held from now on, before the Pod's status shows it.
    pub fn admit(&mut self, pod: &Object, node: Node, cluster: &Mirror) -> Result<(), Rejection> {
        if self.by_pod.contains_key(pod.key()) {
            return Ok(());
        }
        let (wanted, offered) = (PodInfo::new(pod.tree()), NodeInfo::new(node.0));
        self.check_room(&wanted, node, &offered)?;
        check_placement(&wanted, &offered, cluster)?;
        self.hold(pod, wanted.requests);
        Ok(())
    }

    /// A resource that the Node does not list is not checked.
    fn check_room(&self, wanted: &PodInfo, node: Node, offered: &NodeInfo) -> Result<(), Rejection> {
        for (resource, requested) in wanted.requests.iter() {
            let used = self.by_node.get(&offered.name).map_or(0, |used| used.get(&resource));
            let (name, capacity) = (resource.as_str(), offered.allocatable.get(&resource));
            if requested > capacity - used && node.allocatable().contains(name) {
                let amounts = format!("requested: {requested}, used: {used}, capacity: {capacity}");
                let message = format!("Node didn't have enough resource: {name}, {amounts}");
                return Err(Rejection { reason: format!("OutOf{name}"), message });
            }
        }
        Ok(())
    }

    fn hold(&mut self, pod: &Object, requests: Amounts) {
        self.by_node.entry(pod.tree()["spec"]["nodeName"].to_str()).or_default().add(&requests);
        self.by_pod.insert(pod.key().clone(), requests);
    }

    fn release(&mut self, pod: &Object) {
        let node = pod.view::<Pod>().node_name();
        if let (Some(requests), Some(used)) = (self.by_pod.remove(pod.key()), self.by_node.get_mut(node)) {
            used.subtract(&requests);
            if used.pods == 0 {
                self.by_node.remove(node);
            }
        }
    }
}

fn check_placement(wanted: &PodInfo, node: &NodeInfo, cluster: &Mirror) -> Result<(), Rejection> {
    let refuse = |plugin: &str, cause: &str| {
        Err(Rejection { reason: plugin.into(), message: format!("Predicate {plugin} failed: {cause}") })
    };
    let census = Census::default();
    let affinity =
        NodeAffinity.prepare(wanted, Context { nodes: std::slice::from_ref(node), cluster, census: &census });
    if affinity.is_some_and(|affinity| affinity.check(node) != Verdict::Fits) {
        return refuse(NodeAffinity.name(), "node(s) didn't match Pod's node affinity/selector");
    }
    let pod = wanted.view();
    let is_tolerated = |taint| pod.spec().tolerations().any(|toleration| toleration.tolerates(taint));
    let is_barred = node.taints().any(|taint| taint.effect() == "NoExecute" && !is_tolerated(taint));
    if is_barred && !pod.is_mirror() {
        return refuse("TaintToleration", "node(s) had taints that the pod didn't tolerate");
    }
    Ok(())
}
