//! A Deployment, and the numbers that follow from its spec.

use towtank_model::views::Meta;
use towtank_model::{Duration, Value, view};

use crate::workload::{Rounding, count_or_percent};

view! {
    pub struct Deployment<'a> {
        meta: Meta<'a> = metadata,
        replicas: i64 = spec.replicas,
        selector: &'a Value = spec.selector,
        template: &'a Value = spec.template,
        is_paused: bool = spec.paused,
        min_ready_seconds: i64 = spec.minReadySeconds,
        strategy: &'a Value = spec.strategy,
        status: Status<'a> = status,
    }

    pub struct Status<'a> {
        observed_generation: i64 = observedGeneration,
        active: i64 = replicas,
        updated: i64 = updatedReplicas,
        ready: i64 = readyReplicas,
        available: i64 = availableReplicas,
        collisions: i64 = collisionCount,
    }
}

impl Deployment<'_> {
    pub fn recreates(self) -> bool {
        self.strategy()["type"] == "Recreate"
    }

    /// How many Pods its ReplicaSets may ask for together.
    pub fn most_replicas(self) -> i64 {
        self.replicas() + self.allowance("maxSurge", Rounding::Up)
    }

    pub fn fewest_available(self) -> i64 {
        // A rolling update must have some room, even if both percentages round to nothing.
        let least = i64::from(!self.recreates() && self.most_replicas() == self.replicas());
        (self.replicas() - self.allowance("maxUnavailable", Rounding::Down).max(least)).max(0)
    }

    fn allowance(self, field: &str, rounding: Rounding) -> i64 {
        count_or_percent(&self.strategy()["rollingUpdate"][field], self.replicas(), rounding)
    }

    pub fn progress_deadline(self) -> Option<Duration> {
        self.limit("progressDeadlineSeconds").map(Duration::from_secs)
    }

    pub fn history_limit(self) -> Option<usize> {
        self.limit("revisionHistoryLimit")?.try_into().ok()
    }

    /// The largest 32-bit number means no limit.
    fn limit(self, field: &str) -> Option<i64> {
        self.0["spec"][field].as_int().filter(|limit| *limit != i64::from(i32::MAX))
    }

    pub fn is_complete(self) -> bool {
        let status = self.status();
        [status.updated(), status.active(), status.available()] == [self.replicas(); 3]
            && status.observed_generation() >= self.meta().generation()
    }
}

impl Status<'_> {
    pub fn is_ahead_of(self, earlier: Status) -> bool {
        self.updated() > earlier.updated()
            || self.active() - self.updated() < earlier.active() - earlier.updated()
            || self.ready() > earlier.ready()
            || self.available() > earlier.available()
    }
}
