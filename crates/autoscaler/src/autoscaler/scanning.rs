//! Runs a scan, and works out when the next one is needed.

use towtank_model::Timestamp;
use towtank_store::Mirror;

use super::Autoscaler;
use crate::account::Spell;
use crate::clock::Clock;
use crate::scan::{Findings, Scan};
use crate::trial::Trial;
use crate::{Cause, taints};

pub struct Scans {
    /// `None` until something changes.
    pub due: Option<Timestamp>,
    pub count: u64,
    /// The first that has not been run or skipped.
    earliest: Timestamp,
    is_calm: bool,
    skips_none: bool,
}

impl Scans {
    pub fn new(start: Timestamp, skips_none: bool) -> Scans {
        Scans { due: Some(start), count: 0, earliest: start, is_calm: false, skips_none }
    }
}

impl Autoscaler {
    /// Something has changed that a scan reads.
    pub(super) fn stir(&mut self, now: Timestamp) {
        if std::mem::take(&mut self.scans.is_calm) {
            let next = self.grid.at_or_after(now).max(self.scans.earliest);
            self.scans.due = Some(self.scans.due.map_or(next, |due| due.min(next)));
        }
    }

    pub(super) fn scan(&mut self, cluster: &Mirror, now: Timestamp) {
        // On the wall clock it is always a little late, which must not tip a comparison.
        let clock = Clock::at(self.grid.at_or_before(now));
        self.picture.refresh(cluster, &self.flags);
        if self.scans.count == 0 && !self.is_silent {
            self.clear_stale_taints();
        }
        let scan = Scan {
            flags: &self.flags,
            cluster,
            clock: &clock,
            grid: self.grid,
            seed: self.seed,
            is_calm: self.scans.is_calm,
            groups: &mut self.groups,
            members: &mut self.picture.members,
            deletions: &mut self.deletions,
            cool_downs: &mut self.cool_downs,
            outbox: &mut self.outbox,
            trial: Trial { scratch: &mut self.picture.scratch, profile: &self.profile, cluster },
            found: Findings::default(),
        };
        self.found = scan.run(&self.picture.applicants, &self.found.outlooks, &mut self.moves);
        self.outbox.end_scan();
        if !self.outbox.actions.is_empty() || self.scans.skips_none {
            clock.scan_again();
        }
        if self.flags.writes_status && !self.is_silent {
            let update = self.status.update(&self.groups, self.picture.members.values(), &self.found, &clock);
            self.outbox.actions.extend(update);
        }
        self.charge_idle_time(cluster, clock.now);
        let goes_on = self.flags.loops_frequently && self.found.has_scaled;
        self.scans = Scans {
            due: if goes_on { Some(clock.now) } else { clock.next().map(|next| self.grid.at_or_after(next)) },
            count: self.scans.count + 1,
            earliest: self.grid.after(clock.now),
            is_calm: true,
            ..self.scans
        };
    }

    /// An earlier run may have been stopped in the middle of a deletion.
    fn clear_stale_taints(&mut self) {
        for (name, member) in self.picture.members.iter().filter(|(_, member)| member.node.group.is_some()) {
            if member.node.has_hard_taint {
                self.outbox.taint(name, taints::HARD, false);
            }
            if member.node.has_soft_taint && self.flags.max_soft_taints == 0 {
                self.outbox.taint(name, taints::SOFT, false);
            }
        }
    }

    fn charge_idle_time(&mut self, cluster: &Mirror, now: Timestamp) {
        for (name, member) in &mut self.picture.members {
            let Some(group) = member.node.group else { continue };
            let cause = Some(member.verdict.cause).filter(|cause| *cause != Cause::NotUnderutilized);
            let obstacle = member.obstacle().cloned();
            if member.spell.as_ref().map(|spell| (spell.cause, &spell.obstacle))
                != cause.map(|cause| (cause, &obstacle))
            {
                let (group, subject) =
                    (self.groups[group].name().clone(), obstacle.as_ref().map(|obstacle| obstacle.subject(cluster)));
                let spell = cause.map(|cause| Spell { group, cause, obstacle, subject, since: now });
                self.ledger.close(name, std::mem::replace(&mut member.spell, spell), now);
            }
        }
    }
}
