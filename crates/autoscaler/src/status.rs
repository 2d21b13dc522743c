//! The status ConfigMap. It is written only when something other than a probe time changes.

use towtank_model::codec::yaml;
use towtank_model::{Timestamp, Value, value};

use crate::clock::Clock;
use crate::group::{Failure, Group, Readiness};
use crate::outbox::Action;
use crate::picture::Member;
use crate::scan::Findings;

/// The state of the cluster, or of one group.
#[derive(Clone, Copy, PartialEq)]
struct Row {
    /// Of health, scale-up and scale-down.
    statuses: [&'static str; 3],
    readiness: Readiness,
    target: usize,
    back_off: Option<Failure>,
    candidates: usize,
}

impl Row {
    fn new(is_healthy: bool, scale_up: &'static str, readiness: Readiness, candidates: usize) -> Row {
        let health = if is_healthy { "Healthy" } else { "Unhealthy" };
        let scale_down = if candidates > 0 { "CandidatesPresent" } else { "NoCandidates" };
        Row { statuses: [health, scale_up, scale_down], readiness, target: 0, back_off: None, candidates }
    }

    fn of(group: &Group, candidates: usize, clock: &Clock) -> Row {
        let (scale_up, back_off) = match group.back_off(clock) {
            _ if group.is_scaling_up() => ("InProgress", None),
            _ if !group.is_healthy() => ("Unhealthy", None),
            Some(back_off) => ("Backoff", Some(back_off.failure)),
            None => ("NoActivity", None),
        };
        Row {
            target: group.pool.target(),
            back_off,
            ..Row::new(group.is_healthy(), scale_up, group.readiness, candidates)
        }
    }

    fn tree(&self, group: Option<&Group>, transitions: &[Value; 3], now: &Value) -> Value {
        let [mut health, mut scale_up, mut scale_down] = [0, 1, 2].map(|place| {
            value!({"status": self.statuses[place], "lastProbeTime": now, "lastTransitionTime": &transitions[place]})
        });
        let Readiness { ready, not_started, unready, unregistered, long_unregistered } = self.readiness;
        let mut registered = value!({"total": self.readiness.registered(), "ready": ready, "notStarted": not_started});
        registered.set("unready", (unready > 0).then(|| value!({"total": unready, "resourceUnready": 0})));
        let counts =
            value!({"registered": registered, "unregistered": unregistered, "longUnregistered": long_unregistered});
        health.set("nodeCounts", counts);
        let back_off =
            self.back_off.map(|failure| value!({"errorCode": failure.code(), "errorMessage": failure.message()}));
        scale_up.set("backoffInfo", back_off);
        scale_down.set("candidates", Some(self.candidates).filter(|count| *count > 0));
        health.set("cloudProviderTarget", group.map(|_| self.target));
        health.set("minSize", group.map(|group| group.spec.min));
        health.set("maxSize", group.map(|group| group.spec.max));
        let mut tree = value!({"health": health, "scaleUp": scale_up, "scaleDown": scale_down});
        tree.set("name", group.map(Group::name));
        tree
    }
}

/// As Go prints a time.
pub fn go_time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S +0000 UTC").to_string()
}

/// What was last written: the cluster's row and then the groups', and when each of their statuses last changed.
#[derive(Default)]
pub struct Status {
    rows: Vec<Row>,
    transitions: Vec<[Value; 3]>,
}

impl Status {
    pub fn update<'a>(
        &mut self,
        groups: &[Group],
        members: impl Iterator<Item = &'a Member>,
        found: &Findings,
        clock: &Clock,
    ) -> Option<Action> {
        let mut candidates = vec![0; groups.len()];
        let unneeded = members.filter(|member| member.standing.is_unneeded());
        unneeded.filter_map(|member| member.node.group).for_each(|group| candidates[group] += 1);
        let scale_up = if groups.iter().any(Group::is_scaling_up) { "InProgress" } else { "NoActivity" };
        let mut rows = vec![Row::new(!found.is_halted, scale_up, found.readiness, candidates.iter().sum())];
        rows.extend(groups.iter().zip(candidates).map(|(group, candidates)| Row::of(group, candidates, clock)));
        if rows == self.rows {
            return None;
        }
        let now = Value::from(clock.now);
        self.transitions.resize(rows.len(), [now.clone(), now.clone(), now.clone()]);
        for ((row, earlier), transitions) in rows.iter().zip(&self.rows).zip(&mut self.transitions) {
            let changed = (0..3).filter(|place| row.statuses[*place] != earlier.statuses[*place]);
            changed.for_each(|place| transitions[place] = now.clone());
        }
        self.rows = rows;
        let tree = |place: usize, group| self.rows[place].tree(group, &self.transitions[place], &now);
        let groups: Value = groups.iter().zip(1..).map(|(group, place)| tree(place, Some(group))).collect();
        let status = value!({
            "time": go_time(clock.now), "autoscalerStatus": "Running", "clusterWide": tree(0, None), "nodeGroups": groups,
        });
        Some(Action::Publish { status: yaml::to_text(&status), time: clock.now })
    }
}
