//! Gives back the memory that a burst has left in a table.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A table that has room for this many is left alone.
const MODEST: usize = 8_192;

/// Says whether it did. Tables that are an eighth full stay as they are, so the cost is small beside the removals'.
pub fn shrink_if_sparse<K: Hash + Eq, V>(table: &mut FxHashMap<K, V>) -> bool {
    let is_sparse = table.capacity() > MODEST.max(8 * table.len());
    if is_sparse {
        table.shrink_to_fit();
    }
    is_sparse
}
