//! A map that knows which entry was used longest ago.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::occurrence::Fingerprint;

pub(super) struct Recent<T> {
    entries: FxHashMap<u64, (u64, T)>,
    by_use: BTreeMap<u64, u64>,
    uses: u64,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Recent { entries: FxHashMap::default(), by_use: BTreeMap::new(), uses: 0 }
    }
}

impl<T> Recent<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Makes the entry the most recent.
    pub fn touch(&mut self, key: Fingerprint, new: impl FnOnce() -> T) -> &mut T {
        self.uses += 1;
        let (used, value) = self.entries.entry(key.0).or_insert_with(|| (0, new()));
        self.by_use.remove(&std::mem::replace(used, self.uses));
        self.by_use.insert(self.uses, key.0);
        value
    }

    /// The same, in a map of at most `most` entries.
    pub fn touch_within(&mut self, most: usize, key: Fingerprint, new: impl FnOnce() -> T) -> &mut T {
        if self.len() >= most && !self.entries.contains_key(&key.0) {
            self.pop_oldest_if(|_| true);
        }
        self.touch(key, new)
    }

    /// Leaves the order as it is.
    pub fn peek(&mut self, key: u64) -> Option<&mut T> {
        self.entries.get_mut(&key).map(|(_, value)| value)
    }

    pub fn pop_oldest_if(&mut self, should_go: impl FnOnce(&T) -> bool) -> Option<(u64, T)> {
        let oldest = self.by_use.first_entry().filter(|oldest| should_go(&self.entries[oldest.get()].1))?.remove();
        self.entries.remove(&oldest).map(|(_, value)| (oldest, value))
    }
}
