//! A Pod as one of several that can stand in for each other, and which of them to give up first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use towtank_model::views::{Condition, ContainerStatus, DELETION_COST_ANNOTATION, Phase, Pod};
use towtank_model::{Duration, Map, Object, Str, Timestamp, time};

use super::Member;

/// An active Pod: one that has neither ended nor been deleted.
pub struct Replica {
    pod: Object,
    pub labels: Map,
    pub ready_since: Option<Timestamp>,
    uid: Str,
    node: Str,
    /// Pending, then unknown, then running.
    progress: u8,
    deletion_cost: i32,
    /// The most of any container, and of any sidecar.
    restarts: (i64, i64),
    created_at: Timestamp,
}

impl Member for Replica {
    fn read(object: &Object) -> Option<Replica> {
        let pod: Pod = object.view();
        let meta = pod.meta();
        let progress = match pod.phase() {
            _ if meta.is_deleting() => return None,
            Phase::Succeeded | Phase::Failed => return None,
            Phase::Pending => 0,
            Phase::Unknown => 1,
            Phase::Running => 2,
        };
        let cost = meta.annotations().text(DELETION_COST_ANNOTATION).and_then(|cost| cost.parse().ok());
        Some(Replica {
            pod: object.clone(),
            labels: meta.labels().clone(),
            ready_since: ready_since(pod),
            uid: meta.0["uid"].to_str(),
            node: pod.0["spec"]["nodeName"].to_str(),
            progress,
            deletion_cost: cost.unwrap_or_default(),
            restarts: (most_restarts(pod.container_statuses()), most_restarts(pod.sidecar_statuses())),
            created_at: meta.created_at(),
        })
    }

    fn object(&self) -> &Object {
        &self.pod
    }
}

fn most_restarts<'a>(statuses: impl Iterator<Item = ContainerStatus<'a>>) -> i64 {
    statuses.map(ContainerStatus::restarts).max().unwrap_or_default()
}

impl Replica {
    /// `None` unless it is ready.
    pub fn available_at(&self, min_ready_seconds: i64) -> Option<Timestamp> {
        self.ready_since.map(|since| available_at(since, min_ready_seconds))
    }
}

/// A Pod that is ready without a time never becomes available, and counts as the youngest.
pub fn ready_since(pod: Pod) -> Option<Timestamp> {
    let ready = Condition::of(pod.0, "Ready").filter(|ready| ready.is_true())?;
    Some(ready.changed_at().unwrap_or(Timestamp::MAX))
}

pub fn available_at(ready_since: Timestamp, min_ready_seconds: i64) -> Timestamp {
    let wait = Duration::from_secs(min_ready_seconds);
    if wait.is_zero() { Timestamp::MIN } else { time::after(ready_since, wait) }
}

/// The `count` Pods that are missed least. A Node that holds more of `related` loses its Pods sooner.
pub fn first_to_delete<'a>(
    candidates: impl Iterator<Item = &'a Replica>,
    related: impl Iterator<Item = &'a Replica>,
    count: usize,
    now: Timestamp,
) -> impl Iterator<Item = &'a Object> {
    let mut crowds: FxHashMap<&str, usize> = FxHashMap::default();
    for replica in related {
        *crowds.entry(&replica.node).or_default() += 1;
    }
    // Ages count by their power of two, so that Pods of about one age go in no particular order.
    let age = |since: Timestamp| now.duration_since(since).as_nanos().checked_ilog2();
    let worth = |replica: &'a Replica| {
        let standing = (!replica.node.is_empty(), replica.progress, replica.ready_since.is_some());
        let crowd = Reverse(crowds.get(replica.node.as_str()).copied());
        let history = (replica.ready_since.and_then(age), Reverse(replica.restarts), age(replica.created_at));
        (standing, replica.deletion_cost, crowd, history, replica.uid.as_str())
    };
    let mut ranked: Vec<_> = candidates.map(|replica| (worth(replica), &replica.pod)).collect();
    if count < ranked.len() {
        ranked.select_nth_unstable_by_key(count, |(worth, _)| *worth);
        ranked.truncate(count);
    }
    ranked.sort_by_key(|(worth, _)| *worth);
    ranked.into_iter().map(|(_, pod)| pod)
}
