//! Transactions that share one write to a disk.

use rustc_hash::FxHashMap;
use towtank_model::{Key, Object, Revision, Str};

use crate::{CommitError, Record, Store, Transaction};

/// Each transaction is checked against the store and those before it, and no reader sees any until the group's
/// [`Record`] is published. Nobody else may commit to the store meanwhile.
pub struct Group<'a> {
    store: &'a Store,
    objects: FxHashMap<Key, Option<Object>>,
    claims: FxHashMap<Str, bool>,
    record: Record,
}

impl<'a> Group<'a> {
    pub fn new(store: &'a Store) -> Self {
        let record = Record { revision: store.revision(), ..Record::default() };
        Group { store, objects: FxHashMap::default(), claims: FxHashMap::default(), record }
    }

    pub fn accept(&mut self, transaction: Transaction) -> Result<Vec<Object>, CommitError> {
        transaction.check(|key| self.revision_of(key), |claim| self.is_claimed(claim))?;
        let ended = transaction.ended_claims().map(|claim| (claim.clone(), false));
        for (claim, is_held) in ended.chain(transaction.new_claims().map(|claim| (claim.clone(), true))) {
            self.claims.insert(claim.clone(), is_held);
            self.record.claims.push((claim, is_held));
        }
        let mut objects = Vec::new();
        for operation in transaction.operations {
            self.record.revision += 1;
            let change = operation.at(self.record.revision);
            self.objects.insert(change.key().clone(), change.after().cloned());
            objects.push(change.object().clone());
            self.record.changes.push(change);
        }
        Ok(objects)
    }

    pub fn into_record(self) -> Record {
        self.record
    }

    fn revision_of(&self, key: &Key) -> Option<Revision> {
        self.objects.get(key).cloned().unwrap_or_else(|| self.store.get(key)).map(|object| object.revision())
    }

    fn is_claimed(&self, claim: &str) -> bool {
        self.claims.get(claim).copied().unwrap_or_else(|| self.store.is_claimed(claim))
    }
}
