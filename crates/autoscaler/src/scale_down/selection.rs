//! Which unneeded Nodes go in this scan, and which are marked as candidates.

use towtank_model::{Duration, Str, Timestamp, time};

use super::Standing;
use crate::limits::Limits;
use crate::outbox::Report;
use crate::picture::Member;
use crate::scan::Scan;
use crate::{Cause, CoolDown, Flags, Happening, taints};

/// A cause, and when it ends.
type Hold = (Cause, Option<Timestamp>);

impl Member {
    /// How long it must have been unneeded. `flags` are its group's.
    pub fn timer(&self, flags: &Flags) -> (Cause, Duration) {
        match self.node.is_ready {
            true => (Cause::NotUnneededLongEnough, flags.unneeded_time),
            false => (Cause::NotUnreadyLongEnough, flags.unready_time),
        }
    }
}

impl Scan<'_> {
    /// Starts what deletions it may, and tells every other unneeded Node what holds it.
    pub fn start_deletions(&mut self, new_pods_until: Option<Timestamp>) {
        // Empty Nodes first, risky drains last, and within each the longest unneeded.
        let unneeded = self.members.iter().filter_map(|(name, member)| match member.standing {
            Standing::Unneeded { since, is_empty, is_risky } => Some((!is_empty, is_risky, since, name.clone())),
            _ => None,
        });
        let mut unneeded: Vec<_> = unneeded.collect();
        if unneeded.is_empty() {
            return;
        }
        unneeded.sort();
        let pause = self.cool_downs.global(self.clock).map(|(after, until)| (Cause::CoolDown(after), Some(until)));
        let pause = pause.or(new_pods_until.map(|until| (Cause::NewPodsPending, Some(until))));
        let mut limits = Limits::new(self.flags);
        if limits.has_minimum() {
            let staying = self.members.iter().filter(|(name, _)| !self.deletions.contains(name));
            staying.for_each(|(_, member)| limits.count(member.node.object.view(), 1));
        }
        for (is_drain, _, since, name) in unneeded {
            let Some(group) = self.members[&name].node.group else { continue };
            let hold = self.hold(&self.members[&name], group, since, is_drain, pause, &limits);
            if hold.is_none() {
                limits.count(self.members[&name].node.object.view(), -1);
                self.start_deletion(&name, group, is_drain);
            }
            if let Some(Member { verdict, .. }) = self.members.get_mut(&name) {
                (verdict.cause, verdict.until) = hold.unwrap_or((Cause::CurrentlyBeingDeleted, None));
            }
        }
    }

    fn hold(
        &self,
        member: &Member,
        place: usize,
        since: Timestamp,
        is_drain: bool,
        pause: Option<Hold>,
        limits: &Limits,
    ) -> Option<Hold> {
        let group = &self.groups[place];
        let (timer, wait) = member.timer(&group.flags);
        let drains = self.deletions.draining().count();
        if !self.clock.has_outlasted(since, wait) {
            Some((timer, Some(time::after(since, wait))))
        } else if pause.is_some() {
            pause
        } else if group.pool.target() <= group.spec.min + self.deletions.count_in(place) {
            Some((Cause::NodeGroupMinSizeReached, None))
        } else if !limits.can_spare(member.node.object.view()) {
            Some((Cause::MinimalResourceLimitExceeded, None))
        } else if self.deletions.count() >= self.flags.max_deletions || is_drain && drains >= self.flags.max_drains {
            Some((Cause::ParallelismReached, None))
        } else {
            None
        }
    }

    fn start_deletion(&mut self, name: &Str, group: usize, is_drain: bool) {
        let (member, now) = (&self.members[name], self.clock.now);
        let moving = member.tenants.iter().filter(|pod| pod.must_move(self.clock));
        let moving: Vec<&str> = moving.map(|pod| pod.object.name().as_str()).collect();
        let report = if is_drain {
            let (share, pods) =
                (member.verdict.utilisation.as_ref().map_or(0.0, |found| found.share), moving.join(","));
            let message = format!("Scale-down: removing node {name}, utilization: {share}, pods to reschedule: {pods}");
            Report::normal("ScaleDown", message)
        } else {
            Report::normal("ScaleDownEmpty", format!("Scale-down: removing empty node {name:?}"))
        };
        let marked = Report::normal("ScaleDown", "marked the node as toBeDeleted/unschedulable");
        self.outbox.report(marked.about(&member.node.object), now);
        self.outbox.report(report, now);
        self.outbox.taint(name, taints::HARD, true);
        let begun = Happening::DeletionBegun { node: name.clone(), pods: moving.len() };
        self.outbox.note(self.groups[group].name(), begun, now);
        self.deletions.begin(&member.node.object, group, is_drain, time::after(now, self.flags.delay_after_taint));
        self.cool_downs.begin_globally(CoolDown::Delete, now, self.outbox);
        self.found.has_scaled = true;
    }

    /// Removals come first, as a stale taint keeps Pods from a Node that is needed.
    pub fn update_soft_taints(&mut self) {
        let changes = [false, true].into_iter().flat_map(|is_wanted| {
            let members = self.members.iter().filter(move |(_, Member { node, standing, .. })| {
                standing.is_unneeded() == is_wanted
                    && node.has_soft_taint != is_wanted
                    && node.group.is_some()
                    && !node.has_hard_taint
            });
            members.map(move |(name, _)| (name, is_wanted))
        });
        let changes = changes.filter(|(name, _)| !self.deletions.contains(name));
        for (name, is_wanted) in changes.take(self.flags.max_soft_taints) {
            self.outbox.taint(name, taints::SOFT, is_wanted);
        }
    }
}
