//! Transactions as etcd's keys and values, and back.
//!
//! etcd gives a whole transaction one revision, and a watch must be able to resume between any two changes. So an
//! object's revision is etcd's times [`PLACES`], plus its place in the transaction.

use std::collections::BTreeSet;

use towtank_model::{Key, Object, Revision, Value, value};
use towtank_store::{Change, Contents, Operation, Record, Store, Transaction};

use super::wire::{Compare, Event, Pair, Step, Txn};
use crate::format;

pub(super) const PLACES: u64 = 1_000;

/// The store's revision once it holds all of etcd's `revision`.
pub(super) fn end_of(revision: u64) -> Revision {
    revision * PLACES + (PLACES - 1)
}

pub(super) struct Layout {
    prefix: String,
    /// Holds all that replicas follow.
    pub cluster: String,
    /// Every commit writes it, so its revision is how far a replica must have followed.
    pub head: String,
    pub term: String,
}

enum Entry<'a> {
    Object(&'a str),
    Claim(&'a str),
    Head,
}

impl Layout {
    pub fn new(prefix: &str) -> Layout {
        let prefix = prefix.split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect();
        let cluster = format!("{prefix}/towtank/cluster/");
        Layout { head: format!("{cluster}head"), term: format!("{prefix}/towtank/term"), cluster, prefix }
    }

    pub fn note(&self, name: &str) -> String {
        format!("{}/towtank/notes/{name}", self.prefix)
    }

    /// A key that every kube-apiserver writes.
    pub fn sign_of_kubernetes(&self) -> String {
        format!("{}/namespaces/default", self.prefix)
    }

    pub fn is_latest(&self, object: &Object) -> Compare {
        Compare::last_changed(self.object(object.key()), object.revision() / PLACES)
    }

    fn object(&self, key: &Key) -> String {
        format!("{}objects/{}", self.cluster, format::path_of(key))
    }

    /// A deletion carries no value, so the head carries the last states that differ from the stored ones.
    pub fn txn(&self, transaction: &Transaction) -> Txn {
        let (mut txn, mut last_states) = (Txn::default(), value!({}));
        for (operation, place) in transaction.operations.iter().zip(0_i64..) {
            let key = self.object(operation.key());
            txn.compare.push(match operation {
                Operation::Create { .. } => Compare::last_changed(key.clone(), 0),
                Operation::Update { current, .. } | Operation::Delete { current, .. } => self.is_latest(current),
            });
            txn.success.push(match operation {
                Operation::Create { tree, .. } | Operation::Update { tree, .. } => {
                    Step::put(key, format::encode(&value!({"place": place, "object": tree})))
                }
                Operation::Delete { current, last } => {
                    last_states.set(&format::path_of(current.key()), Some(last).filter(|last| *last != current.tree()));
                    Step::delete(key)
                }
            });
        }
        let key_of = |claim| format!("{}claims/{claim}", self.cluster);
        for key in BTreeSet::from_iter(transaction.new_claims().map(key_of)) {
            txn.compare.push(Compare::last_changed(key.clone(), 0));
            txn.success.push(Step::put(key, ""));
        }
        txn.success.extend(transaction.ended_claims().map(key_of).map(Step::delete));
        txn.success.push(Step::put(self.head.clone(), format::encode(&last_states)));
        txn
    }

    /// `events` are those of one revision, in the order of the transaction's steps.
    pub fn record(&self, events: &[Event], store: &Store) -> Result<Record, String> {
        let head = events.last().filter(|event| event.pair.key == self.head && !event.is_deletion);
        let foreign = || format!("{} was changed by something other than towtank", events[0].pair.key);
        let head = &head.ok_or_else(foreign)?.pair;
        let last_states = format::decode(&head.key, &head.value)?;
        let mut record = Record { revision: end_of(head.mod_revision), ..Record::default() };
        for (Event { is_deletion, pair }, revision) in events.iter().zip(head.mod_revision * PLACES..) {
            match self.entry(&pair.key)? {
                Entry::Object(path) if *is_deletion => {
                    let current = store.get(&format::key_at(path)?).ok_or_else(foreign)?;
                    let last =
                        Some(&last_states[path]).filter(|last| !last.is_null()).unwrap_or(current.tree()).clone();
                    record.changes.push(Operation::Delete { current, last }.at(revision));
                }
                Entry::Object(path) => {
                    let after = object(path, pair)?;
                    record.changes.push(match store.get(after.key()) {
                        Some(before) => Change::Modified { before, after },
                        None => Change::Added(after),
                    });
                }
                Entry::Claim(claim) => record.claims.push((claim.into(), !is_deletion)),
                Entry::Head => {}
            }
        }
        Ok(record)
    }

    pub fn add(&self, pair: &Pair, contents: &mut Contents) -> Result<(), String> {
        match self.entry(&pair.key)? {
            Entry::Object(path) => contents.objects.push(object(path, pair)?),
            Entry::Claim(claim) => contents.claims.push(claim.into()),
            Entry::Head => contents.revision = end_of(pair.mod_revision),
        }
        Ok(())
    }

    fn entry<'a>(&self, key: &'a str) -> Result<Entry<'a>, String> {
        match key.strip_prefix(&self.cluster).and_then(|rest| rest.split_once('/')) {
            Some(("objects", path)) => Ok(Entry::Object(path)),
            Some(("claims", claim)) => Ok(Entry::Claim(claim)),
            _ if key == self.head => Ok(Entry::Head),
            _ => Err(format!("{key} is no key of towtank's")),
        }
    }
}

fn object(path: &str, pair: &Pair) -> Result<Object, String> {
    let stored = format::decode(&pair.key, &pair.value)?;
    match (stored["place"].as_int().map(i64::unsigned_abs), &stored["object"]) {
        (Some(place), tree @ Value::Map(_)) if place < PLACES => {
            Ok(Object::new(format::key_at(path)?, pair.mod_revision * PLACES + place, tree.clone()))
        }
        _ => Err(format!("{} holds no object", pair.key)),
    }
}
