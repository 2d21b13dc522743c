//! Encodes a revision once for all its readers.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use towtank_model::{Object, Revision, Value};

use super::media::Encoding;

/// Watchers read a change soon after it is made, so the newest few thousand are enough.
const CAPACITY_BYTES: usize = 8 << 20;

/// Cloning gives another handle on the same cache.
#[derive(Clone, Default)]
pub(crate) struct EncodedCache(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    /// The tree tells apart the forms of one revision: a dry run, a Scale, another version.
    by_revision: FxHashMap<(Revision, Encoding), (Value, Bytes)>,
    oldest_first: VecDeque<(Revision, Encoding)>,
    bytes: usize,
}

impl EncodedCache {
    pub(super) fn get(&self, object: &Object, encoding: Encoding) -> Option<Bytes> {
        let entries = self.0.lock();
        let (tree, bytes) = entries.by_revision.get(&(object.revision(), encoding))?;
        tree.is_same(object.tree()).then(|| bytes.clone())
    }

    pub(super) fn put(&self, object: &Object, encoding: Encoding, bytes: &[u8]) {
        let (key, bytes) = ((object.revision(), encoding), Bytes::copy_from_slice(bytes));
        let mut entries = self.0.lock();
        if entries.by_revision.contains_key(&key) {
            return;
        }
        entries.bytes += bytes.len();
        entries.by_revision.insert(key, (object.tree().clone(), bytes));
        entries.oldest_first.push_back(key);
        while entries.bytes > CAPACITY_BYTES {
            let Some(oldest) = entries.oldest_first.pop_front() else { break };
            entries.bytes -= entries.by_revision.remove(&oldest).map_or(0, |(_, bytes)| bytes.len());
        }
    }
}
