//! The state that readers and watches see.

use std::collections::BTreeMap;
use std::task::Waker;

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::{Key, Object, Resource, Revision, Str};

use crate::follow::Backlog;
use crate::lock::Lock;
use crate::table::{Table, put};
use crate::{Change, CommitError, HistoryLimit, Operation, Snapshot, Transaction};

/// The lock is held only to swap pointers: no selector, codec or rule runs under it.
pub struct Store {
    pub(crate) state: Lock,
    pub(crate) history_limit: HistoryLimit,
}

#[derive(Default)]
pub(crate) struct State {
    pub revision: Revision,
    pub tables: FxHashMap<Resource, Table>,
    pub claims: FxHashSet<Str>,
    /// No history reaches back past this revision, at which the contents were loaded.
    pub loaded: Revision,
    pub feeds: BTreeMap<u64, Backlog>,
    pub followers_made: u64,
}

/// Why a revision cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("too old resource version: {asked} ({oldest})")]
    Compacted { asked: Revision, oldest: Revision },
    #[error("Too large resource version: {asked}, current: {current}")]
    Future { asked: Revision, current: Revision },
}

impl Store {
    pub fn new(history_limit: HistoryLimit) -> Store {
        // Clients take the version "0" to mean "any".
        Store { state: Lock::new(State { revision: 1, ..State::default() }), history_limit }
    }

    pub fn revision(&self) -> Revision {
        self.state.lock().revision
    }

    /// The revision of a resource's last change, or 0.
    pub fn last_changed(&self, resource: &Resource) -> Revision {
        self.state.lock().tables.get(resource).map_or(0, |table| table.last_changed)
    }

    /// The latest of several resources' last changes.
    pub fn last_changed_among(&self, resources: &[Resource]) -> Revision {
        let tables = &self.state.lock().tables;
        resources.iter().filter_map(|resource| tables.get(resource)).map(|table| table.last_changed).max().unwrap_or(0)
    }

    pub fn get(&self, key: &Key) -> Option<Object> {
        self.state.lock().get(key).cloned()
    }

    pub fn count(&self, resource: &Resource) -> usize {
        self.state.lock().tables.get(resource).map_or(0, |table| table.objects.len())
    }

    pub fn is_claimed(&self, claim: &str) -> bool {
        self.state.lock().claims.contains(claim)
    }

    pub fn snapshot(&self, resource: &Resource) -> Snapshot {
        self.state.lock().snapshot(resource)
    }

    /// For a reader that catches up only when it is asked something.
    pub fn changes_since(&self, resource: &Resource, revision: Revision) -> Result<Vec<Change>, ReadError> {
        Ok(self.state.lock().changes_after(resource, revision)?.cloned().collect())
    }

    /// An earlier state, made by undoing history, so that the pages of a list pin no memory between requests.
    pub fn snapshot_at(&self, resource: &Resource, revision: Revision) -> Result<Snapshot, ReadError> {
        let state = self.state.lock();
        if revision > state.revision {
            return Err(ReadError::Future { asked: revision, current: state.revision });
        }
        let later: Vec<Change> = state.changes_after(resource, revision)?.cloned().collect();
        let mut snapshot = Snapshot { revision, ..state.snapshot(resource) };
        drop(state);
        for change in later.iter().rev() {
            put(&mut snapshot.objects, change.key(), change.before());
        }
        Ok(snapshot)
    }

    /// Why the transaction would fail now.
    pub fn check(&self, transaction: &Transaction) -> Result<(), CommitError> {
        self.state.lock().check(transaction)
    }

    /// Checks every condition, then makes every change, each at a revision of its own. Returns the objects in the
    /// order of the operations.
    pub fn commit(&self, transaction: Transaction) -> Result<Vec<Object>, CommitError> {
        let mut state = self.state.lock();
        state.check(&transaction)?;
        for claim in &transaction.releases {
            state.claims.remove(claim);
        }
        state.claims.extend(transaction.claims);
        let mut wakers = Vec::new();
        let apply = |operation: Operation| {
            let change = operation.at(state.revision + 1);
            let object = change.object().clone();
            state.apply(change, self.history_limit, &mut wakers);
            object
        };
        let objects = transaction.operations.into_iter().map(apply).collect();
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
        Ok(objects)
    }
}

impl State {
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.tables.get(&key.resource)?.objects.get(key)
    }

    fn snapshot(&self, resource: &Resource) -> Snapshot {
        let objects = self.tables.get(resource).map(|table| table.objects.clone()).unwrap_or_default();
        Snapshot { resource: resource.clone(), objects, revision: self.revision }
    }

    pub fn changes_after(
        &self,
        resource: &Resource,
        revision: Revision,
    ) -> Result<impl Iterator<Item = &Change>, ReadError> {
        let table = self.tables.get(resource);
        let oldest = table.map_or(0, |table| table.compacted).max(self.loaded);
        if revision < oldest {
            return Err(ReadError::Compacted { asked: revision, oldest });
        }
        Ok(table.into_iter().flat_map(move |table| table.changes_after(revision)))
    }

    fn check(&self, transaction: &Transaction) -> Result<(), CommitError> {
        transaction.check(|key| self.get(key).map(Object::revision), |claim| self.claims.contains(claim))
    }

    pub fn apply(&mut self, change: Change, limit: HistoryLimit, wakers: &mut Vec<Waker>) {
        self.revision = self.revision.max(change.revision());
        for backlog in self.feeds.values_mut().filter(|backlog| backlog.wants(change.object())) {
            backlog.push(&change, limit);
            wakers.extend(backlog.waker.take());
        }
        let table = self.tables.entry(change.key().resource.clone()).or_default();
        table.apply(change, limit);
        wakers.extend(std::mem::take(&mut table.waiting).into_values());
    }
}
