//! A Job's status, and the Events that follow from it.
//!
//! A Pod is counted in three writes, so that a restart between any two loses nothing: its UID is listed in
//! `uncountedTerminatedPods`, its finalizer is removed, and the UID gives way to a count.

use rustc_hash::FxHashSet;
use towtank_model::views::{Condition, Job, Phase, Pod};
use towtank_model::{Object, Timestamp, Value, value};

use super::staffing::Staffing;
use super::survey::{Survey, has_failed};
use super::tracking::JobPod;
use super::verdict::{SUCCESS, Verdict};
use crate::Event;
use crate::edit::set_or_omit;

const SUSPENDED: &str = "Suspended";
const FAILURE_REASONS: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes", "MaxFailedIndexesExceeded", "PodFailurePolicy"];

pub fn report(survey: &Survey, staffing: &Staffing, released: &[&JobPod], verdict: Option<&Verdict>) -> Value {
    let mut tree = survey.job.0.clone();
    let status = &mut tree["status"];
    if survey.job.started_at().is_none() && !survey.spec.is_suspended() {
        status.set("startTime", survey.now);
    }
    count_running(status, survey, staffing);
    count_ended(status, survey, released, verdict.is_some_and(|verdict| verdict.conditions != SUCCESS));
    match verdict {
        Some(verdict) => tell_verdict(&mut tree, survey, verdict),
        None if survey.job.meta().is_deleting() => {}
        None => tell_suspension(&mut tree, survey),
    }
    tree
}

fn count_running(status: &mut Value, survey: &Survey, staffing: &Staffing) {
    let ready = survey.active.iter().filter_map(|pod| pod.active.as_ref()?.ready_since).count();
    set_or_omit(status, "active", survey.active.len() + staffing.created.len() - staffing.dismissed.len());
    status.set("ready", ready - staffing.dismissed.iter().filter(|pod| pod.view::<Pod>().is_ready()).count());
    status.set("terminating", survey.terminating.len() + staffing.dismissed.len());
}

/// The Pods that a failing Job cuts short count as failures too.
fn count_ended(status: &mut Value, survey: &Survey, released: &[&JobPod], is_failing: bool) {
    let unlisted = released.iter().copied().filter(|pod| !survey.listed.contains(pod.object.uid()));
    let (mut succeeded, mut failed): (Vec<_>, Vec<_>) = unlisted.partition(|pod| pod.phase == Phase::Succeeded);
    succeeded.retain(|_| !survey.spec.is_indexed());
    failed.retain(|pod| (is_failing || has_failed(survey.spec, pod)) && survey.counts_as_failure(pod));
    let tracked = survey.pods.iter().filter(|pod| !survey.listed.is_empty() && pod.is_tracked);
    let tracked: FxHashSet<&str> = tracked.map(|pod| pod.object.uid()).collect();
    let mut uncounted = value!({});
    for (outcome, pods) in [("succeeded", succeeded), ("failed", failed)] {
        let before = &survey.job.0["status"];
        let listed = before["uncountedTerminatedPods"][outcome].items().iter().map(Value::text);
        let (waiting, counted): (Vec<_>, Vec<_>) = listed.partition(|uid| tracked.contains(uid));
        set_or_omit(status, outcome, before[outcome].as_int().unwrap_or(0) + counted.len() as i64);
        let uids = waiting.into_iter().chain(pods.iter().map(|pod| pod.object.uid()));
        set_or_omit(&mut uncounted, outcome, uids.collect::<Value>());
    }
    status.set("uncountedTerminatedPods", uncounted);
    if survey.spec.is_indexed() {
        set_or_omit(status, "succeeded", survey.succeeded);
        set_or_omit(status, "completedIndexes", survey.succeeded_indexes.to_string());
        status.set("failedIndexes", survey.spec.backoff_limit_per_index().map(|_| survey.failed_indexes.to_string()));
    }
}

fn tell_verdict(tree: &mut Value, survey: &Survey, verdict: &Verdict) {
    let [interim, last] = verdict.conditions;
    if !survey.job.is(interim) {
        set_condition(tree, [interim, "True", &verdict.reason, &verdict.message], survey.now);
    }
    let is_counted = tree["status"]["uncountedTerminatedPods"].entries().is_empty();
    if is_counted && survey.pods.is_empty() {
        set_condition(tree, [last, "True", &verdict.reason, &verdict.message], survey.now);
        // An imported Job may have started after the cluster's present time.
        let end = Job(tree).started_at().unwrap_or(survey.now).max(survey.now);
        tree["status"].set("completionTime", (verdict.conditions == SUCCESS).then_some(end));
    }
}

fn tell_suspension(tree: &mut Value, survey: &Survey) {
    match (survey.job.is(SUSPENDED), survey.spec.is_suspended()) {
        (false, true) => set_condition(tree, [SUSPENDED, "True", "JobSuspended", "Job suspended"], survey.now),
        (true, false) => {
            set_condition(tree, [SUSPENDED, "False", "JobResumed", "Job resumed"], survey.now);
            tree["status"].set("startTime", survey.now);
        }
        _ => {}
    }
}

fn set_condition(tree: &mut Value, [kind, status, reason, message]: [&str; 4], now: Timestamp) {
    let mut condition = value!({"type": kind, "status": status, "lastProbeTime": now});
    set_or_omit(&mut condition, "reason", reason);
    set_or_omit(&mut condition, "message", message);
    Condition::set(tree, condition, now);
}

pub fn surplus_warning(object: &Object, job: Job) -> Option<Event> {
    let message = "Too many succeeded pods running after completion count reached";
    (job.is("Complete") && job.succeeded() > job.spec().completions()?)
        .then(|| Event::warning(object, "TooManySucceededPods", message))
}

pub fn announce(before: Job, object: &Object) -> Option<Event> {
    let job: Job = object.view();
    if let Some(failure) = job.holding("Failed") {
        let reason = FAILURE_REASONS.into_iter().find(|reason| *reason == failure.reason());
        return Some(Event::warning(object, reason.unwrap_or("Failed"), failure.message()));
    }
    match (before.is(SUSPENDED), job.is(SUSPENDED)) {
        _ if job.is_finished() => Some(Event::normal(object, "Completed", "Job completed")),
        (false, true) => Some(Event::normal(object, "Suspended", "Job suspended")),
        (true, false) => Some(Event::normal(object, "Resumed", "Job resumed")),
        _ => None,
    }
}
