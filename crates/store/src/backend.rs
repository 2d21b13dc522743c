//! How a backend that decides commits by itself hands over their outcomes.

use std::task::Waker;

use rustc_hash::FxHashSet;
use towtank_model::{Key, Object, Revision, Str};

use crate::store::State;
use crate::{Change, HistoryLimit, Store};

/// Whole transactions that have become durable.
#[derive(Debug, Default)]
pub struct Record {
    /// In the order of their revisions.
    pub changes: Vec<Change>,
    /// Each with whether it is now held.
    pub claims: Vec<(Str, bool)>,
    pub revision: Revision,
}

/// All that a backend holds at one revision.
#[derive(Debug, Default)]
pub struct Contents {
    pub objects: Vec<Object>,
    pub claims: Vec<Str>,
    pub revision: Revision,
}

impl Store {
    pub fn publish(&self, record: Record) {
        let mut wakers = Vec::new();
        let mut state = self.state.lock();
        for (claim, is_held) in record.claims {
            match is_held {
                true => state.claims.insert(claim),
                false => state.claims.remove(&claim),
            };
        }
        record.changes.into_iter().for_each(|change| state.apply(change, self.history_limit, &mut wakers));
        state.revision = state.revision.max(record.revision);
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Skips ahead to `contents`. Feeds get the difference. Watches fail, as the changes in between are unknown.
    pub fn load(&self, contents: Contents) {
        let mut wakers = Vec::new();
        let mut state = self.state.lock();
        if contents.revision <= state.revision {
            return;
        }
        for change in state.difference(&contents) {
            state.apply(change, HistoryLimit::NONE, &mut wakers);
        }
        state.claims = contents.claims.into_iter().collect();
        (state.revision, state.loaded) = (contents.revision, contents.revision);
        wakers.extend(state.tables.values_mut().flat_map(|table| std::mem::take(&mut table.waiting).into_values()));
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl State {
    /// Deletions come first, so that nobody sees a newcomer beside the object whose place it took.
    fn difference(&self, contents: &Contents) -> Vec<Change> {
        let kept: FxHashSet<(&Key, &str)> =
            contents.objects.iter().map(|object| (object.key(), object.uid())).collect();
        let present = self.tables.values().flat_map(|table| table.objects.values());
        let mut gone: Vec<&Object> = present.filter(|object| !kept.contains(&(object.key(), object.uid()))).collect();
        gone.sort_unstable_by_key(|object| object.revision());
        let deletions = gone.into_iter().map(|before| Change::Deleted {
            before: before.clone(),
            last: Object::new(before.key().clone(), self.revision + 1, before.tree().clone()),
        });

        let mut newer: Vec<&Object> = contents.objects.iter().filter(|new| new.revision() > self.revision).collect();
        newer.sort_unstable_by_key(|object| object.revision());
        let writes = newer.into_iter().map(|after| match self.get(after.key()) {
            Some(before) if before.uid() == after.uid() => {
                Change::Modified { before: before.clone(), after: after.clone() }
            }
            _ => Change::Added(after.clone()),
        });
        deletions.chain(writes).collect()
    }
}
