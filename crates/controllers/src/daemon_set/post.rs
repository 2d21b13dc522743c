//! One DaemonSet's Pods on one Node: how they count, and what must be done about them apart from an update.

use towtank_model::{Duration, Object, Str, Timestamp, time};

use super::placement::Fit;
use super::view::{Daemon, DaemonSet};
use crate::Event;
use crate::workload::{available_at, ready_since};

const FIRST_BACK_OFF: Duration = Duration::from_secs(1);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(15);

/// What a Node's Pods are held against.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub set: &'a Object,
    pub hash: &'a str,
    pub now: Timestamp,
}

impl Goal<'_> {
    pub fn view(&self) -> DaemonSet<'_> {
        self.set.view()
    }

    fn available_at(&self, daemon: &Daemon) -> Option<Timestamp> {
        ready_since(daemon.pod()).map(|since| available_at(since, self.view().min_ready_seconds()))
    }

    fn is_available(&self, daemon: &Daemon) -> bool {
        self.available_at(daemon).is_some_and(|time| time <= self.now)
    }

    fn is_updated(&self, daemon: &Daemon) -> bool {
        daemon.is_updated(self.view(), self.hash)
    }
}

/// Something true of a Node, by which the status and the rolling update count it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Desired,
    Scheduled,
    Misscheduled,
    Ready,
    Available,
    Updated,
    /// It has no Pod but those being deleted, or only an updated one that is not available yet.
    Starting,
    /// It has more than one Pod.
    Doubled,
    /// It has one Pod, of an earlier template.
    Old {
        is_available: bool,
        is_wanted: bool,
    },
    /// Its old Pod, or else its new one, is available. Unlike `Available`, this holds for unwanted Nodes too.
    Serving,
}

#[derive(Default)]
pub struct Post {
    pub fit: Fit,
    /// In order of seniority.
    pub daemons: Vec<Daemon>,
    pub marks: Vec<Mark>,
    back_off: Option<BackOff>,
}

/// Dates from the last deletion of a failed Pod.
struct BackOff {
    pod: Str,
    since: Timestamp,
    delay: Duration,
}

#[derive(Default)]
pub struct Chores {
    pub create_on: Vec<Str>,
    pub delete: Vec<Object>,
    pub events: Vec<Event>,
}

impl Chores {
    pub fn len(&self) -> usize {
        self.create_on.len() + self.delete.len()
    }
}

impl Post {
    pub fn living(&self) -> impl Iterator<Item = &Daemon> {
        self.daemons.iter().filter(|daemon| !daemon.is_deleting())
    }

    pub fn assess(&self, goal: Goal) -> Vec<Mark> {
        let (is_wanted, senior) = (self.fit == Fit::Wanted, self.daemons.first());
        let counted = senior.filter(|_| is_wanted);
        let (new, old): (Vec<_>, Vec<_>) = self.living().partition(|daemon| goal.is_updated(daemon));
        let is_serving = old.first().or(new.first()).is_some_and(|daemon| goal.is_available(daemon));
        let marks = [
            (Mark::Desired, is_wanted),
            (Mark::Scheduled, counted.is_some()),
            (Mark::Misscheduled, senior.is_some() && matches!(self.fit, Fit::Tolerated | Fit::Barred)),
            (Mark::Ready, counted.is_some_and(|daemon| daemon.pod().is_ready())),
            (Mark::Available, counted.is_some_and(|daemon| goal.is_available(daemon))),
            (Mark::Updated, counted.is_some_and(|daemon| goal.is_updated(daemon))),
            (Mark::Starting, (is_wanted || senior.is_some()) && old.is_empty() && new.len() < 2 && !is_serving),
            (Mark::Doubled, old.len() + new.len() > 1),
            (Mark::Old { is_available: is_serving, is_wanted }, old.len() == 1 && new.is_empty()),
            (Mark::Serving, is_serving),
        ];
        marks.into_iter().filter_map(|(mark, holds)| holds.then_some(mark)).collect()
    }

    /// When a Pod becomes available, or a failed one may go.
    pub fn next_change(&self, goal: Goal) -> Option<Timestamp> {
        let times = self.daemons.iter().filter_map(|daemon| goal.available_at(daemon));
        times.chain(self.held_until()).filter(|time| *time > goal.now && *time != Timestamp::MAX).min()
    }

    /// When the back-off ends, if a failed Pod is waiting for that.
    pub fn held_until(&self) -> Option<Timestamp> {
        let is_holding = |back_off: &&BackOff| self.living().any(|one| one.has_failed() && one.0.uid() != back_off.pod);
        self.back_off.as_ref().filter(is_holding).map(|back_off| time::after(back_off.since, back_off.delay))
    }

    pub fn tend(&mut self, node: &Str, goal: Goal, chores: &mut Chores) {
        if matches!(self.fit, Fit::Barred | Fit::Absent) {
            // A Pod that is bound to a vanished Node is the Pod garbage collector's.
            let unwanted = self.living().filter(|one| self.fit == Fit::Barred || one.pod().node_name().is_empty());
            return chores.delete.extend(unwanted.map(|daemon| daemon.0.clone()));
        }
        self.clear_ended(node, goal, chores);
        let running: Vec<_> = self.living().filter(|daemon| !daemon.pod().is_terminal()).collect();
        let may_overlap = goal.view().allows_surge();
        let is_free = self.daemons.is_empty() || may_overlap && self.living().next().is_none();
        if self.fit == Fit::Wanted && is_free {
            chores.create_on.push(node.clone());
        }
        let surplus = if may_overlap { replaced(running, goal) } else { running.into_iter().skip(1).collect() };
        chores.delete.extend(surplus.into_iter().map(|daemon| daemon.0.clone()));
    }

    fn clear_ended(&mut self, node: &str, goal: Goal, chores: &mut Chores) {
        let ended: Vec<_> = self.living().filter(|daemon| daemon.pod().is_terminal()).cloned().collect();
        for daemon in ended {
            let found = format!("daemon pod {}/{} on node {node}, will try to", daemon.0.namespace(), daemon.0.name());
            if !daemon.has_failed() {
                let message = format!("Found succeeded {found} delete it");
                chores.events.push(Event::normal(goal.set, "SucceededDaemonPod", message));
            } else if self.back_off.as_ref().is_none_or(|back_off| back_off.pod != daemon.0.uid()) {
                if self.held_until().is_some_and(|time| time > goal.now) {
                    continue;
                }
                self.back_off_after(&daemon, goal.now);
                chores.events.push(Event::warning(
                    goal.set,
                    "FailedDaemonPod",
                    format!("Found failed {found} kill it"),
                ));
            }
            chores.delete.push(daemon.0);
        }
    }

    fn back_off_after(&mut self, failed: &Daemon, now: Timestamp) {
        let recent = self.back_off.take().filter(|last| now.duration_since(last.since) <= LONGEST_BACK_OFF * 2);
        let delay = recent.map_or(FIRST_BACK_OFF, |last| (last.delay * 2).min(LONGEST_BACK_OFF));
        self.back_off = Some(BackOff { pod: failed.0.meta().0["uid"].to_str(), since: now, delay });
    }
}

/// With surge a Node keeps one new Pod and one old, and the old only while it is of use.
fn replaced<'a>(running: Vec<&'a Daemon>, goal: Goal) -> Vec<&'a Daemon> {
    let (new, old): (Vec<_>, Vec<_>) = running.into_iter().partition(|daemon| goal.is_updated(daemon));
    let is_relieved =
        old.first().zip(new.first()).is_some_and(|(old, new)| !old.pod().is_ready() || goal.is_available(new));
    new.into_iter().skip(1).chain(old.into_iter().skip(usize::from(!is_relieved))).collect()
}
