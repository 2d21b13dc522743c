//! Where a Job stands: its status, with what its Pods add to it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use towtank_model::views::{Job, JobSpec, Phase};
use towtank_model::{Duration, Indexes, Object, Timestamp, Value, time};

use super::back_off::{ended_at, ending_order};
use super::policies::{Action, action_for};
use super::tracking::JobPod;

/// The most Pods that one step releases, which bounds `uncountedTerminatedPods`.
const MOST_RELEASED: usize = 500;

pub struct Survey<'a> {
    pub object: &'a Object,
    pub job: Job<'a>,
    pub spec: JobSpec<'a>,
    pub now: Timestamp,
    pub pods: Vec<&'a JobPod>,
    pub active: Vec<&'a JobPod>,
    pub terminating: Vec<&'a JobPod>,
    /// The tracked Pods that have succeeded or failed, in the order in which they did.
    pub ended: Vec<&'a JobPod>,
    /// The UIDs in `uncountedTerminatedPods`.
    pub listed: FxHashSet<&'a str>,
    pub succeeded: i64,
    pub failed: i64,
    pub succeeded_indexes: Indexes,
    pub failed_indexes: Indexes,
    /// The last failed Pod of each index that awaits a retry. It stays tracked, as it alone knows the index's failures.
    pub awaiting_retry: BTreeMap<i64, &'a JobPod>,
}

impl<'a> Survey<'a> {
    pub fn take(object: &'a Object, pods: impl Iterator<Item = &'a JobPod>, now: Timestamp) -> Survey<'a> {
        let (job, pods): (Job, Vec<_>) = (object.view(), pods.collect());
        let those = |test: &dyn Fn(&JobPod) -> bool| pods.iter().copied().filter(|pod| test(pod)).collect::<Vec<_>>();
        let mut ended = those(&|pod| pod.is_tracked && (pod.phase == Phase::Succeeded || has_failed(job.spec(), pod)));
        ended.sort_by_cached_key(|pod| ending_order(pod.view()));
        let [succeeded, failed] =
            ["succeeded", "failed"].map(|list| job.0["status"]["uncountedTerminatedPods"][list].items());
        let mut survey = Survey {
            object,
            job,
            spec: job.spec(),
            now,
            active: those(&|pod| pod.active.is_some()),
            terminating: those(&JobPod::is_terminating),
            ended,
            listed: succeeded.iter().chain(failed).map(Value::text).collect(),
            succeeded: job.succeeded() + succeeded.len() as i64,
            failed: job.failed() + failed.len() as i64,
            succeeded_indexes: Indexes::default(),
            failed_indexes: Indexes::default(),
            awaiting_retry: BTreeMap::new(),
            pods,
        };
        survey.count_ended();
        if survey.spec.is_indexed() {
            survey.count_indexes();
        }
        survey
    }

    fn count_ended(&mut self) {
        for pod in self.ended.iter().filter(|pod| !self.listed.contains(pod.object.uid())) {
            self.succeeded += i64::from(pod.phase == Phase::Succeeded);
            self.failed += i64::from(pod.phase != Phase::Succeeded && self.counts_as_failure(pod));
        }
    }

    fn count_indexes(&mut self) {
        let stored = |text| Indexes::stored(text, self.spec.completions().unwrap_or(0));
        let ended = self.ended.iter().filter_map(|pod| Some((self.index_of(pod)?, *pod)));
        let (successes, failures): (Vec<_>, Vec<_>) = ended.partition(|(_, pod)| pod.phase == Phase::Succeeded);
        self.succeeded_indexes = stored(self.job.completed_indexes()).with(successes.iter().map(|(index, _)| *index));
        self.succeeded = self.succeeded_indexes.count();
        let Some(limit) = self.spec.backoff_limit_per_index() else { return };
        let is_last_try = |pod: &JobPod| match action_for(self.spec, pod.view()) {
            Action::FailIndex => true,
            action => action != Action::Ignore && pod.earlier_failures()[0] >= limit,
        };
        let failures = failures.into_iter().filter(|(index, _)| !self.succeeded_indexes.contains(*index));
        let (last_tries, mut others): (Vec<_>, Vec<_>) = failures.partition(|(_, pod)| is_last_try(pod));
        self.failed_indexes = stored(self.job.failed_indexes()).with(last_tries.iter().map(|(index, _)| *index));
        let settled = self.failed_indexes.with(self.active.iter().filter_map(|pod| pod.index));
        others.retain(|(index, _)| !settled.contains(*index));
        others.sort_by_cached_key(|(_, pod)| (pod.earlier_failures().iter().sum::<i64>(), ended_at(pod.view())));
        self.awaiting_retry.extend(others);
    }

    /// `None` unless the Pod has an index that the Job has too.
    pub fn index_of(&self, pod: &JobPod) -> Option<i64> {
        pod.index.filter(|index| Some(*index) < self.spec.completions())
    }

    /// For a Pod that did not succeed.
    pub fn counts_as_failure(&self, pod: &JobPod) -> bool {
        (!self.spec.is_indexed() || self.index_of(pod).is_some()) && action_for(self.spec, pod.view()) != Action::Ignore
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        let seconds = self.spec.deadline_seconds().filter(|_| !self.spec.is_suspended())?;
        Some(time::after(self.job.started_at().unwrap_or(self.now), Duration::from_secs(seconds)))
    }

    /// The Pods whose finalizers can go.
    pub fn releasable(&self, has_verdict: bool) -> Vec<&'a JobPod> {
        if has_verdict || self.job.meta().is_deleting() {
            return self.pods.iter().copied().filter(|pod| pod.is_tracked).take(MOST_RELEASED).collect();
        }
        let is_kept = |pod: &JobPod| {
            pod.index.and_then(|index| self.awaiting_retry.get(&index)).is_some_and(|kept| std::ptr::eq(*kept, pod))
        };
        self.ended.iter().copied().filter(|pod| !is_kept(pod)).take(MOST_RELEASED).collect()
    }
}

/// Otherwise a Pod counts as failed, and is replaced, as soon as its deletion begins.
pub fn waits_for_termination(spec: JobSpec) -> bool {
    spec.0["podReplacementPolicy"] == "Failed" || !spec.0["podFailurePolicy"].is_null()
}

pub fn has_failed(spec: JobSpec, pod: &JobPod) -> bool {
    pod.phase == Phase::Failed || pod.is_terminating() && !waits_for_termination(spec)
}
