//! The two ways to follow changes. Both pull, so a slow reader delays no writer.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

use towtank_model::{Object, Resource, Revision};

use crate::{Change, HistoryLimit, Mirror, ReadError, Store};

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

/// What a [`Feed`] has yet to read.
pub(crate) struct Backlog {
    changes: VecDeque<Change>,
    pub waker: Option<Waker>,
    only: Option<Resource>,
    lag: Lag,
}

/// How far a [`Feed`] is behind.
#[derive(Clone, Copy, PartialEq)]
enum Lag {
    Unlimited,
    Behind {
        changes: usize,
        bytes: usize,
    },
    /// Its changes were let go.
    TooLong,
}

impl Lag {
    const NONE: Lag = Lag::Behind { changes: 0, bytes: 0 };
}

impl Backlog {
    pub fn wants(&self, object: &Object) -> bool {
        self.only.as_ref().is_none_or(|only| only == object.resource())
    }

    pub fn push(&mut self, change: &Change, limit: HistoryLimit) {
        if let Lag::Behind { changes, bytes } = &mut self.lag {
            *changes += 1;
            *bytes += change.object().tree().weight();
            if *bytes > limit.bytes || *changes > limit.changes {
                (self.lag, self.changes) = (Lag::TooLong, VecDeque::new());
            }
        }
        if self.lag != Lag::TooLong {
            self.changes.push_back(change.clone());
        }
    }
}

/// Every change of every resource, in order: what the components' mirror is built from.
pub struct Feed {
    store: Arc<Store>,
    number: u64,
}

impl Feed {
    /// Starts with what exists, as additions in the order of their revisions, and keeps every change until it is read.
    pub fn new(store: Arc<Store>) -> Feed {
        Feed::start(store, None, Lag::Unlimited)
    }

    /// The same, perhaps of `only` one resource, but it keeps no more than the store's [`HistoryLimit`].
    pub fn bounded(store: Arc<Store>, only: Option<Resource>) -> Feed {
        Feed::start(store, only, Lag::NONE)
    }

    fn start(store: Arc<Store>, only: Option<Resource>, lag: Lag) -> Feed {
        let mut backlog = Backlog { changes: VecDeque::new(), waker: None, only, lag };
        let mut state = store.state.lock();
        let everything = state.tables.values().flat_map(|table| table.objects.values());
        backlog.changes = Mirror::default().changes_to(everything.filter(|object| backlog.wants(object)));
        state.followers_made += 1;
        let number = state.followers_made;
        state.feeds.insert(number, backlog);
        drop(state);
        Feed { store, number }
    }

    /// Everything not yet read. `waker` is woken by the next change.
    pub fn read(&mut self, waker: &Waker) -> VecDeque<Change> {
        self.read_for(&Mirror::default(), waker)
    }

    /// The same, for a `mirror` that holds all that was read before. If a bounded feed has fallen too far behind, these
    /// are the fewest changes that make the mirror equal to the store.
    pub fn read_for(&mut self, mirror: &Mirror, waker: &Waker) -> VecDeque<Change> {
        let mut guard = self.store.state.lock();
        let state = &mut *guard;
        let Some(backlog) = state.feeds.get_mut(&self.number) else { return VecDeque::new() };
        backlog.waker = Some(waker.clone());
        if backlog.lag == Lag::Unlimited || std::mem::replace(&mut backlog.lag, Lag::NONE) != Lag::TooLong {
            return std::mem::take(&mut backlog.changes);
        }
        let is_wanted = |resource: &Resource| backlog.only.as_ref().is_none_or(|only| only == resource);
        let tables = state.tables.iter().filter(|(resource, _)| is_wanted(resource));
        let snapshots: Vec<_> = tables.map(|(_, table)| table.objects.clone()).collect();
        drop(guard);
        mirror.changes_to(snapshots.iter().flat_map(|objects| objects.values()))
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.store.state.lock().feeds.remove(&self.number);
    }
}
