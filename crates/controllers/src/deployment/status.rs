//! A Deployment's status and conditions.

use towtank_model::views::Condition;
use towtank_model::{Duration, Timestamp, Value, time, value};

use super::events::{CREATE_ERROR, creation_failure};
use super::revision::{REVISION, Revision, annotate};
use super::sizes::Revisions;
use super::view::Deployment;
use crate::edit::{remove_condition, set_or_omit};
use crate::replica_set::REPLICA_FAILURE;

const PROGRESSING: &str = "Progressing";

const PAUSED: &str = "DeploymentPaused";
const COMPLETE: &str = "NewReplicaSetAvailable";
const TIMED_OUT: &str = "ProgressDeadlineExceeded";

/// The Deployment as a step will write it.
pub struct Report {
    pub tree: Value,
    pub now: Timestamp,
}

impl Report {
    fn deployment(&self) -> Deployment<'_> {
        Deployment(&self.tree)
    }

    fn progress_reason(&self) -> Option<&str> {
        Condition::of(&self.tree, PROGRESSING).map(Condition::reason)
    }

    /// Moves the condition to the end of the list with a new `lastUpdateTime`.
    fn renew(&mut self, condition_type: &str, status: &str, reason: &str, message: &str) {
        let earlier = Condition::of(&self.tree, condition_type).filter(|earlier| earlier.status() == status);
        let changed_at = earlier.and_then(Condition::changed_at).unwrap_or(self.now);
        let condition = value!({
            "type": condition_type, "status": status, "reason": reason, "message": message, "lastUpdateTime": self.now,
        });
        remove_condition(&mut self.tree, condition_type);
        Condition::set(&mut self.tree, condition, changed_at);
    }

    /// A new message alone is no news.
    fn set(&mut self, condition_type: &str, status: &str, reason: &str, message: &str) {
        let earlier = Condition::of(&self.tree, condition_type);
        if !earlier.is_some_and(|earlier| earlier.status() == status && earlier.reason() == reason) {
            self.renew(condition_type, status, reason, message);
        }
    }

    fn set_progress(&mut self, status: &str, reason: &str, message: &str) {
        if self.deployment().progress_deadline().is_some() {
            self.set(PROGRESSING, status, reason, message);
        }
    }

    /// Resuming renews the condition, so time spent paused does not count towards the deadline.
    pub fn pause_or_resume(&mut self) {
        match (self.deployment().is_paused(), self.progress_reason()) {
            (_, Some(TIMED_OUT)) => {}
            (true, _) => self.set_progress("Unknown", PAUSED, "Deployment is paused"),
            (false, Some(PAUSED)) => self.set_progress("Unknown", "DeploymentResumed", "Deployment is resumed"),
            (false, _) => {}
        }
    }

    /// `refusal` is why the last attempt to create the ReplicaSet failed.
    pub fn latest(&mut self, new: &Revision, refusal: Option<&str>) {
        let name = new.name();
        if let Some(refusal) = refusal {
            return self.set_progress("False", CREATE_ERROR, &creation_failure(name, refusal));
        }
        annotate(&mut self.tree, REVISION, &new.number().to_string());
        if new.stored.is_none() {
            self.set_progress("True", "NewReplicaSetCreated", &format!("Created new replica set {name:?}"));
        } else if self.progress_reason().is_none() {
            self.set_progress("True", "FoundNewReplicaSet", &format!("Found new replica set {name:?}"));
        }
    }

    pub fn counts(&mut self, revisions: &Revisions) {
        let available = revisions.total(|set| set.available());
        let status = &mut self.tree["status"];
        for (field, count) in [
            ("observedGeneration", revisions.deployment.meta().generation()),
            ("replicas", revisions.total(|set| set.active())),
            ("updatedReplicas", revisions.new.as_ref().map_or(0, |new| new.set().active())),
            ("readyReplicas", revisions.total(|set| set.ready())),
            ("availableReplicas", available),
            ("unavailableReplicas", revisions.total(|set| set.size()) - available),
        ] {
            set_or_omit(status, field, count.clamp(0, i32::MAX.into()));
        }
        if available >= revisions.deployment.fewest_available() {
            self.set("Available", "True", "MinimumReplicasAvailable", "Deployment has minimum availability.");
        } else {
            let message = "Deployment does not have minimum availability.";
            self.set("Available", "False", "MinimumReplicasUnavailable", message);
        }
    }

    /// Judges a rollout by the new counts, and returns when it will have timed out unless it moves.
    pub fn progress(&mut self, revisions: &Revisions) -> Option<Timestamp> {
        if revisions.deployment.progress_deadline().is_none() {
            remove_condition(&mut self.tree, PROGRESSING);
            return None;
        }
        let status = self.deployment().status();
        // Scaling, or losing a Pod, does not reopen a finished rollout.
        if status.active() == status.updated() && self.progress_reason() == Some(COMPLETE) {
            return None;
        }
        let says = |news: &str| match &revisions.new {
            Some(new) => format!("ReplicaSet {:?} {news}.", new.name()),
            None => format!("Deployment {:?} {news}.", revisions.deployment.meta().name()),
        };
        if self.deployment().is_complete() {
            self.set(PROGRESSING, "True", COMPLETE, &says("has successfully progressed"));
        } else if status.is_ahead_of(revisions.deployment.status()) {
            self.renew(PROGRESSING, "True", "ReplicaSetUpdated", &says("is progressing"));
        } else if self.deadline().is_some_and(|deadline| deadline < self.now) {
            self.set(PROGRESSING, "False", TIMED_OUT, &says("has timed out progressing"));
        }
        self.deadline().map(|deadline| time::after(deadline, Duration::from_secs(1)))
    }

    fn deadline(&self) -> Option<Timestamp> {
        let progress = Condition::of(&self.tree, PROGRESSING)?;
        let allowed = self.deployment().progress_deadline()?;
        let is_open = ![COMPLETE, TIMED_OUT].contains(&progress.reason());
        is_open.then(|| time::after(progress.updated_at().unwrap_or_default(), allowed))
    }

    /// Repeats a ReplicaSet's failure, the new one's before any other.
    pub fn replica_failure(&mut self, revisions: &Revisions) {
        let mut sets = revisions.new.iter().chain(&revisions.old);
        match sets.find_map(|revision| Condition::of(revision.set().0, REPLICA_FAILURE)) {
            Some(failure) => self.set(REPLICA_FAILURE, failure.status(), failure.reason(), failure.message()),
            None => remove_condition(&mut self.tree, REPLICA_FAILURE),
        }
    }
}
