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
pub(crate) struct EncodedCache(Arc<Shared>);

#[derive(Default)]
struct Shared {
    entries: Mutex<Entries>,
    /// Each open watch holds a clone.
    readers: Reader,
}

/// While nobody holds one, the cache takes nothing in.
#[derive(Clone, Default)]
pub(super) struct Reader(Arc<()>);

#[derive(Default)]
struct Entries {
    /// The tree tells apart the forms of one revision: a dry run, a Scale, another version.
    by_revision: FxHashMap<(Revision, Encoding), (Value, Bytes)>,
    oldest_first: VecDeque<(Revision, Encoding)>,
    bytes: usize,
}

impl EncodedCache {
    pub(super) fn reader(&self) -> Reader {
        self.0.readers.clone()
    }

    pub(super) fn get(&self, object: &Object, encoding: Encoding) -> Option<Bytes> {
        let entries = self.0.entries.lock();
        let (tree, bytes) = entries.by_revision.get(&(object.revision(), encoding))?;
        tree.is_same(object.tree()).then(|| bytes.clone())
    }

    pub(super) fn put(&self, object: &Object, encoding: Encoding, bytes: &[u8]) {
        if Arc::strong_count(&self.0.readers.0) == 1 {
            return;
        }
        let (key, bytes) = ((object.revision(), encoding), Bytes::copy_from_slice(bytes));
        let mut entries = self.0.entries.lock();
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

#[cfg(test)]
mod tests {
    use towtank_model::{Resource, value};

    use super::*;

    #[test]
    fn nothing_is_kept_unless_something_watches() {
        let (cache, object) = (EncodedCache::default(), Object::new(Resource::PODS.key("a", "b"), 7, value!({"k": 1})));
        drop(cache.reader());
        cache.put(&object, Encoding::Json, b"unwatched");
        let _reader = cache.reader();
        cache.put(&object, Encoding::Json, b"watched");
        assert_eq!(cache.get(&object, Encoding::Json).unwrap(), "watched");
    }
}
