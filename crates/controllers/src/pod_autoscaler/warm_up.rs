//! When the cpu of a Pod that has just started begins to count.

use towtank_model::views::Pod;
use towtank_model::{Duration, Timestamp, time};

/// For this long after a Pod's start, its cpu counts only if it was ready during the whole sample.
const CPU_INITIALIZATION: Duration = Duration::from_mins(5);
const INITIAL_READINESS: Duration = Duration::from_secs(30);
/// metrics-server's, as its manifests set it.
const SAMPLE_WINDOW: Duration = Duration::from_secs(15);

pub(super) fn is_warming_up(pod: Pod, now: Timestamp) -> bool {
    let (Some(started), Some(changed)) = (pod.started_at(), pod.readiness_changed_at()) else { return true };
    if now < time::after(started, CPU_INITIALIZATION) {
        !pod.is_ready() || now < time::after(changed, SAMPLE_WINDOW)
    } else {
        !pod.is_ready() && changed < time::after(started, INITIAL_READINESS)
    }
}

/// Whether time alone can still change how the Pod is counted.
pub fn is_settling(pod: Pod, now: Timestamp) -> bool {
    let is_young = pod.started_at().is_some_and(|started| now < time::after(started, CPU_INITIALIZATION));
    is_young && is_warming_up(pod, now)
}
