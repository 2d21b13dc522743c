//! Writes that the store has failed, and that no later scan would decide on again.

use towtank_model::{Duration, Timestamp, time};

use super::Autoscaler;
use crate::outbox::Action;

const PAUSE: Duration = Duration::from_secs(5);

impl Autoscaler {
    pub(super) fn retry_later(&mut self, action: Action, now: Timestamp) {
        let due = time::after(now, PAUSE);
        let Action::DeleteNode(node) = action else { return self.retries.push_back((due, action)) };
        let member = self.picture.members.get(node.name()).filter(|member| member.node.object.uid() == node.uid());
        if let Some(group) = member.and_then(|member| member.node.group) {
            self.groups[group].pool.release(node.name());
            self.groups[group].rebill(now);
            self.deletions.linger(node, group, due);
        }
    }

    /// A write overtakes an earlier one of the same thing that waits for its retry.
    pub(super) fn supersede(&mut self, new: &Action) {
        self.retries.retain(|(_, old)| match (old, new) {
            (Action::Publish { .. }, Action::Publish { .. }) => false,
            (Action::Taint { node, key, .. }, Action::Taint { node: new_node, key: new_key, .. }) => {
                (node, key) != (new_node, new_key)
            }
            _ => true,
        });
    }

    pub(super) fn run_retries(&mut self, now: Timestamp) {
        while let Some((_, action)) = self.retries.pop_front_if(|(due, _)| *due <= now) {
            // The machine may have registered after all, or been given up.
            let mut machines = self.groups.iter().flat_map(|group| &group.pool.machines);
            if !matches!(&action, Action::CreateNode(node) if !machines.any(|it| it.name == node["metadata"]["name"].text()))
            {
                self.outbox.actions.push_back(action);
            }
        }
    }
}
