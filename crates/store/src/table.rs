//! One resource's objects and recent history.

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;

use imbl::OrdMap;
use towtank_model::{Key, Object, Revision};

use crate::Change;

/// In revisions of the whole store. Without it, a resource that seldom changes would grow its history for days.
const OLDEST_CHANGE: Revision = 250_000;

/// How much history each resource keeps for watches and paged lists. Older revisions are compacted.
#[derive(Clone, Copy, Debug)]
pub struct HistoryLimit {
    pub changes: usize,
    /// Counted as JSON, which overstates the memory, since revisions share most of their trees.
    pub bytes: usize,
}

impl HistoryLimit {
    /// For a cluster that nobody can watch.
    pub const NONE: HistoryLimit = HistoryLimit { changes: 0, bytes: 0 };
}

impl Default for HistoryLimit {
    fn default() -> Self {
        HistoryLimit { changes: 50_000, bytes: 256 << 20 }
    }
}

#[derive(Default)]
pub(crate) struct Table {
    pub objects: OrdMap<Key, Object>,
    history: VecDeque<Change>,
    history_bytes: usize,
    /// Every change after this revision is in the history.
    pub compacted: Revision,
    pub last_changed: Revision,
    /// Cursors that have read everything, by their number.
    pub waiting: BTreeMap<u64, Waker>,
}

impl Table {
    pub fn apply(&mut self, change: Change, limit: HistoryLimit) {
        put(&mut self.objects, change.key(), change.after());
        self.last_changed = change.revision();
        self.history_bytes += change.object().tree().weight();
        self.history.push_back(change);
        while let Some(oldest) = self.history.front()
            && (self.history.len() > limit.changes
                || self.history_bytes > limit.bytes
                || oldest.revision() + OLDEST_CHANGE < self.last_changed)
        {
            self.history_bytes -= oldest.object().tree().weight();
            self.compacted = oldest.revision();
            self.history.pop_front();
        }
    }

    pub fn changes_after(&self, revision: Revision) -> impl DoubleEndedIterator<Item = &Change> {
        self.history.range(self.history.partition_point(|change| change.revision() <= revision)..)
    }
}

pub(crate) fn put(objects: &mut OrdMap<Key, Object>, key: &Key, object: Option<&Object>) {
    match object {
        Some(object) => objects.insert(key.clone(), object.clone()),
        None => objects.remove(key),
    };
}

#[cfg(test)]
mod tests {
    use towtank_model::{Resource, value};

    use super::*;

    #[test]
    fn a_resource_that_seldom_changes_forgets_as_the_store_moves_on() {
        let mut table = Table::default();
        for revision in [10, 20, 20 + OLDEST_CHANGE] {
            let object = Object::new(Resource::NODES.key("", &revision.to_string()), revision, value!({}));
            table.apply(Change::Added(object), HistoryLimit::default());
        }
        assert_eq!((table.compacted, table.changes_after(0).count(), table.objects.len()), (10, 2, 3));
    }
}
