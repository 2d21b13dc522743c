//! Judges Nodes' health on Kubernetes' timetable, by timers in place of heartbeats.

use rustc_hash::FxHashMap;
use towtank_model::views::{Condition, Node};
use towtank_model::{ApiError, Duration, Key, Object, Part, Resource, Timestamp, Value, Write, value};
use towtank_store::{Change, Mirror};

use super::failure::{FAILED_AT, failed_at, has_failed, is_left_as_exported, noticed_at, readiness};
use super::pod_status::set_readiness;
use super::registration::HEALTHY;
use super::zones::{Turn, Zones, is_zone};
use super::{health, is_arrival, node_of, taints};
use crate::edit::update_if_changed;
use crate::{Context, Controller, Event, Explanation, Step};

const REGISTERED: &str = "RegisteredNode";
/// An older Node comes from an import or from before a restart, and its arrival is no news.
const NEW_FOR: Duration = Duration::from_secs(5);

/// Its keys are Nodes, zones, and Pods on Nodes that are not Ready.
#[derive(Default)]
pub struct NodeLifecycle {
    zones: Zones,
    /// What each Node's next step has to record.
    news: FxHashMap<Key, Vec<Event>>,
}

impl Controller for NodeLifecycle {
    fn name(&self) -> &'static str {
        "node-lifecycle-controller"
    }

    fn event_source(&self) -> &'static str {
        "node-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::NODES {
            self.notice_node(change, cluster, due);
        } else if key.resource == Resource::PODS && is_arrival(change) && is_wrongly_ready(change.object(), cluster) {
            due.push(key.clone());
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        if is_zone(key) {
            return self.taint_next(key, context);
        }
        let step = match context.cluster.get(key) {
            Some(node) if key.resource == Resource::NODES => self.judge(node, context.now),
            Some(pod) if is_wrongly_ready(pod, context.cluster) => {
                Step::write(Write::update(pod, Part::Status, |tree| set_readiness(tree, false, context.now)))
            }
            _ => Step::idle(),
        };
        let mut events = self.news.remove(key).unwrap_or_default();
        let is_new = |node: &Object| context.now.duration_since(node.meta().created_at()) < NEW_FOR;
        events.retain(|event| event.reason != REGISTERED || is_new(&event.object));
        Step { events, ..step }
    }

    fn written(&mut self, key: &Key, _: &Write, outcome: &Result<Object, ApiError>) {
        if is_zone(key) && outcome.is_err() {
            self.zones.refund(key);
        }
    }

    fn announce(&self, key: &Key, _: &Write, outcome: &Result<Object, ApiError>, _: &Mirror) -> Option<Event> {
        let pod = outcome.as_ref().ok().filter(|_| key.resource == Resource::PODS)?;
        Some(Event::warning(pod, "NodeNotReady", "Node is not ready"))
    }

    fn explain(&self, object: &Object, _: &Context) -> Option<Explanation> {
        (*object.resource() == Resource::NODES).then(|| health::explain(object.view(), &self.zones))?
    }
}

impl NodeLifecycle {
    fn notice_node(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let (key, were_all_down) = (change.key(), self.zones.are_all_down());
        due.push(key.clone());
        self.zones.notice(change, due);
        if self.zones.are_all_down() != were_all_down {
            let evicting = cluster.list(&Resource::NODES, "").filter(|node| taints::is_evicting(node.view()));
            due.extend(evicting.map(Object::key).chain(self.zones.keys()).cloned());
        }
        if change.alters(|node| is_judged_unready(node.view())) && is_judged_unready(change.object().view()) {
            due.extend(cluster.pods_on(&key.name).map(|pod| pod.key().clone()));
        }
        if let Some(event) = news(change) {
            self.news.entry(key.clone()).or_default().push(event);
        }
    }

    fn judge(&self, object: &Object, now: Timestamp) -> Step {
        let node: Node = object.view();
        let mut tree = object.tree().clone();
        let mut wake_at = None;
        if has_failed(node) && readiness(node) != Some("Unknown") {
            match failed_at(node).filter(|time| *time <= now).map(noticed_at) {
                None => tree["metadata"]["annotations"].set(FAILED_AT, now),
                Some(time) if now < time => wake_at = Some(time),
                Some(_) => return Step::write(Write::update(object, Part::Status, |tree| give_up(tree, now))),
            }
        } else if has_failed(node) && failed_at(node).is_none() {
            tree["metadata"]["annotations"].set(FAILED_AT, now);
        }
        taints::follow_cordon(&mut tree, node, now);
        if readiness(node).is_some() && !is_left_as_exported(node) {
            taints::follow_conditions(&mut tree, node, !self.zones.are_all_down(), now);
        }
        Step { wake_at, ..Step::write_all(update_if_changed(object, Part::Main, tree)) }
    }

    fn taint_next(&mut self, zone: &Key, context: &Context) -> Step {
        match self.zones.take_turn(zone, context.now) {
            Turn::Nobody => Step::idle(),
            Turn::At(time) => Step::wake_at(time),
            Turn::Of(node) => Step::write_all(context.cluster.get(&node).and_then(|node| {
                let key = taints::eviction_key(node.view())?;
                Some(Write::update(node, Part::Main, |tree| taints::set(tree, key, "NoExecute", true, context.now)))
            })),
        }
    }
}

fn is_judged_unready(node: Node) -> bool {
    taints::eviction_key(node).is_some() && !is_left_as_exported(node)
}

fn is_wrongly_ready(pod: &Object, cluster: &Mirror) -> bool {
    Condition::of(pod.tree(), "Ready").is_some_and(|ready| ready.status() != "False")
        && node_of(pod.view(), cluster).is_some_and(|node| is_judged_unready(node.view()))
}

fn news(change: &Change) -> Option<Event> {
    let (node, name) = (change.object(), &change.key().name);
    let (reason, message) = match change {
        Change::Added(_) => (REGISTERED, format!("event: Registered Node {name} in Controller")),
        Change::Deleted { .. } => ("RemovingNode", format!("event: Removing Node {name} from Controller")),
        Change::Modified { before, .. } if before.view::<Node>().is_ready() && !node.view::<Node>().is_ready() => {
            ("NodeNotReady", "status is now: NodeNotReady".to_owned())
        }
        Change::Modified { .. } => return None,
    };
    Some(Event::normal(node, reason, format!("Node {name} {message}")))
}

/// Marks unknown what the kubelet used to report.
fn give_up(node: &mut Value, now: Timestamp) {
    let last_heard = failed_at(Node(node));
    for [condition_type, ..] in HEALTHY {
        let condition = value!({
            "type": condition_type, "status": "Unknown", "lastHeartbeatTime": last_heard,
            "reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status.",
        });
        Condition::set(node, condition, now);
    }
}
