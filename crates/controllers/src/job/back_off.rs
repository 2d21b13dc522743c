//! How long a Job waits before it replaces a failed Pod.

use towtank_model::views::{Condition, Phase, Pod};
use towtank_model::{Duration, Timestamp, time};

const FIRST_SECONDS: i64 = 10;
const MOST_SECONDS: i64 = 600;

/// The failures since the last success.
#[derive(Clone, Copy, Default)]
pub struct BackOff {
    pub failures: i64,
    pub failed_at: Timestamp,
}

impl BackOff {
    /// Pods must come in the order of [`ending_order`].
    pub fn add(&mut self, pod: Pod) {
        if pod.phase() == Phase::Succeeded {
            *self = BackOff::default();
        } else if pod.phase() == Phase::Failed || pod.meta().is_deleting() {
            *self = BackOff { failures: self.failures + 1, failed_at: ended_at(pod) };
        }
    }

    /// `None` if it is over.
    pub fn end(self, now: Timestamp) -> Option<Timestamp> {
        let seconds = (FIRST_SECONDS << (self.failures - 1).clamp(0, 16)).min(MOST_SECONDS);
        Some(time::after(self.failed_at, Duration::from_secs(seconds))).filter(|end| self.failures > 0 && *end > now)
    }
}

/// A success wipes out a failure of the same second.
pub fn ending_order(pod: Pod) -> (Timestamp, bool) {
    (ended_at(pod), pod.phase() == Phase::Succeeded)
}

pub fn ended_at(pod: Pod) -> Timestamp {
    let meta = pod.meta();
    let exits = pod.container_statuses().chain(pod.sidecar_statuses());
    let exits: Option<Vec<_>> =
        exits.map(|status| time::parse(status.state()["terminated"]["finishedAt"].text())).collect();
    let grace = Duration::from_secs(meta.deletion_grace_seconds().unwrap_or(0).saturating_neg());
    exits
        .and_then(|exits| exits.into_iter().max())
        .or_else(|| Condition::of(pod.0, "Ready").filter(|ready| ready.status() == "False")?.changed_at())
        .or_else(|| Some(time::after(meta.deleted_at()?, grace)))
        .unwrap_or_else(|| meta.created_at())
}
