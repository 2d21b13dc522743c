//! The smallest change that lets a pending Pod in. Changes are guessed from the Pod and a node; the plugins alone say
//! whether they suffice, and which can be done without.

use serde::{Deserialize, Serialize};
use towtank_model::Resource;

use super::adjustment::Adjustment;
use crate::plugin::{Context, Verdict};
use crate::{Checks, NodeInfo, PodInfo, Profile};

/// Each trial prepares the filters afresh, so only the likeliest nodes get one.
const MOST_TRIALS: usize = 16;

/// More changes than this are no advice.
const MOST_CHANGES: usize = 16;

/// With all of `changes` the Pod fits `node`, and with any fewer it does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    pub node: String,
    pub changes: Vec<Adjustment>,
}

pub(super) struct Search<'a> {
    pub profile: &'a Profile,
    pub pod: &'a PodInfo,
    pub context: Context<'a>,
}

impl Search<'_> {
    pub fn smallest<'a>(&self, checks: &Checks, nodes: impl Iterator<Item = &'a NodeInfo>) -> Option<Remedy> {
        let guess = |node| Some((node, self.guess(checks, node)?));
        let mut guesses: Vec<_> = nodes.filter_map(guess).collect();
        guesses.sort_by_cached_key(|(node, changes)| (size(changes), &node.name));
        let proven = guesses.into_iter().take(MOST_TRIALS).filter_map(|(node, changes)| self.prove(node, changes));
        proven.min_by_key(|remedy| size(&remedy.changes))
    }

    /// `None` if a plugin refuses the node for something that no adjustment cures.
    fn guess(&self, checks: &Checks, node: &NodeInfo) -> Option<Vec<Adjustment>> {
        let mut changes = Vec::new();
        for (filter, _) in checks.iter().filter(|(_, check)| check.check(node) != Verdict::Fits) {
            let more = Adjustment::against(self.profile.filters[filter].name(), self.pod, node);
            changes.extend(Some(more).filter(|more| !more.is_empty())?);
        }
        // A cordon is both a flag and a taint.
        if changes.first() == Some(&Adjustment::Uncordon) {
            changes.retain(|change| *change != Adjustment::Uncordon);
            changes.insert(0, Adjustment::Uncordon);
        }
        (changes.len() <= MOST_CHANGES).then_some(changes)
    }

    fn prove(&self, node: &NodeInfo, mut changes: Vec<Adjustment>) -> Option<Remedy> {
        if !self.fits(node, &changes) {
            return None;
        }
        for place in (0..changes.len()).rev() {
            let spared = changes.remove(place);
            if changes.is_empty() || !self.fits(node, &changes) {
                changes.insert(place, spared);
            }
        }
        Some(Remedy { node: node.name.to_string(), changes })
    }

    fn fits(&self, node: &NodeInfo, changes: &[Adjustment]) -> bool {
        let Some(object) = self.context.cluster.get(&Resource::NODES.key("", &node.name)) else { return false };
        let (mut pod_tree, mut node_tree) = (self.pod.view().0.clone(), object.tree().clone());
        changes.iter().for_each(|change| change.apply(&mut pod_tree, &mut node_tree));
        let (mut pod, mut node) = (PodInfo::new(&pod_tree), node.clone());
        changes.iter().for_each(|change| change.lower(&mut pod.requests));
        node.describe(&node_tree);
        self.profile.prepare(&pod, self.context).refusal(&node).is_none()
    }
}

/// Fewer changes are smaller, and then milder ones.
fn size(changes: &[Adjustment]) -> (usize, i64) {
    (changes.len(), changes.iter().map(Adjustment::severity).sum())
}
