//! Deletes the Pods that do not tolerate their Node's `NoExecute` taints, or no longer do.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use towtank_model::views::{Condition, DISRUPTION_TARGET, Node, Pod, Taint};
use towtank_model::{ApiError, Duration, Key, Object, Part, Resource, Str, Timestamp, Write, time};
use towtank_store::{Change, Mirror};

use crate::edit::mark_disrupted;
use crate::nodes::{is_about_readiness, is_arrival, is_left_as_exported, node_of};
use crate::{Context, Controller, Event, Explanation, Step};

const REASON: &str = "DeletionByTaintManager";

#[derive(Default)]
pub struct TaintEviction {
    tainted_nodes: FxHashSet<Str>,
    /// As in Kubernetes, a toleration is counted from when the taint was first seen, and again after a restart.
    deadlines: FxHashMap<Key, Timestamp>,
}

fn evicting_taints(node: Node<'_>) -> impl Iterator<Item = Taint<'_>> {
    let is_spared = move |taint| is_about_readiness(taint) && is_left_as_exported(node);
    node.taints().filter(move |taint| taint.effect() == "NoExecute" && !is_spared(*taint))
}

fn is_evicted(pod: Pod) -> bool {
    pod.meta().is_deleting() && Condition::holds(pod.0, DISRUPTION_TARGET)
}

/// The taint that the Pod bears for the shortest time, and that time. `None` if it may stay for good.
fn least_tolerated<'a>(pod: Pod, cluster: &'a Mirror) -> Option<(Taint<'a>, Duration)> {
    if is_evicted(pod) {
        return None;
    }
    let limit = |taint| {
        let toleration = pod.spec().tolerations().find(|toleration| toleration.tolerates(taint));
        let seconds = toleration.map_or(Some(0), |toleration| toleration.seconds())?;
        Some((taint, Duration::from_secs(seconds.max(0))))
    };
    evicting_taints(node_of(pod, cluster)?.view()).filter_map(limit).min_by_key(|(_, limit)| *limit)
}

fn event(pod: &Object, deed: &str) -> Event {
    Event::normal(pod, "TaintManagerEviction", format!("{deed} Pod {}/{}", pod.namespace(), pod.name()))
}

impl Controller for TaintEviction {
    fn name(&self) -> &'static str {
        "taint-eviction-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::NODES {
            let is_tainted = change.after().is_some_and(|node| evicting_taints(node.view()).next().is_some());
            let was_tainted = self.tainted_nodes.remove(&key.name);
            self.tainted_nodes.extend(is_tainted.then(|| key.name.clone()));
            let taints = |node| evicting_taints(Object::view(node)).map(|taint| taint.0).collect::<Vec<_>>();
            if (is_tainted || was_tainted) && change.alters(taints) {
                due.extend(cluster.pods_on(&key.name).map(|pod| pod.key().clone()));
            }
        } else if key.resource == Resource::PODS {
            if change.after().is_none_or(|pod| is_evicted(pod.view())) {
                self.deadlines.remove(key);
            }
            if self.tainted_nodes.contains(change.object().view::<Pod>().node_name())
                && (is_arrival(change) || change.alters(|pod| &pod.tree()["spec"]["tolerations"]))
            {
                due.push(key.clone());
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(pod) = context.cluster.get(key) else { return Step::idle() };
        let Some((_, limit)) = least_tolerated(pod.view(), context.cluster) else {
            let cancelled = self.deadlines.remove(key).map(|_| event(pod, "Cancelling deletion of"));
            return Step { events: cancelled.into_iter().collect(), ..Step::idle() };
        };
        // A deadline that is set does not move, unless a taint comes that is not tolerated at all.
        let deadline = *self.deadlines.entry(key.clone()).or_insert(time::after(context.now, limit));
        if context.now < deadline && !limit.is_zero() {
            return Step::wake_at(deadline);
        }
        if Condition::of(pod.tree(), DISRUPTION_TARGET).is_some_and(|it| it.is_true() && it.reason() == REASON) {
            return Step::write(Write::delete(pod));
        }
        // Deleting takes a second step, so that an owner who also sees the taint comes first, as in Kubernetes.
        let message = "Taint manager: deleting due to NoExecute taint";
        let mark = Write::update(pod, Part::Status, |tree| mark_disrupted(tree, REASON, message, context.now));
        Step { wake_at: Some(context.now), ..Step::write(mark) }
    }

    fn announce(&self, _: &Key, write: &Write, outcome: &Result<Object, ApiError>, _: &Mirror) -> Option<Event> {
        let pod = outcome.as_ref().ok().filter(|_| matches!(write, Write::Update { .. }))?;
        Some(event(pod, "Marking for deletion"))
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let at = time::format(*self.deadlines.get(object.key())?);
        let (taint, _) = least_tolerated(object.view(), context.cluster)?;
        Some(Explanation::of(&Answer { taint_eviction: Planned { at, taint: taint.to_string() } }))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    taint_eviction: Planned,
}

#[derive(Serialize)]
struct Planned {
    at: String,
    taint: String,
}

impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Planned { at, taint } = &self.taint_eviction;
        write!(formatter, "It will be evicted at {at}, when its toleration of {taint} runs out.")
    }
}
