//! A client that watches Pods at its own pace, and lists them again when its watch expires.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::task::Waker;

use towtank_model::{Key, Object, Resource, Revision};
use towtank_store::{Change, Cursor, ReadError, Store};

pub struct Watcher {
    store: Arc<Store>,
    cursor: Cursor,
    /// The changes of Pods that were committed and that it has yet to see.
    unseen: VecDeque<Change>,
    history: usize,
}

fn brief(change: &Change) -> (&'static str, Key, Revision) {
    (change.event_type(), change.key().clone(), change.revision())
}

impl Watcher {
    pub fn new(store: Arc<Store>, history: usize) -> Watcher {
        let cursor = Cursor::new(store.clone(), Resource::PODS, store.revision());
        Watcher { store, cursor, unseen: VecDeque::new(), history }
    }

    pub fn expect(&mut self, transaction: &[Change]) {
        self.unseen.extend(transaction.iter().filter(|change| change.key().resource == Resource::PODS).cloned());
    }

    /// Says whether the watch had expired.
    pub fn read<'a>(&mut self, most: usize, pods: impl Iterator<Item = &'a Object>) -> bool {
        match self.cursor.read(most, Waker::noop()) {
            Ok(changes) => {
                let expected: Vec<_> = self.unseen.drain(..most.min(self.unseen.len())).collect();
                assert_eq!(Vec::from_iter(changes.iter().map(brief)), Vec::from_iter(expected.iter().map(brief)));
                false
            }
            Err(error) => {
                assert!(matches!(error, ReadError::Compacted { .. }) && self.unseen.len() > self.history, "{error}");
                let list = self.store.snapshot(&Resource::PODS);
                let version = |pod: &Object| (pod.key().clone(), pod.revision());
                assert_eq!(BTreeMap::from_iter(list.list("").map(version)), pods.map(version).collect());
                self.cursor = Cursor::new(self.store.clone(), Resource::PODS, list.revision);
                self.unseen.clear();
                true
            }
        }
    }
}
