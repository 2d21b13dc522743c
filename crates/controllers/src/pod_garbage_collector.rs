//! Removes the Pods that no kubelet will, and the oldest of too many that have ended.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use towtank_model::views::{Node, Pod};
use towtank_model::{Duration, Key, Object, Part, Resource, Str, Timestamp, Value, Write, time};
use towtank_store::{Change, Mirror};

use crate::edit::{mark_disrupted, set_or_omit};
use crate::nodes::{is_arrival, node_of};
use crate::{Context, Controller, Step};

/// On an imported Pod whose Node the export left out. That Node is taken to exist until it does, or until the
/// Pod is deleted.
pub const ABSENT_NODE_ANNOTATION: &str = "towtank/absent-node";

/// How long a Node has to be missing.
const QUARANTINE: Duration = Duration::from_secs(40);
/// Kubernetes looks this often, so nothing waits longer there.
const SWEEP: Duration = Duration::from_secs(20);
/// `--terminated-pod-gc-threshold`
const MOST_ENDED_PODS: usize = 12_500;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    NodeIsGone,
    /// It is being deleted, and is on no Node or on one that is out of service.
    NoKubelet,
}

impl Cause {
    fn of(pod: Pod, cluster: &Mirror) -> Option<Cause> {
        let (meta, is_deleting) = (pod.meta(), pod.meta().is_deleting());
        if pod.is_terminal() && meta.deletion_grace_seconds() == Some(0) {
            return None;
        }
        if pod.node_name().is_empty() {
            return is_deleting.then_some(Cause::NoKubelet);
        }
        match node_of(pod, cluster) {
            Some(node) => (is_deleting && is_out_of_service(node.view())).then_some(Cause::NoKubelet),
            None => (is_deleting || !meta.annotations().contains(ABSENT_NODE_ANNOTATION)).then_some(Cause::NodeIsGone),
        }
    }
}

fn is_out_of_service(node: Node) -> bool {
    node.taints().any(|taint| taint.key() == "node.kubernetes.io/out-of-service") && !node.is_ready()
}

/// Orders ended Pods as they are removed: evicted ones, and then the oldest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ended {
    is_unevicted: bool,
    created_at: Timestamp,
    name: Str,
    key: Key,
}

impl Ended {
    fn of(object: &Object) -> Option<Ended> {
        let pod: Pod = object.view();
        (pod.is_terminal() && !pod.meta().is_deleting()).then(|| Ended {
            is_unevicted: pod.0["status"]["reason"] != "Evicted",
            created_at: pod.meta().created_at(),
            name: object.name().clone(),
            key: object.key().clone(),
        })
    }
}

/// Its keys are Pods, and one without a name for the ended Pods together.
#[derive(Default)]
pub struct PodGarbageCollector {
    /// When each key's wait ends.
    deadlines: FxHashMap<Key, Timestamp>,
    ended: BTreeSet<Ended>,
}

impl Controller for PodGarbageCollector {
    fn name(&self) -> &'static str {
        "pod-garbage-collector-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::NODES && change.alters(|node| is_out_of_service(node.view())) {
            due.extend(cluster.pods_on(&key.name).map(|pod| pod.key().clone()));
        } else if key.resource == Resource::PODS {
            self.count_ended(change, due);
            let pod: Pod = change.object().view();
            let is_suspect = is_arrival(change)
                || pod.meta().is_deleting()
                || change.alters(|pod| pod.meta().annotations().contains(ABSENT_NODE_ANNOTATION));
            if change.after().is_none() {
                self.deadlines.remove(key);
            } else if is_suspect && Cause::of(pod, cluster).is_some() {
                due.push(key.clone());
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Context { cluster, now, .. } = *context;
        if key.name.is_empty() {
            let excess = self.ended.len().saturating_sub(MOST_ENDED_PODS);
            return self.wait(key, (excess > 0).then_some(SWEEP), now).unwrap_or_else(|| {
                let pods = self.ended.iter().take(excess).filter_map(|ended| cluster.get(&ended.key));
                Step::write_all(pods.map(|pod| Write::delete_with(pod, Some(0), None)))
            });
        }
        let Some(pod) = cluster.get(key) else { return Step::idle() };
        if pod.meta().annotations().contains(ABSENT_NODE_ANNOTATION) && node_of(pod.view(), cluster).is_some() {
            let unmark = |tree: &mut Value| drop(tree["metadata"]["annotations"].remove(ABSENT_NODE_ANNOTATION));
            return Step::write(Write::update(pod, Part::Main, unmark));
        }
        let cause = Cause::of(pod.view(), cluster);
        let delay = cause.map(|cause| if cause == Cause::NodeIsGone { QUARANTINE } else { SWEEP });
        self.wait(key, delay, now).unwrap_or_else(|| remove(pod, cause == Some(Cause::NodeIsGone), now))
    }
}

impl PodGarbageCollector {
    fn count_ended(&mut self, change: &Change, due: &mut Vec<Key>) {
        let was_over = self.ended.len() > MOST_ENDED_PODS;
        if let Some(ended) = change.before().and_then(Ended::of) {
            self.ended.remove(&ended);
        }
        self.ended.extend(change.after().and_then(Ended::of));
        if was_over != (self.ended.len() > MOST_ENDED_PODS) {
            due.push(Resource::PODS.key("", ""));
        }
    }

    /// The step to take until `delay` has passed since it was first given. Without one there is nothing to do.
    fn wait(&mut self, key: &Key, delay: Option<Duration>, now: Timestamp) -> Option<Step> {
        let Some(delay) = delay else {
            self.deadlines.remove(key);
            return Some(Step::idle());
        };
        let deadline = *self.deadlines.entry(key.clone()).or_insert(time::after(now, delay));
        (now < deadline).then(|| Step::wake_at(deadline))
    }
}

fn remove(pod: &Object, is_orphan: bool, now: Timestamp) -> Step {
    let fail = Write::update(pod, Part::Status, |tree| {
        tree["status"].set("phase", "Failed");
        set_or_omit(&mut tree["status"], "observedGeneration", pod.meta().generation());
        if is_orphan {
            mark_disrupted(tree, "DeletionByPodGC", "PodGC: node no longer exists", now);
        }
    });
    let fail = (!pod.view::<Pod>().is_terminal()).then_some(fail);
    Step::write_all(fail.into_iter().chain([Write::delete_with(pod, Some(0), None)]))
}

#[cfg(test)]
mod tests {
    use towtank_model::{Seed, value};

    use super::*;

    #[test]
    fn beyond_the_threshold_evicted_pods_go_first_and_then_the_oldest() {
        let (mut collector, mut cluster, mut due) = (PodGarbageCollector::default(), Mirror::default(), Vec::new());
        for number in 0..MOST_ENDED_PODS + 2 {
            let status = value!({"phase": "Failed", "reason": if number == 7 { "Evicted" } else { "" }});
            let created = Timestamp::from_second(1_000_000 - number as i64).unwrap();
            let tree = value!({"metadata": {"creationTimestamp": created}, "status": status});
            let change = Change::Added(Object::new(Resource::PODS.key("default", &number.to_string()), 1, tree));
            cluster.apply(&change);
            collector.notice(&change, &cluster, &mut due);
        }
        let mut step = |now| collector.step(&due[0], &Context { cluster: &cluster, now, seed: Seed(1) });
        let later = step(Timestamp::UNIX_EPOCH).wake_at.unwrap();
        let name = |write| if let Write::Delete { key, .. } = write { key.name } else { Str::new() };
        assert_eq!(step(later).writes.into_iter().map(name).collect::<Vec<_>>(), ["7", "12501"]);
    }
}
