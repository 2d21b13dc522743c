//! The Pods that waited longest for a Node, and why: one for each controller, as replicas wait alike.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use towtank_model::views::Condition;
use towtank_model::{Duration, Key, Object, Resource, Str, Timestamp};
use towtank_scheduler::explain::workload;
use towtank_store::Mirror;

use super::Pending;

const MOST_WAITS: usize = 10;

#[derive(Default)]
pub struct LongestWaits {
    /// The longest first.
    kept: Vec<(Duration, Object, LongWait)>,
    /// The autoscaler's last word on each Pod that waits.
    remarks: FxHashMap<Key, Str>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LongWait {
    pub namespace: String,
    pub name: String,
    pub workload: String,
    pub since: Timestamp,
    pub seconds: f64,
    pub ending: Ending,
    pub node: Option<String>,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Placed,
    Deleted,
    Pending,
}

fn family(pod: &Object) -> &str {
    pod.meta().controller().map_or(pod.uid(), |owner| owner.uid())
}

impl LongestWaits {
    pub fn notice_event(&mut self, event: &Object, is_waiting: impl Fn(&Key) -> bool) {
        let event = event.tree();
        if matches!(event["reason"].text(), "TriggeredScaleUp" | "NotTriggerScaleUp") {
            let pod =
                Resource::PODS.key(event["involvedObject"]["namespace"].text(), event["involvedObject"]["name"].text());
            self.remarks.extend(is_waiting(&pod).then(|| (pod, event["message"].to_str())));
        }
    }

    /// `pod` is as it was while it waited. `since` is `None` for a wait that does not count.
    pub fn end(&mut self, pod: &Object, since: Option<Timestamp>, now: Timestamp, ending: Ending, node: &str) {
        let remark = self.remarks.remove(pod.key());
        let Some((since, took)) = since.filter(|since| *since < now).map(|since| (since, now.duration_since(since)))
        else {
            return;
        };
        let sibling = self.kept.iter().position(|(_, other, _)| family(other) == family(pod));
        let rival = sibling.or((self.kept.len() == MOST_WAITS).then_some(MOST_WAITS - 1));
        if rival.is_some_and(|rival| self.kept[rival].0 >= took) {
            return;
        }
        rival.map(|rival| self.kept.remove(rival));
        let refusal = Condition::of(pod.tree(), "PodScheduled").map_or("", Condition::message);
        // What follows the first sentence is the same for nearly every Pod.
        let mut reason = refusal.split_once(". ").map_or(refusal, |(first, _)| first).to_owned();
        reason.extend(remark.map(|remark| format!("; autoscaler: {remark}")));
        let wait = LongWait {
            namespace: pod.namespace().to_string(),
            name: pod.name().to_string(),
            workload: String::new(),
            since,
            seconds: took.as_secs_f64(),
            ending,
            node: Some(node.to_owned()).filter(|node| !node.is_empty()),
            reason,
        };
        self.kept.push((took, pod.clone(), wait));
        self.kept.sort_by_key(|(took, ..)| Reverse(*took));
    }

    /// A Pod that still waits has a fuller reason in `pending`.
    pub fn finish(self, cluster: &Mirror, pending: &[Pending]) -> Vec<LongWait> {
        let complete = |(_, pod, wait): (_, Object, LongWait)| {
            let is_same = |own: &&Pending| own.name == wait.name && own.namespace == wait.namespace;
            let still = pending.iter().find(is_same).filter(|_| wait.ending == Ending::Pending);
            let reason = still.map_or(wait.reason, |still| still.reason.clone());
            LongWait { workload: workload(&pod, cluster), reason, ..wait }
        };
        self.kept.into_iter().map(complete).collect()
    }
}
