//! What preemption does to the scheduler's state and to the cluster.

use std::sync::Arc;

use towtank_model::views::{Condition, DISRUPTION_TARGET};
use towtank_model::{Key, Object, Part, Str, Timestamp, Write, value};
use towtank_store::{Change, Mirror};

use super::{Eviction, REASON, nominated_node};
use crate::{PodInfo, Scheduler};

impl Scheduler {
    /// Follows the `nominatedNodeName` of a pending Pod, given its new revision.
    pub(crate) fn notice_nomination(&mut self, change: &Change, pod: &Arc<PodInfo>, now: Timestamp) {
        let key = change.key();
        let stated = Some(nominated_node(pod)).filter(|node| !node.is_empty());
        let is_news = change.before().is_none_or(|old| old.tree()["status"]["nominatedNodeName"].as_str() != stated);
        // Otherwise the scheduler's own choice stands, whose write may be on its way.
        let node = if is_news { stated.map(Str::from) } else { self.nominations.node_of(key).cloned() };
        self.nominate(key, node.map(|node| (node, pod.clone())), now);
    }

    /// Replaces a Pod's nomination, and offers others the room that it held.
    pub(crate) fn nominate(&mut self, key: &Key, nomination: Option<(Str, Arc<PodInfo>)>, now: Timestamp) {
        let old = self.nominations.remove(key);
        if let Some((node, pod)) = nomination {
            self.nominations.add(key, pod, node);
        }
        if let Some(old) = old.filter(|old| self.nominations.node_of(key) != Some(old)) {
            self.offer_room(&old, now);
        }
    }

    /// Takes the node from Pods of lower priority that were promised it, then marks and deletes the victims.
    pub(crate) fn evict(&self, pod: &PodInfo, eviction: &Eviction, cluster: &Mirror, now: Timestamp) -> Vec<Write> {
        let mut writes = Vec::new();
        let outranked = self.nominations.on(&eviction.node).filter(|(_, other)| other.priority < pod.priority);
        for other in outranked.filter_map(|(key, _)| cluster.get(key)) {
            writes.push(Write::update(other, Part::Status, |tree| _ = tree["status"].remove("nominatedNodeName")));
        }
        for victim in eviction.victims.iter().filter_map(|key| cluster.get(key)) {
            writes.extend(mark(victim, pod, now));
            writes.push(Write::delete(victim));
        }
        writes
    }
}

fn mark(victim: &Object, preemptor: &PodInfo, now: Timestamp) -> Option<Write> {
    let scheduler = preemptor.view().spec().scheduler_name();
    let condition = value!({
        "type": DISRUPTION_TARGET,
        "status": "True",
        "reason": REASON,
        "message": format!("{scheduler}: preempting to accommodate a higher priority pod"),
        "observedGeneration": &victim.tree()["metadata"]["generation"],
    });
    let mut tree = victim.tree().clone();
    Condition::set(&mut tree, condition, now);
    (tree != *victim.tree()).then(|| Write::Update { current: victim.clone(), part: Part::Status, tree })
}
