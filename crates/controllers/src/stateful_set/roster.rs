//! A StatefulSet's Pods by ordinal, and the status that they add up to.

use std::collections::BTreeMap;

use towtank_model::{Object, Part, Timestamp, Write};

use super::view::{Instance, StatefulSet};
use crate::edit::{set_or_omit, update_if_changed};
use crate::history::Revision;

pub struct Roster<'a> {
    pub set: &'a Object,
    pub instances: BTreeMap<i64, &'a Instance>,
    /// The revision of the Pods that an update has not reached.
    pub current: &'a Revision,
    pub update: &'a Revision,
    pub now: Timestamp,
    pub min_ready_seconds: i64,
}

impl<'a> Roster<'a> {
    pub fn view(&self) -> StatefulSet<'a> {
        self.set.view()
    }

    pub fn is_available(&self, instance: &Instance) -> bool {
        instance.available_at(self.min_ready_seconds).is_some_and(|time| time <= self.now)
    }

    pub fn is_healthy(&self, instance: &Instance) -> bool {
        self.is_available(instance) && !instance.is_deleting
    }

    pub fn count(&self, holds: impl Fn(&Instance) -> bool) -> usize {
        self.instances.values().filter(|instance| holds(instance)).count()
    }

    pub fn count_at(&self, revision: &Revision) -> usize {
        self.count(|instance| !instance.is_deleting && instance.revision == *revision.object.name())
    }

    pub fn next_available_at(&self) -> Option<Timestamp> {
        let times = self.instances.values().filter_map(|instance| instance.available_at(self.min_ready_seconds));
        times.filter(|time| *time > self.now && *time != Timestamp::MAX).min()
    }

    pub fn report(&self) -> Option<Write> {
        let (ready, updated) = (self.count(|instance| instance.ready_since.is_some()), self.count_at(self.update));
        let is_complete =
            [self.instances.len(), ready, updated].iter().all(|count| *count as i64 == self.view().size());
        let current = if is_complete && self.view().is_rolling() { self.update } else { self.current };
        let mut tree = self.set.tree().clone();
        let status = &mut tree["status"];
        status.set("replicas", self.instances.len());
        status.set("availableReplicas", self.count(|instance| self.is_available(instance)));
        status.set("collisionCount", self.set.tree()["status"]["collisionCount"].as_int().unwrap_or_default());
        status.set("currentRevision", current.object.name());
        status.set("updateRevision", self.update.object.name());
        set_or_omit(status, "readyReplicas", ready);
        set_or_omit(status, "currentReplicas", self.count_at(current));
        set_or_omit(status, "updatedReplicas", updated);
        set_or_omit(status, "observedGeneration", self.set.meta().generation());
        update_if_changed(self.set, Part::Status, tree)
    }
}
