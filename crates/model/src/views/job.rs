use super::{Condition, Meta, Pod};
use crate::{Timestamp, Value, view};

view! {
    /// A Job, or a CronJob's template of one.
    pub struct Job<'a> {
        meta: Meta<'a> = metadata,
        spec: JobSpec<'a> = spec,
        started_at: Option<Timestamp> = status.startTime,
        completed_at: Option<Timestamp> = status.completionTime,
        active: i64 = status.active,
        succeeded: i64 = status.succeeded,
        failed: i64 = status.failed,
        completed_indexes: &'a str = status.completedIndexes,
        failed_indexes: &'a str = status.failedIndexes,
    }

    pub struct JobSpec<'a> {
        parallelism: i64 = parallelism,
        /// Without it, the first Pod to succeed ends the Job.
        completions: Option<i64> = completions,
        deadline_seconds: Option<i64> = activeDeadlineSeconds,
        backoff_limit: i64 = backoffLimit,
        backoff_limit_per_index: Option<i64> = backoffLimitPerIndex,
        most_failed_indexes: Option<i64> = maxFailedIndexes,
        failure_rules: &'a [Value] = podFailurePolicy.rules,
        success_rules: &'a [Value] = successPolicy.rules,
        is_suspended: bool = suspend,
        managed_by: Option<&'a str> = managedBy,
        ttl_seconds: Option<i64> = ttlSecondsAfterFinished,
        template: Pod<'a> = template,
    }
}

impl<'a> Job<'a> {
    /// The condition of this type, if it is true.
    pub fn holding(self, condition_type: &str) -> Option<Condition<'a>> {
        Condition::of(self.0, condition_type).filter(|condition| condition.is_true())
    }

    pub fn is(self, condition_type: &str) -> bool {
        self.holding(condition_type).is_some()
    }

    /// The condition that says it has ended for good.
    pub fn ending(self) -> Option<Condition<'a>> {
        self.holding("Complete").or_else(|| self.holding("Failed"))
    }

    pub fn is_finished(self) -> bool {
        self.ending().is_some()
    }
}

impl JobSpec<'_> {
    pub fn is_indexed(self) -> bool {
        self.0["completionMode"] == "Indexed"
    }
}
