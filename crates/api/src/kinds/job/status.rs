//! What a Job's status may hold. Most rules apply only when what they are about changes.

use towtank_model::Indexes;
use towtank_model::views::{Condition, Job};

use super::policies::check_indexes;
use crate::kinds::check::{Field, Seen};

const SUCCESS: &str = "SuccessCriteriaMet";

pub(super) fn check(object: Field, old: Job) {
    let (status, job) = (object.at("status"), Job(object.value));
    for name in ["active", "succeeded", "failed", "ready", "terminating"] {
        status.at(name).not_negative();
    }
    let (uncounted, mut seen) = (status.at("uncountedTerminatedPods"), Seen::default());
    for list in ["succeeded", "failed"] {
        uncounted.each(list, |uid| {
            _ = uid.must(!uid.is_zero(), "must not be empty").only_if(!uid.is_zero()).unique_in(&mut seen)
        });
    }
    check_conditions(status.at("conditions"), job, old);
    check_times(status, job, old);
    check_index_lists(status, job, old);
    check_counts(status, job, old);
}

fn check_conditions(conditions: Field, job: Job, old: Job) {
    let refuse = |is_wrong: bool, detail: &str| _ = is_wrong.then(|| conditions.invalid_unshown(detail));
    let is_new = |condition: &str| job.is(condition) != old.is(condition);
    let (is_complete, is_failed) = (job.is("Complete"), job.is("Failed"));
    let (is_failing, is_succeeding) = (job.is("FailureTarget"), job.is(SUCCESS));
    if is_complete {
        refuse(
            is_failed && (is_new("Complete") || is_new("Failed")),
            "cannot set Complete=True and Failed=true conditions",
        );
        refuse(
            is_failing && (is_new("Complete") || is_new("FailureTarget")),
            "cannot set Complete=True and FailureTarget=true conditions",
        );
    }
    refuse(
        is_failed && !is_failing && is_new("Failed"),
        "cannot set Failed=True condition without the FailureTarget=true condition",
    );
    if is_succeeding {
        refuse(is_failed, "cannot set SuccessCriteriaMet=True and Failed=true conditions");
        refuse(is_failing, "cannot set SuccessCriteriaMet=True and FailureTarget=true conditions");
        refuse(
            old.is("Complete") && is_new(SUCCESS),
            "cannot set SuccessCriteriaMet=True for Job already has Complete=true conditions",
        );
    } else if is_complete {
        refuse(
            is_new("Complete") || is_new(SUCCESS),
            "cannot set Complete=True condition without the SuccessCriteriaMet=true condition",
        );
        refuse(
            !job.spec().success_rules().is_empty(),
            "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True",
        );
    }
    for lost in
        ["Failed", "Complete", "FailureTarget"].into_iter().filter(|condition| old.is(condition) && !job.is(condition))
    {
        conditions.invalid_unshown(format_args!("cannot disable the terminal {lost}=True condition"));
    }
    refuse(old.is(SUCCESS) && !is_succeeding, "cannot disable the SuccessCriteriaMet=True condition");
}

fn check_times(status: Field, job: Job, old: Job) {
    let (start, end) = (status.at("startTime"), status.at("completionTime"));
    let (is_new_start, is_new_end) = (job.started_at() != old.started_at(), job.completed_at() != old.completed_at());
    if is_new_end || job.is("Complete") != old.is("Complete") {
        end.must(job.is("Complete"), "cannot set completionTime when there is no Complete=True condition");
        if job.is("Complete") {
            end.require_because("completionTime is required for Complete jobs");
        }
    }
    end.only_if(is_new_start || is_new_end)
        .must(job.completed_at() >= job.started_at(), "must be equal to or after `startTime`");
    let has_nothing_to_start = job.spec().is_suspended() && job.spec().completions() == Some(0);
    if job.is_finished() && (is_new_start || !old.is_finished()) && !has_nothing_to_start {
        start.require_because("startTime is required for finished job");
    }
    end.must(!is_new_end || old.completed_at().is_none(), "field is immutable");
    let is_resuming = old.is("Suspended") && Condition::of(job.0, "Suspended").is_some_and(|it| it.status() == "False");
    if is_new_start && old.started_at().is_some() && !job.spec().is_suspended() && !is_resuming {
        start.required("startTime cannot be removed for unsuspended job");
    }
}

fn check_index_lists(status: Field, job: Job, old: Job) {
    let (spec, failed) = (job.spec(), status.at("failedIndexes"));
    let new_completed = status.at("completedIndexes").if_changed(&old.0["status"]["completedIndexes"]);
    let new_failed = failed.if_changed(&old.0["status"]["failedIndexes"]);
    let is_per_index = spec.backoff_limit_per_index().is_some();
    if let Some(completions) = spec.completions() {
        check_indexes(new_completed, "completedIndexes", completions);
        check_indexes(new_failed.only_if(is_per_index), "failedIndexes", completions);
    }
    new_completed.must(spec.is_indexed(), "cannot set non-empty completedIndexes when non-indexed completion mode");
    new_failed.must(is_per_index, "cannot set non-null failedIndexes when backoffLimitPerIndex is null");
    let stored = |text| Indexes::stored(text, spec.completions().unwrap_or(0));
    if !(failed.is_zero() || new_completed.is_null() && new_failed.is_null())
        && let Some(index) = stored(job.completed_indexes()).first_shared_with(&stored(job.failed_indexes()))
    {
        failed.invalid(format_args!("failedIndexes and completedIndexes overlap at index: {index}"));
    }
}

fn check_counts(status: Field, job: Job, old: Job) {
    let is_new = |name: &str| status[name] != old.0["status"][name];
    let at_end = |name| status.at(name).only_if(job.is_finished() && (!old.is_finished() || is_new(name)));
    at_end("active").must(job.active() <= 0, "active>0 is invalid for finished job");
    let (uncounted, terminating) = (at_end("uncountedTerminatedPods"), at_end("terminating"));
    uncounted.must(uncounted.is_zero(), "must be empty for finished job");
    terminating.must(terminating.number() <= 0, "terminating>0 is invalid for finished job");
    let ready = status.at("ready").only_if(is_new("ready") || is_new("active"));
    ready.must(ready.number() <= job.active(), "cannot set more ready pods than active");
    status.at("failed").or_zero().must(job.failed() >= old.failed(), "cannot decrease the failed counter");
    let can_shrink = job.spec().is_indexed() && job.spec().completions() == Some(job.spec().parallelism());
    status
        .at("succeeded")
        .or_zero()
        .must(can_shrink || job.succeeded() >= old.succeeded(), "cannot decrease the succeeded counter");
}
