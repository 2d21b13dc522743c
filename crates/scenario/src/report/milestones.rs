//! The autoscaler's milestones as entries of the timeline.

use rustc_hash::FxHashMap;
use towtank_autoscaler::{Happening as Step, Milestone};
use towtank_model::{Timestamp, time};

use super::timeline::{Entry, Happening, LONGEST_GAP};
use crate::wording::count;

/// Like things that happen to several Nodes of a group at about one time share an entry.
pub fn entries(milestones: &[Milestone], start: Timestamp) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut latest = FxHashMap::default();
    for Milestone { time, group, what } in milestones {
        let Some((key, node)) = joinable(what).map(|(verb, node)| ((group, verb), node)) else {
            let reason = what.describe(|moment| time::format_duration(moment.duration_since(start)));
            entries.push(entry(*time, group, what, reason));
            continue;
        };
        let is_recent = |at: &usize| time.duration_since(entries[*at].until) <= LONGEST_GAP;
        let at = latest.get(&key).copied().filter(is_recent).unwrap_or(entries.len());
        latest.insert(key, at);
        if at == entries.len() {
            entries.push(entry(*time, group, what, what.to_string()));
        } else {
            entries[at].reason = format!("{} {}", key.1, count(entries[at].names.len() + 1, "Node"));
        }
        entries[at].names.push(node.into());
        entries[at].until = *time;
    }
    entries
}

fn entry(time: Timestamp, group: &str, what: &Step, reason: String) -> Entry {
    let mut entry = Entry::new(Happening::Autoscaler, time);
    entry.subject = (!group.is_empty()).then(|| group.into());
    (entry.reason, entry.milestone) = (reason, Some(what.clone()));
    entry
}

/// The words for it when it happens to several Nodes, and the Node.
fn joinable(what: &Step) -> Option<(&'static str, &str)> {
    match what {
        Step::DeletionBegun { node, pods: 0 } => Some(("began to remove", node)),
        Step::DeletionBegun { node, .. } => Some(("began to drain", node)),
        Step::Deleted { node } => Some(("removed", node)),
        Step::Reclaimed { node } => Some(("the provider took back", node)),
        _ => None,
    }
}
