//! Which Nodes are unneeded: those whose Pods may all be evicted, and would all fit elsewhere.

use rustc_hash::FxHashMap;
use towtank_model::{Key, Str, time};

use super::blockers::{Blockers, Obstacle};
use super::{Standing, Verdict};
use crate::Cause;
use crate::picture::{Member, Tenant};
use crate::scan::Scan;

/// Where each Pod of an unneeded Node would go. The next scan tries that first, which keeps the plan steady.
pub type Moves = FxHashMap<Key, Str>;

struct Plan<'a> {
    blockers: Blockers<'a>,
    /// Busy Nodes first, so that a Pod is seldom moved to a Node that is to go as well.
    destinations: Vec<Str>,
    earlier: Moves,
    moves: Moves,
}

/// The Pods that leave a Node, and where each goes.
type Exodus = Vec<(Tenant, Str)>;

impl Scan<'_> {
    /// Gives every member its standing and a verdict. `moves` are the last scan's, and become this one's.
    pub fn plan(&mut self, moves: &mut Moves) {
        let (mut candidates, resting) = self.sift();
        let earlier = std::mem::take(moves);
        if candidates.is_empty() && resting.is_empty() {
            return;
        }
        candidates.sort_by_cached_key(|name| {
            let member = &self.members[name];
            let is_empty = !self.pods_on(member).any(|pod| pod.must_move(self.clock));
            (!is_empty, !member.standing.is_unneeded())
        });
        let blockers = Blockers::new(self.flags, self.cluster, self.clock);
        let mut plan = Plan { blockers, destinations: Vec::new(), earlier, moves: Moves::default() };
        let mut room = self.most_unneeded();
        for name in &candidates {
            let standing = if room == 0 { Standing::Needed } else { self.examine(name, &mut plan) };
            room -= usize::from(standing.is_unneeded());
            self.judge(name, standing);
        }
        if plan.moves != plan.earlier {
            self.clock.scan_again();
        }
        for name in &resting {
            self.await_recheck(name, room > 0, &mut plan);
        }
        *moves = plan.moves;
    }

    /// Sets aside the Nodes that need no simulation. Returns those that do, and those that failed one too recently.
    fn sift(&mut self) -> (Vec<Str>, Vec<Str>) {
        let (mut candidates, mut resting) = (Vec::new(), Vec::new());
        let cool_downs: Vec<_> =
            self.groups.iter().map(|group| self.cool_downs.local(group.name(), self.clock)).collect();
        for (name, member) in self.members.iter_mut() {
            let Some(place) = member.node.group else { continue };
            let (group, guests) = (&self.groups[place], self.found.guests.get(name).map_or(&[][..], Vec::as_slice));
            let utilisation = member.utilisation(guests, &group.flags, self.clock);
            let (cause, until) = match cool_downs[place] {
                _ if self.deletions.contains(name) => (Cause::CurrentlyBeingDeleted, None),
                _ if !utilisation.is_idle() => (Cause::NotUnderutilized, None),
                _ if group.pool.target() <= group.spec.min => (Cause::NodeGroupMinSizeReached, None),
                _ if !self.flags.scales_down => (Cause::ScaleDownDisabled, None),
                _ if self.found.is_halted => (Cause::ClusterUnhealthy, None),
                _ if member.node.is_pinned => (Cause::ScaleDownDisabledAnnotation, None),
                _ if member.node.is_starting(self.clock) => (Cause::NotStarted, None),
                _ if !member.node.is_ready && !self.flags.scales_down_unready => {
                    (Cause::ScaleDownUnreadyDisabled, None)
                }
                Some((cool_down, until)) => (Cause::CoolDown(cool_down), Some(until)),
                None => (Cause::NotYetExamined, None),
            };
            member.verdict = Verdict { cause, until, utilisation: Some(utilisation) };
            if let Standing::Blocked { recheck_at, .. } = &mut member.standing {
                *recheck_at = super::next_recheck(*recheck_at, self.clock.now, self.grid, self.flags);
            }
            match (&member.standing, cause == Cause::NotYetExamined) {
                (Standing::Blocked { obstacle, recheck_at }, true) if *recheck_at > self.clock.now => {
                    member.verdict.cause = obstacle.cause;
                    resting.push(name.clone());
                }
                (_, true) => candidates.push(name.clone()),
                (Standing::Blocked { recheck_at, .. }, false) if !self.clock.has_reached(*recheck_at) => {}
                (Standing::Needed, false) => {}
                (_, false) => {
                    member.standing = Standing::Needed;
                    self.clock.scan_again();
                }
            }
        }
        (candidates, resting)
    }

    /// The set may grow by twice the parallelism in a scan, up to what could be deleted within the unneeded time.
    fn most_unneeded(&self) -> usize {
        let scans = (self.flags.unneeded_time.as_nanos() / self.grid.interval.as_nanos()).max(1) as usize;
        let parallelism = self.flags.max_deletions;
        (self.found.unneeded_before + 2 * parallelism).min(parallelism.saturating_mul(scans + 1))
    }

    fn pods_on<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a Tenant> {
        member.tenants.iter().chain(self.found.guests.get(member.node.object.name()).into_iter().flatten())
    }

    /// A success stays in the scratch cluster, for the Nodes that are examined later.
    fn examine(&mut self, name: &Str, plan: &mut Plan) -> Standing {
        let exodus = match self.simulate_removal(name, plan) {
            Ok(exodus) => exodus,
            Err(obstacle) => {
                let recheck_at = self.grid.at_or_after(time::after(self.clock.now, self.flags.recheck_time));
                let recheck_at = recheck_at.max(self.grid.after(self.clock.now));
                // Whether the recheck needs a scan is for the next one to see.
                self.clock.scan_again();
                return Standing::Blocked { obstacle, recheck_at };
            }
        };
        let (is_empty, is_risky) = (exodus.is_empty(), plan.blockers.debit(exodus.iter().map(|(pod, _)| pod)));
        for (pod, node) in exodus {
            plan.moves.insert(pod.object.key().clone(), node.clone());
            self.found.guests.entry(node).or_default().push(pod);
        }
        let since = self.members[name].standing.unneeded_since().unwrap_or(self.clock.now);
        Standing::Unneeded { since, is_empty, is_risky }
    }

    fn judge(&mut self, name: &Str, standing: Standing) {
        let Some(member) = self.members.get_mut(name) else { return };
        if standing.is_unneeded() != member.standing.is_unneeded() {
            self.clock.scan_again();
        }
        if let Standing::Blocked { obstacle, .. } = &standing {
            member.verdict.cause = obstacle.cause;
        }
        member.standing = standing;
    }

    /// A recheck that is bound to fail as before needs no scan: [`next_recheck`](super::next_recheck) makes up for it.
    fn await_recheck(&mut self, name: &Str, has_room: bool, plan: &mut Plan) {
        let Standing::Blocked { obstacle, recheck_at } = self.members[name].standing.clone() else { return };
        if self.clock.next().is_some_and(|next| next <= recheck_at) {
            return;
        }
        // In a cluster that keeps changing, looking ahead would only repeat the simulation in every scan.
        let is_worth_a_look = has_room && (self.is_calm || obstacle.cause != Cause::NoPlaceToMovePods);
        let mark = self.trial.scratch.mark();
        if !is_worth_a_look || self.simulate_removal(name, plan).err() != Some(obstacle) {
            self.clock.has_reached(recheck_at);
        }
        self.trial.scratch.undo_to(mark);
    }

    fn simulate_removal(&mut self, name: &Str, plan: &mut Plan) -> Result<Exodus, Obstacle> {
        let pods = plan.blockers.pods_to_move(self.pods_on(&self.members[name]))?;
        if plan.destinations.is_empty() && !pods.is_empty() {
            plan.destinations = self.destinations();
        }
        let (mark, mut cursor) = (self.trial.scratch.mark(), 0);
        self.trial.scratch.remove_node(name);
        let exodus = pods.into_iter().map(|pod| {
            let hint = plan.earlier.get(pod.object.key()).filter(|hint| self.is_destination(hint));
            match self.trial.settle(&pod, hint, &plan.destinations, &mut cursor) {
                Some(node) => Ok((pod, node)),
                None => Err(Obstacle { cause: Cause::NoPlaceToMovePods, pod: pod.object, budget: None }),
            }
        });
        exodus.collect::<Result<Exodus, _>>().inspect_err(|_| self.trial.scratch.undo_to(mark))
    }

    fn is_destination(&self, name: &Str) -> bool {
        !self.deletions.contains(name) && self.found.starting.binary_search(name).is_err()
    }

    fn destinations(&self) -> Vec<Str> {
        let open = self.members.iter().filter(|(name, _)| self.is_destination(name));
        let (idle, busy): (Vec<_>, Vec<_>) = open.partition(|(_, member)| member.verdict.is_idle());
        busy.into_iter().chain(idle.into_iter().rev()).map(|(name, _)| name.clone()).collect()
    }
}
