//! One pass of the main loop.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use towtank_model::{Key, Seed, Str};
use towtank_store::Mirror;

use crate::Flags;
use crate::clock::{Clock, Grid};
use crate::group::{Group, Readiness};
use crate::outbox::{Outbox, Report};
use crate::picture::{Applicant, Member, Role, Tenant};
use crate::scale_down::{CoolDowns, Deletions, Moves};
use crate::scale_up::Outlooks;
use crate::trial::Trial;

pub struct Scan<'a> {
    pub flags: &'a Flags,
    pub cluster: &'a Mirror,
    pub clock: &'a Clock,
    pub grid: Grid,
    pub seed: Seed,
    /// Whether nothing in the cluster has changed since the last scan.
    pub is_calm: bool,
    pub groups: &'a mut [Group],
    pub members: &'a mut BTreeMap<Str, Member>,
    pub deletions: &'a mut Deletions,
    pub cool_downs: &'a mut CoolDowns,
    pub outbox: &'a mut Outbox,
    pub trial: Trial<'a>,
    pub found: Findings,
}

/// What a scan works out as it goes.
#[derive(Default)]
pub struct Findings {
    /// Of the whole cluster.
    pub readiness: Readiness,
    /// The cluster is too unhealthy, or too empty, to act on.
    pub is_halted: bool,
    pub unneeded_before: usize,
    /// The members that are expected to become ready, in order.
    pub starting: Vec<Str>,
    /// The machines that are expected to become Nodes.
    pub machines: Vec<Str>,
    /// Pods that the scratch cluster has on a Node, and the real one has not.
    pub guests: FxHashMap<Str, Vec<Tenant>>,
    pub outlooks: Outlooks,
    /// Whether a group grew, or a deletion began.
    pub has_scaled: bool,
}

impl Scan<'_> {
    pub fn run(mut self, applicants: &BTreeMap<Key, Applicant>, outlooks: &Outlooks, moves: &mut Moves) -> Findings {
        let mark = self.trial.scratch.mark();
        self.take_census();
        self.review_groups();
        let mut new_pods_until = None;
        if !self.found.is_halted {
            self.expect_upcoming();
            let displaced = self.displaced();
            let backlog = self.backlog(applicants.values().chain(&displaced), outlooks);
            new_pods_until = self.scale_up(&backlog);
        }
        self.plan(moves);
        if !self.found.is_halted && self.flags.scales_down {
            self.start_deletions(new_pods_until);
            self.update_soft_taints();
        }
        if !self.found.is_halted && self.flags.enforces_minimum {
            self.grow_to_minimum();
        }
        self.trial.scratch.undo_to(mark);
        self.found
    }

    fn take_census(&mut self) {
        self.groups.iter_mut().for_each(|group| group.readiness = Readiness::default());
        let mut has_sample = vec![false; self.groups.len()];
        for (name, member) in self.members.iter() {
            let is_starting = member.node.is_starting(self.clock);
            let count = |readiness: &mut Readiness| match (member.node.is_ready, is_starting) {
                (true, _) => readiness.ready += 1,
                (false, true) => readiness.not_started += 1,
                (false, false) => readiness.unready += 1,
            };
            count(&mut self.found.readiness);
            let Some(place) = member.node.group else { continue };
            count(&mut self.groups[place].readiness);
            has_sample[place] = has_sample[place] || self.groups[place].templates.offer(member, self.clock);
            self.found.starting.extend(is_starting.then(|| name.clone()));
            self.found.unneeded_before += usize::from(member.standing.is_unneeded());
        }
    }

    fn review_groups(&mut self) {
        let total = &mut self.found.readiness;
        for group in self.groups.iter_mut() {
            group.review(self.clock, self.outbox);
            group.drop_unregistered(self.clock, self.outbox);
            group.drop_failed(self.clock, self.outbox);
            total.unregistered += group.readiness.unregistered;
            total.long_unregistered += group.readiness.long_unregistered;
        }
        let complaint = if total.is_too_many(total.unready, self.flags) {
            "Cluster is unhealthy"
        } else if !self.flags.scales_from_zero && !self.members.values().any(|member| member.node.takes_pods()) {
            "Cluster has no ready nodes."
        } else {
            return;
        };
        self.found.is_halted = true;
        self.outbox.state(Report::warning("ClusterUnhealthy", complaint), self.clock.now);
    }

    /// Puts a template in the place of each Node that is on its way.
    fn expect_upcoming(&mut self) {
        for name in &self.found.starting {
            let member = &self.members[name];
            member.tenants.iter().for_each(|pod| self.trial.scratch.unplace(pod.object.key()));
            if let Some(group) = member.node.group {
                self.groups[group].template(self.cluster).stamp(name, self.trial.scratch);
            }
        }
        for group in self.groups.iter_mut() {
            for name in group.upcoming(self.clock).map(|machine| machine.name.clone()).collect::<Vec<_>>() {
                group.template(self.cluster).stamp(&name, self.trial.scratch);
                self.found.machines.push(name);
            }
        }
    }

    /// The Pods that a drain is about to evict need room as much as pending ones do.
    fn displaced(&self) -> Vec<Applicant> {
        let pods = self.deletions.draining().flat_map(|name| self.members[name].tenants.iter());
        let comes_back = |pod: &&Tenant| pod.role == Role::Ordinary && !pod.object.meta().is_deleting();
        pods.filter(comes_back).cloned().map(Applicant::new).collect()
    }
}
