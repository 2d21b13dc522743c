//! Where a Pod is in its life, from the stored object and the time alone.

use towtank_model::views::{Phase, Pod, Read};
use towtank_model::{Duration, Timestamp, time};

use super::containers::{Process, is_simulated, processes};
use super::script::{ANNOTATIONS, Script};

pub enum Life {
    /// Its status was imported or written by a client, and stays as it is.
    Foreign,
    /// An annotation is wrong, for this reason. Nothing starts or ends until it is put right.
    Misconfigured(String),
    Starting {
        until: Timestamp,
    },
    Running(Script),
    Stopping(Cause),
    /// Its containers have ended, and its deletion waits for the kubelet to say so.
    Leaving,
    Ended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Deletion,
    Deadline,
}

impl Life {
    pub fn of(pod: Pod, now: Timestamp) -> Life {
        let meta = pod.meta();
        match (pod.is_terminal(), meta.is_deleting()) {
            (true, true) if meta.deletion_grace_seconds() != Some(0) => return Life::Leaving,
            (true, _) => return Life::Ended,
            (false, true) => return Life::Stopping(Cause::Deletion),
            (false, false) if is_foreign(pod, now) => return Life::Foreign,
            (false, false) => {}
        }
        match Script::of(pod) {
            _ if deadline(pod).is_some_and(|deadline| deadline <= now) => Life::Stopping(Cause::Deadline),
            Err(complaint) => Life::Misconfigured(complaint),
            Ok(script) => match time::after(pod.started_at().unwrap_or(now), script.start_after) {
                until if until > now && pod.phase() == Phase::Pending => Life::Starting { until },
                _ => Life::Running(script),
            },
        }
    }
}

pub fn deadline(pod: Pod) -> Option<Timestamp> {
    let seconds = Option::read(&pod.0["spec"]["activeDeadlineSeconds"])?;
    Some(time::after(pod.started_at()?, Duration::from_secs(seconds)))
}

/// Someone else's status is taken over once the Pod is given a script or a new image.
fn is_foreign(pod: Pod, now: Timestamp) -> bool {
    let statuses = || pod.container_statuses().chain(pod.init_container_statuses());
    let is_fresh = pod.phase() == Phase::Pending && statuses().next().is_none();
    let is_scripted = || ANNOTATIONS.iter().any(|key| pod.meta().annotations().contains(key));
    let is_updated = || processes(pod, now).iter().any(Process::has_new_image);
    !(is_fresh || statuses().any(is_simulated) || is_scripted() || is_updated())
}
