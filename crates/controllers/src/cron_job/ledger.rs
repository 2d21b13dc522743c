//! A CronJob's record of its Jobs, as one step changes it.

use rustc_hash::FxHashSet;
use towtank_model::views::Job;
use towtank_model::{Object, Part, Propagation, Resource, Timestamp, Value, Write, value};
use towtank_store::Mirror;

use super::CronJob;
use crate::edit::{remove_items, update_if_changed};
use crate::{Event, Step};

pub struct Ledger<'a> {
    pub object: &'a Object,
    tree: Value,
    step: Step,
}

impl<'a> Ledger<'a> {
    pub fn new(object: &'a Object) -> Ledger<'a> {
        Ledger { object, tree: object.tree().clone(), step: Step::idle() }
    }

    pub fn active(&self) -> &[Value] {
        CronJob(&self.tree).active()
    }

    pub fn note(&mut self, reason: &'static str, message: &str) {
        self.step.events.push(Event::normal(self.object, reason, message));
    }

    pub fn warn(&mut self, reason: &'static str, message: &str) {
        self.step.events.push(Event::warning(self.object, reason, message));
    }

    /// Prunes the history, and brings the status up to date with the Jobs that there are.
    pub fn review(&mut self, cluster: &Mirror) {
        let mut jobs: Vec<_> = cluster.owned_by(self.object.uid()).filter(|job| is_child(job, self.object)).collect();
        jobs.sort_by_cached_key(|job| (job.view::<Job>().started_at().unwrap_or(Timestamp::MAX), job.name().clone()));
        self.prune(&jobs, "Complete", "successfulJobsHistoryLimit");
        self.prune(&jobs, "Failed", "failedJobsHistoryLimit");
        let listed = self.tree["status"]["active"].clone();
        let listed_uids: FxHashSet<_> = listed.items().iter().map(|job| job["uid"].text()).collect();
        for job in jobs {
            self.review_job(job, listed_uids.contains(job.uid()));
        }
        for missing in listed.items().iter().filter(|job| find(job, cluster).is_none()) {
            self.note("MissingJob", &format!("Active job went missing: {}", missing["name"].text()));
            self.strike(missing["uid"].text());
        }
    }

    fn prune(&mut self, jobs: &[&Object], ending: &str, limit: &str) {
        let Some(limit) = self.object.tree()["spec"][limit].as_int().and_then(|limit| usize::try_from(limit).ok())
        else {
            return;
        };
        let ended: Vec<_> = jobs.iter().filter(|job| job.view::<Job>().is(ending)).collect();
        ended[..ended.len().saturating_sub(limit)].iter().for_each(|job| self.delete(job));
    }

    fn review_job(&mut self, object: &Object, is_listed: bool) {
        let (job, name): (Job, _) = (object.view(), object.name());
        match (job.ending(), is_listed) {
            (Some(ending), true) => {
                self.note(
                    "SawCompletedJob",
                    &format!("Saw completed job: {name}, condition: {}", ending.0["type"].text()),
                );
                self.strike(object.uid());
            }
            (None, false) => {
                self.warn("UnexpectedJob", &format!("Saw a job that the controller did not create or forgot: {name}"));
            }
            _ => {}
        }
        if job.is("Complete") && job.completed_at() > CronJob(&self.tree).last_succeeded_at() {
            self.tree["status"].set("lastSuccessfulTime", job.completed_at());
        }
    }

    pub fn add(&mut self, job: &Object, scheduled_at: Option<Timestamp>) {
        self.strike(job.uid());
        let status = &mut self.tree["status"];
        status["active"].items_mut().push(value!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "namespace": job.namespace(),
            "name": job.name(),
            "uid": job.uid(),
            "resourceVersion": job.revision().to_string(),
        }));
        status.set("lastScheduleTime", scheduled_at);
    }

    pub fn delete_active(&mut self, cluster: &Mirror) {
        let jobs: Vec<_> = self.active().iter().filter_map(|job| find(job, cluster)).collect();
        jobs.into_iter().for_each(|job| self.delete(job));
    }

    fn delete(&mut self, job: &Object) {
        self.strike(job.uid());
        if !job.meta().is_deleting() {
            self.step.writes.push(Write::delete_with(job, None, Some(Propagation::Background)));
        }
    }

    fn strike(&mut self, uid: &str) {
        self.tree.edit("status", |status| remove_items(status, "active", |job| job["uid"] == uid));
    }

    /// The creation goes last, so that its refusal holds nothing else up.
    pub fn close(mut self, creation: Option<Write>, wake_at: Option<Timestamp>) -> Step {
        self.step.writes.extend(update_if_changed(self.object, Part::Status, self.tree).into_iter().chain(creation));
        Step { wake_at, ..self.step }
    }
}

pub fn is_child(job: &Object, cron_job: &Object) -> bool {
    *job.resource() == Resource::JOBS && job.meta().controller().is_some_and(|owner| owner.uid() == cron_job.uid())
}

fn find<'a>(reference: &Value, cluster: &'a Mirror) -> Option<&'a Object> {
    cluster.get(&Resource::JOBS.key(reference["namespace"].text(), reference["name"].text()))
}
