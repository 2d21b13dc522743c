//! The two ways to follow changes. Both pull, so a slow reader delays no writer.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

use towtank_model::{Object, Resource, Revision};

use crate::store::Backlog;
use crate::{Change, ReadError, Store};

/// A watch's place in one resource's history. It holds no changes: if it falls behind the history, it fails.
pub struct Cursor {
    store: Arc<Store>,
    number: u64,
    resource: Resource,
    revision: Revision,
}

impl Cursor {
    /// Reads the changes after `revision`.
    pub fn new(store: Arc<Store>, resource: Resource, revision: Revision) -> Cursor {
        let mut state = store.state.lock();
        state.followers_made += 1;
        let number = state.followers_made;
        drop(state);
        Cursor { store, number, resource, revision }
    }

    /// Every change of the resource up to this revision has been read.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Up to `most` changes. If there are none, `waker` is woken by the next.
    pub fn read(&mut self, most: usize, waker: &Waker) -> Result<Vec<Change>, ReadError> {
        let mut state = self.store.state.lock();
        let changes: Vec<Change> = state.changes_after(&self.resource, self.revision)?.take(most).cloned().collect();
        match changes.last() {
            Some(last) => self.revision = last.revision(),
            None => {
                self.revision = self.revision.max(state.revision);
                state.tables.entry(self.resource.clone()).or_default().waiting.insert(self.number, waker.clone());
            }
        }
        Ok(changes)
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if let Some(table) = self.store.state.lock().tables.get_mut(&self.resource) {
            table.waiting.remove(&self.number);
        }
    }
}

/// Every change of every resource, in order and never compacted: what the components' mirror is built from.
pub struct Feed {
    store: Arc<Store>,
    number: u64,
}

impl Feed {
    /// Starts with what exists, as additions in the order of their revisions.
    pub fn new(store: Arc<Store>) -> Feed {
        Feed::of(store, None)
    }

    /// The same, but perhaps of `only` one resource.
    pub fn of(store: Arc<Store>, only: Option<Resource>) -> Feed {
        let mut backlog = Backlog { changes: VecDeque::new(), waker: None, only };
        let mut state = store.state.lock();
        let everything = state.tables.values().flat_map(|table| table.objects.values());
        let mut existing: Vec<Object> = everything.filter(|object| backlog.wants(object)).cloned().collect();
        existing.sort_unstable_by_key(Object::revision);
        backlog.changes.extend(existing.into_iter().map(Change::Added));
        state.followers_made += 1;
        let number = state.followers_made;
        state.feeds.insert(number, backlog);
        drop(state);
        Feed { store, number }
    }

    /// Everything not yet read. `waker` is woken by the next change.
    pub fn read(&mut self, waker: &Waker) -> VecDeque<Change> {
        let mut state = self.store.state.lock();
        let Some(backlog) = state.feeds.get_mut(&self.number) else { return VecDeque::new() };
        backlog.waker = Some(waker.clone());
        std::mem::take(&mut backlog.changes)
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.store.state.lock().feeds.remove(&self.number);
    }
}
