//! The stages of a deletion that empty its Node: a last look at the Pods, their eviction, and the wait for them to stop.

use towtank_model::{Duration, Object, Timestamp, time};

use super::blockers::Blockers;
use super::deletion::{Ending, POLL, Stage, Surroundings, names};
use crate::clock::Clock;
use crate::outbox::{Action, Report};
use crate::picture::{Member, Role, Tenant};

const EVICTION_RETRY: Duration = Duration::from_secs(10);
const GRACE_HEADROOM_SECONDS: i64 = 30;

/// Looks at the Node's Pods once more, as they may have changed since the scan.
pub(super) fn recheck(member: &Member, is_drain: bool, now: Timestamp, around: &mut Surroundings) -> Stage {
    let (flags, clock) = (around.flags, Clock::at(now));
    if !is_drain && member.tenants.iter().any(|pod| pod.must_move(&clock)) {
        return Stage::Ended(Ending::Abandoned("new pods scheduled".into()));
    }
    if is_drain && let Err(obstacle) = Blockers::new(flags, around.cluster, &clock).pods_to_move(member.tenants.iter())
    {
        return Stage::Ended(Ending::Abandoned(format!(
            "{} is {}",
            names([&obstacle.pod].into_iter()),
            obstacle.cause
        )));
    }
    let evicts_daemons = if is_drain { flags.evicts_daemons_when_occupied } else { flags.evicts_daemons_when_empty };
    let is_evicted =
        |pod: &&Tenant| match (pod.role, pod.annotation("cluster-autoscaler.kubernetes.io/enable-ds-eviction")) {
            (Role::Ordinary, _) => is_drain,
            (Role::Mirror, _) => false,
            (Role::Daemon, wish) => wish.map_or(evicts_daemons, |wish| wish == "true"),
        };
    let left: Vec<Tenant> = member.tenants.iter().filter(is_evicted).cloned().collect();
    for pod in &left {
        around.outbox.report(Report::normal("ScaleDown", "deleting pod for node scale down").about(&pod.object), now);
    }
    let awaited = left.iter().filter(|pod| pod.role == Role::Ordinary).map(|pod| pod.object.clone()).collect();
    request_evictions(&left, around);
    Stage::Evicting { left, awaited, has_just_tried: true, deadline: time::after(now, flags.eviction_time) }
}

fn request_evictions(pods: &[Tenant], around: &mut Surroundings) {
    let longest = Some(around.flags.max_grace_seconds).filter(|seconds| *seconds > 0).unwrap_or(i64::MAX);
    let evict =
        |pod: &Tenant| Action::Evict { pod: pod.object.clone(), grace_seconds: pod.grace_seconds().min(longest) };
    around.outbox.actions.extend(pods.iter().map(evict));
}

pub(super) fn evict(
    left: Vec<Tenant>,
    awaited: Vec<Object>,
    has_just_tried: bool,
    deadline: Timestamp,
    now: Timestamp,
    around: &mut Surroundings,
) -> (Stage, Timestamp) {
    if !left.is_empty() && (has_just_tried || now < deadline) {
        let due = if has_just_tried { time::after(now, EVICTION_RETRY) } else { now };
        request_evictions(if has_just_tried { &[] } else { &left }, around);
        return (Stage::Evicting { left, awaited, has_just_tried: !has_just_tried, deadline }, due);
    }
    // A DaemonSet's Pod that stays is no failure.
    let stuck: Vec<&Object> = left.iter().filter(|pod| pod.role == Role::Ordinary).map(|pod| &pod.object).collect();
    for pod in &stuck {
        around.outbox.report(Report::warning("ScaleDownFailed", "failed to delete pod for ScaleDown").about(pod), now);
    }
    if !stuck.is_empty() {
        let reason = format!("failed to evict {} within allowed timeout", names(stuck.into_iter()));
        return (Stage::Ended(Ending::Abandoned(reason)), now);
    }
    // No real Pod is gone by the look that follows its eviction at once.
    let due = if awaited.is_empty() { now } else { time::after(now, POLL) };
    let patience = Duration::from_secs(around.flags.max_grace_seconds + GRACE_HEADROOM_SECONDS);
    (Stage::Emptying { awaited, deadline: time::after(now, patience) }, due)
}

pub(super) fn await_exit(
    mut awaited: Vec<Object>,
    deadline: Timestamp,
    now: Timestamp,
    around: &Surroundings,
) -> (Stage, Timestamp) {
    awaited.retain(|pod| around.cluster.with_uid(pod.uid()).is_some());
    if now >= deadline && !awaited.is_empty() {
        (Stage::Ended(Ending::Abandoned("pods remaining after timeout".into())), now)
    } else if awaited.is_empty() {
        (Stage::Delayed { deadline: time::after(now, around.flags.deletion_delay_timeout) }, now)
    } else {
        (Stage::Emptying { awaited, deadline }, time::after(now, POLL))
    }
}
