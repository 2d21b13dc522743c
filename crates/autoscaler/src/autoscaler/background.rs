//! What goes on between scans: the provider delivers and takes back Nodes, and deletions run their course.

use towtank_controllers::{POD_RANGES, pod_range};
use towtank_model::Timestamp;
use towtank_store::Mirror;

use super::Autoscaler;
use crate::outbox::{Action, Report};
use crate::scale_down::{Ending, Outcome, Surroundings};
use crate::{CoolDown, Happening, ProviderOrder, taints};

impl Autoscaler {
    pub(super) fn background_at(&self) -> Option<Timestamp> {
        let others = [self.deletions.wake_at(), self.retries.front().map(|(due, _)| *due)];
        self.groups.iter().map(|group| group.pool.wake_at()).chain(others).flatten().min()
    }

    pub(super) fn run_provider(&mut self, cluster: &Mirror, now: Timestamp) {
        for (group, order) in self.orders.drain(..) {
            let pool = &mut self.groups[group].pool;
            match order {
                ProviderOrder::Begin(fault) => drop(pool.faults.insert(fault)),
                ProviderOrder::End(fault) => drop(pool.faults.remove(&fault)),
                ProviderOrder::Reclaim { nodes } => pool.order_reclaim(nodes, now),
            }
        }
        for group in 0..self.groups.len() {
            self.reclaim(group, cluster, now);
            self.deliver(group, now);
        }
    }

    fn reclaim(&mut self, group: usize, cluster: &Mirror, now: Timestamp) {
        let group = &mut self.groups[group];
        while let Some(node) = group.pool.take_reclaimed(now) {
            self.deletions.forget(&node);
            self.outbox.actions.push_back(Action::DeleteNode(self.picture.members[&node].node.object.clone()));
            self.outbox.note(group.name(), Happening::Reclaimed { node }, now);
            group.bill.account.reclaimed += 1;
            // A cloud keeps a group at its minimum by itself. Above that, it is for the autoscaler to ask again.
            if group.pool.target() < group.spec.min {
                group.bill.account.failures += usize::from(group.pool.grow(&group.spec, 1, cluster, now).is_err());
            }
            group.rebill(now);
        }
    }

    fn deliver(&mut self, group: usize, now: Timestamp) {
        let (group, (taken, next)) = (&mut self.groups[group], &mut self.pod_ranges);
        for machine in group.pool.take_booted(now) {
            while taken.len() < POD_RANGES && !taken.insert(pod_range(*next).into()) {
                *next = (*next + 1) % POD_RANGES;
            }
            let node = group.spec.new_node(&machine.name, machine.zone.as_ref(), *next, now, self.seed);
            self.outbox.actions.push_back(Action::CreateNode(node));
        }
    }

    pub(super) fn run_deletions(&mut self, cluster: &Mirror, now: Timestamp) {
        if self.deletions.wake_at().is_none_or(|due| due > now) {
            return;
        }
        self.picture.refresh(cluster, &self.flags);
        let Autoscaler { picture, groups, flags, outbox, .. } = self;
        let mut around = Surroundings { members: &picture.members, groups, cluster, flags, outbox, now };
        for outcome in self.deletions.advance(&mut around) {
            self.apply(outcome, now);
            self.stir(now);
        }
    }

    /// An outcome is applied whole, between two scans, so none sees a part of it.
    fn apply(&mut self, Outcome { node, group, is_drain, ending }: Outcome, now: Timestamp) {
        let (group, outbox, name) = (&mut self.groups[group], &mut self.outbox, node.name().clone());
        let (cool_down, reason) = match ending {
            Ending::Deleted => {
                outbox.report(Report::normal("ScaleDown", "nodes removed by cluster autoscaler").about(&node), now);
                let report = match is_drain {
                    true => Report::normal("ScaleDown", format!("Scale-down: node {name} removed with drain")),
                    false => Report::normal("ScaleDownEmpty", format!("Scale-down: empty node {name} removed")),
                };
                outbox.report(report, now);
                outbox.actions.push_back(Action::DeleteNode(node));
                outbox.note(group.name(), Happening::Deleted { node: name }, now);
                group.bill.account.removed += 1;
                return self.cool_downs.begin_locally(group.name(), CoolDown::Delete, now, outbox);
            }
            Ending::TaintRefused(refusal) => {
                self.cool_downs.begin_globally(CoolDown::Failure, now, outbox);
                (None, format!("failed to mark the node as toBeDeleted/unschedulable: {refusal}"))
            }
            Ending::Abandoned(reason) => (None, reason),
            Ending::ProviderFailed => (Some(CoolDown::Failure), "the provider failed to delete it".to_owned()),
        };
        let attempt = if is_drain { "failed to drain and delete node" } else { "failed to delete empty node" };
        outbox.report(Report::warning("ScaleDownFailed", format!("{attempt}: {reason}")).about(&node), now);
        outbox.taint(&name, taints::HARD, false);
        outbox.note(group.name(), Happening::DeletionFailed { node: name, reason }, now);
        group.bill.account.failures += 1;
        if let Some(after) = cool_down {
            self.cool_downs.begin_locally(group.name(), after, now, outbox);
        }
    }
}
