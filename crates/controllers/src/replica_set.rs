//! Keeps as many Pods as each ReplicaSet or ReplicationController asks for.

use std::cmp::Ordering;
use std::fmt;

use serde::Serialize;
use towtank_model::selector::LabelSelector;
use towtank_model::views::{Condition, Meta, Pod};
use towtank_model::{ApiError, Key, Map, Object, Part, Resource, Timestamp, Value, Write, value, view};
use towtank_store::{Change, Mirror};

use crate::edit::{remove_condition, set_or_omit, update_if_changed};
use crate::refusals::Refusals;
use crate::workload::{Claims, Replica, announce_pod, create_pod, first_to_delete};
use crate::{Context, Controller, Event, Explanation, Step, namespace};

/// The most Pods that one step creates or deletes.
const BURST: usize = 500;

pub const REPLICA_FAILURE: &str = "ReplicaFailure";

view! {
    pub struct ReplicaSet<'a> {
        meta: Meta<'a> = metadata,
        size: i64 = spec.replicas,
        min_ready_seconds: i64 = spec.minReadySeconds,
        template: Pod<'a> = spec.template,
        observed_generation: i64 = status.observedGeneration,
        active: i64 = status.replicas,
        ready: i64 = status.readyReplicas,
        available: i64 = status.availableReplicas,
    }
}

pub struct ReplicaSets {
    is_legacy: bool,
    claims: Claims<Replica>,
    refusals: Refusals,
}

impl Default for ReplicaSets {
    fn default() -> Self {
        ReplicaSets::new(Resource::REPLICA_SETS)
    }
}

impl Controller for ReplicaSets {
    fn name(&self) -> &'static str {
        if self.is_legacy { "replicationcontroller-controller" } else { "replicaset-controller" }
    }

    fn event_source(&self) -> &'static str {
        if self.is_legacy { "replication-controller" } else { self.name() }
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        self.claims.notice(change, due);
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(set) = context.cluster.get(key) else {
            self.refusals.forget(key);
            return Step::idle();
        };
        let claims = self.claims.settle(set);
        if !claims.is_empty() {
            return Step::write_all(claims);
        }
        let census = Census::take(set.view(), self.claims.members(set), context.now);
        let resizing = self.resize(set, census.active, context);
        let mut tree = set.tree().clone();
        census.report(&mut tree);
        match (resizing.first(), self.refusals.get(key)) {
            (Some(write), Some(refusal)) => report_failure(&mut tree, write, refusal, context.now),
            _ => {
                remove_condition(&mut tree, REPLICA_FAILURE);
                self.refusals.forget(key);
            }
        }
        let writes = update_if_changed(set, Part::Status, tree).into_iter().chain(resizing).collect();
        Step { writes, wake_at: census.next_available_at, ..Step::idle() }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        self.refusals.record(key, write, outcome);
    }

    /// A Deployment repeats the condition of its ReplicaSet.
    fn explain(&self, object: &Object, _: &Context) -> Option<Explanation> {
        let own: &[Resource] = if self.is_legacy {
            &[Resource::REPLICATION_CONTROLLERS]
        } else {
            &[Resource::REPLICA_SETS, Resource::DEPLOYMENTS]
        };
        own.contains(object.resource()).then(|| Explanation::of(&Headcount::of(object.tree())))
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        announce_pod(key, write, outcome, cluster)
    }
}

impl ReplicaSets {
    pub fn new(resource: Resource) -> Self {
        let is_legacy = resource == Resource::REPLICATION_CONTROLLERS;
        ReplicaSets { is_legacy, claims: Claims::new(resource, Resource::PODS), refusals: Refusals::default() }
    }

    fn resize(&self, set: &Object, active: usize, context: &Context) -> Vec<Write> {
        let view: ReplicaSet = set.view();
        let wanted = usize::try_from(view.size()).unwrap_or_default();
        let count = active.abs_diff(wanted).min(BURST);
        match active.cmp(&wanted) {
            _ if view.meta().is_deleting() => Vec::new(),
            Ordering::Less if !namespace::is_terminating(set.namespace(), context.cluster) => {
                vec![create_pod(set, view.template().0); count]
            }
            Ordering::Greater => {
                let siblings = view.meta().controller().into_iter();
                let siblings = siblings.flat_map(|controller| context.cluster.owned_by(controller.uid()));
                let related = siblings.flat_map(|sibling| self.claims.members(sibling));
                first_to_delete(self.claims.members(set), related, count, context.now).map(Write::delete).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
struct Census {
    active: usize,
    fully_labeled: usize,
    ready: usize,
    available: usize,
    next_available_at: Option<Timestamp>,
}

impl Census {
    fn take<'a>(set: ReplicaSet, replicas: impl Iterator<Item = &'a Replica>, now: Timestamp) -> Census {
        let (labels, min_ready_seconds): (&Map, _) = (set.template().meta().labels(), set.min_ready_seconds());
        let has_labels = LabelSelector::from_labels(labels);
        let mut census = Census::default();
        for replica in replicas {
            census.active += 1;
            // Most Pods share the template's very map, which makes the first test free.
            census.fully_labeled += usize::from(replica.labels == *labels || has_labels.matches(&replica.labels));
            census.ready += usize::from(replica.ready_since.is_some());
            match replica.available_at(min_ready_seconds) {
                Some(time) if time <= now => census.available += 1,
                Some(time) => census.next_available_at = Some(census.next_available_at.unwrap_or(time).min(time)),
                None => {}
            }
        }
        census
    }

    fn report(&self, tree: &mut Value) {
        let generation = ReplicaSet(tree).meta().generation();
        let status = &mut tree["status"];
        status.set("replicas", self.active);
        set_or_omit(status, "fullyLabeledReplicas", self.fully_labeled);
        set_or_omit(status, "readyReplicas", self.ready);
        set_or_omit(status, "availableReplicas", self.available);
        set_or_omit(status, "observedGeneration", generation);
    }
}

/// The answer to `why`.
#[derive(Serialize)]
struct Headcount<'a> {
    wanted: i64,
    existing: i64,
    ready: i64,
    /// Why the API last refused to create or delete a Pod.
    refusal: Option<&'a str>,
}

impl Headcount<'_> {
    fn of(tree: &Value) -> Headcount<'_> {
        let [wanted, existing, ready] = [("spec", "replicas"), ("status", "replicas"), ("status", "readyReplicas")]
            .map(|(part, field)| tree[part][field].as_int().unwrap_or(0));
        let failure = Condition::of(tree, REPLICA_FAILURE).filter(|failure| failure.is_true());
        Headcount { wanted, existing, ready, refusal: failure.map(|failure| failure.0["message"].text()) }
    }
}

impl fmt::Display for Headcount<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "Pods: {} wanted, {} existing, {} ready.", self.wanted, self.existing, self.ready)?;
        self.refusal.map_or(Ok(()), |refusal| write!(formatter, "The API refused: {refusal}"))
    }
}

/// The first message stays: later ones differ only in a generated name.
fn report_failure(tree: &mut Value, refused: &Write, message: &str, now: Timestamp) {
    if Condition::of(tree, REPLICA_FAILURE).is_none() {
        let reason = if matches!(refused, Write::Create { .. }) { "FailedCreate" } else { "FailedDelete" };
        let failure = value!({"type": REPLICA_FAILURE, "status": "True", "reason": reason, "message": message});
        Condition::set(tree, failure, now);
    }
}
