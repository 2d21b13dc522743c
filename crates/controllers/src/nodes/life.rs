//! Where a Pod is in its life, from the stored object and the time alone.

use towtank_model::views::{Phase, Pod, Read};
use towtank_model::{Duration, Str, Timestamp, time};

use super::containers::{Process, State, is_simulated, processes};
use super::script::{ANNOTATIONS, Script};

pub enum Life {
    /// Its status was imported or written by a client, and stays as it is.
    Foreign,
    /// An annotation is wrong, for this reason. Nothing starts or ends until it is put right.
    Misconfigured(String),
    Starting {
        until: Timestamp,
    },
    Blocked(Obstacle),
    Running(Script),
    /// It is being deleted, and its containers take their time.
    Draining {
        script: Script,
        until: Timestamp,
    },
    Stopping(Cause),
    /// Its containers have ended, and its deletion waits for the kubelet to say so.
    Leaving,
    Ended,
}

/// What keeps a Pod from getting its sandbox.
pub enum Obstacle {
    Claim(Str),
    HostIds(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Deletion,
    GraceIsOver,
    Deadline,
}

impl Life {
    pub fn of(pod: Pod, now: Timestamp) -> Life {
        let meta = pod.meta();
        match (pod.is_terminal(), meta.is_deleting()) {
            (true, true) if meta.deletion_grace_seconds() != Some(0) => return Life::Leaving,
            (true, _) => return Life::Ended,
            (false, true) => return Life::of_deleted(pod, now),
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

    fn of_deleted(pod: Pod, now: Timestamp) -> Life {
        let script = Script::of(pod).unwrap_or_default();
        let hook = pod.spec().containers().map(|it| i64::read(&it.0["lifecycle"]["preStop"]["sleep"]["seconds"])).max();
        let needed = script.stop_after.saturating_add(Duration::from_secs(hook.unwrap_or_default()));
        let is_running = pod.container_statuses().any(|status| matches!(State::of(status), State::Running { .. }));
        if !needed.is_positive() || !is_running {
            return Life::Stopping(Cause::Deletion);
        }
        let grace = Duration::from_secs(pod.meta().deletion_grace_seconds().unwrap_or_default().max(0));
        let unused = grace.saturating_sub(needed).max(Duration::ZERO);
        match pod.meta().deleted_at().and_then(|end| end.checked_sub(unused).ok()) {
            Some(until) if now < until => Life::Draining { script, until },
            _ => Life::Stopping(if needed > grace { Cause::GraceIsOver } else { Cause::Deletion }),
        }
    }
}

/// Whether it is Pending, with nothing said of its containers.
pub fn is_fresh(pod: Pod) -> bool {
    pod.phase() == Phase::Pending && pod.container_statuses().len() + pod.init_container_statuses().len() == 0
}

pub fn deadline(pod: Pod) -> Option<Timestamp> {
    let seconds = Option::read(&pod.0["spec"]["activeDeadlineSeconds"])?;
    Some(time::after(pod.started_at()?, Duration::from_secs(seconds)))
}

/// Someone else's status is taken over once the Pod is given a script or a new image.
fn is_foreign(pod: Pod, now: Timestamp) -> bool {
    let statuses = || pod.container_statuses().chain(pod.init_container_statuses());
    let is_scripted = || ANNOTATIONS.iter().any(|key| pod.meta().annotations().contains(key));
    let is_updated = || processes(pod, now).iter().any(Process::has_new_image);
    !(is_fresh(pod) || statuses().any(is_simulated) || is_scripted() || is_updated())
}
