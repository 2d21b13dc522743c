//! Writes that the store has failed, and that no later scan would decide on again.

use towtank_model::{Duration, Timestamp, time};

use super::Autoscaler;
use crate::outbox::Action;

const PAUSE: Duration = Duration::from_secs(5);

impl Autoscaler {
    pub(super) fn retry_later(&mut self, action: Action, now: Timestamp) {
        self.retries.push_back((time::after(now, PAUSE), action));
    }

    /// A write overtakes an earlier one of the same thing that waits for its retry.
    pub(super) fn supersede(&mut self, new: &Action) {
        self.retries.retain(|(_, old)| match (old, new) {
            (Action::Publish { .. }, Action::Publish { .. }) => false,
            (Action::DeleteNode(old), Action::DeleteNode(new)) => old.uid() != new.uid(),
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
