//! Makes equal subtrees one allocation.
//!
//! Each thread remembers recent strings, lists and maps in tables of bounded size. They need no lock and no sweep,
//! and hold subtrees weakly. Forgetting costs memory, never a result.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::num::NonZeroU32;
use std::sync::{Arc, Weak};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::layout::{Layout, WeakMap};
use super::node::{Branch, Node, Summary};
use super::pattern::{Patterned, Patterns};
use super::slots::Slots;
use super::{List, Map, Str, Value};
use crate::schema::facts;

/// Strings are held strongly, so only short ones are remembered.
const LONGEST_REMEMBERED: usize = 96;

#[derive(Default)]
struct Recent {
    lists: Slots<Weak<Node<Value>>>,
    maps: Slots<WeakMap>,
    patterns: Patterns,
}

thread_local! {
    static STRINGS: RefCell<Slots<Str>> = RefCell::default();
    static BRANCHES: RefCell<Recent> = RefCell::default();
}

/// A string that is likely to share its allocation with equal ones. The table's field names always do.
pub fn intern(text: &str) -> Str {
    if text.is_empty() || text.len() > LONGEST_REMEMBERED {
        return text.into();
    }
    let hash = FxBuildHasher.hash_one(text) as u32;
    STRINGS.with_borrow_mut(|slots| match slots.get(hash) {
        Some(known) if known.as_str() == text => known.clone(),
        _ => {
            let new = facts().field_name(text).unwrap_or_else(|| text.into());
            slots.put(hash, new.clone());
            new
        }
    })
}

impl Value {
    /// Swaps each subtree that changed since the last call for an equal one that is already in memory.
    pub fn share(&mut self) {
        BRANCHES.with_borrow_mut(|recent| recent.share(self, &mut FxHasher::default()));
    }

    /// Roughly the size of the value as JSON, in bytes. A shared value knows it without a walk.
    pub fn weight(&self) -> usize {
        let known = |summary: Option<Summary>| summary.map(|summary| summary.weight as usize);
        match self {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => 4,
            Value::Str(text) => text.len() + 2,
            Value::List(items) => known(items.0.summary()).unwrap_or_else(|| weight_of_list(items)),
            Value::Map(entries) => known(entries.summary()).unwrap_or_else(|| weight_of_map(entries)),
        }
    }
}

fn weight_of_list(items: &List) -> usize {
    2 + items.iter().map(|item| item.weight() + 1).sum::<usize>()
}

fn weight_of_map(entries: &Map) -> usize {
    2 + entries.iter().map(|(key, value)| key.len() + value.weight() + 4).sum::<usize>()
}

impl Summary {
    fn new(hasher: &FxHasher, weight: usize) -> Summary {
        let fingerprint = NonZeroU32::new(hasher.finish() as u32).unwrap_or(NonZeroU32::MIN);
        Summary { fingerprint, weight: weight.try_into().unwrap_or(u32::MAX) }
    }
}

impl Recent {
    fn share(&mut self, value: &mut Value, hasher: &mut FxHasher) {
        std::mem::discriminant(value).hash(hasher);
        let fingerprint = |summary: Option<Summary>| summary.map_or(0, |summary| summary.fingerprint.get());
        match value {
            Value::Null => {}
            Value::Bool(set) => set.hash(hasher),
            Value::Int(number) => number.hash(hasher),
            // Adding zero turns -0.0 into 0.0, which it equals.
            Value::Float(number) => (*number + 0.0).to_bits().hash(hasher),
            Value::Str(text) => hasher.write(text.as_bytes()),
            Value::List(items) => fingerprint(items.0.summary().or_else(|| self.share_list(items))).hash(hasher),
            Value::Map(entries) => fingerprint(entries.summary().or_else(|| self.share_map(entries))).hash(hasher),
        }
    }

    fn share_list(&mut self, list: &mut List) -> Option<Summary> {
        if list.is_empty() {
            *list = List::new();
            return None;
        }
        let mut hasher = FxHasher::default();
        list.to_mut().iter_mut().for_each(|item| self.share(item, &mut hasher));
        let summary = Summary::new(&hasher, weight_of_list(list));
        match self.lists.get(summary.fingerprint.get()).and_then(Weak::upgrade) {
            Some(known) if known.items == **list => list.0 = Branch(Some(known)),
            _ => self.lists.put(summary.fingerprint.get(), list.0.settle(summary)),
        }
        Some(summary)
    }

    fn share_map(&mut self, map: &mut Map) -> Option<Summary> {
        if map.is_empty() {
            *map = Map::new();
            return None;
        }
        let (mut keys, mut hasher) = (FxHasher::default(), FxHasher::default());
        for (key, value) in map.to_mut() {
            keys.write(key.as_bytes());
            self.share(value, &mut hasher);
        }
        let keys_hash = keys.finish() as u32;
        hasher.write_u32(keys_hash);
        let summary = Summary::new(&hasher, weight_of_map(map));
        if let Some(known) = self.maps.get(summary.fingerprint.get()).and_then(WeakMap::upgrade)
            && known == *map
        {
            *map = known;
            return Some(summary);
        }
        let entries = map.to_mut();
        if let Some(pattern) = self.patterns.choose(keys_hash, entries) {
            map.0 = Layout::Patterned(Arc::new(Patterned::new(summary, pattern, std::mem::take(entries))));
        } else if let Layout::Whole(whole) = &mut map.0 {
            whole.settle(summary);
        }
        self.patterns.note(keys_hash, map);
        self.maps.put(summary.fingerprint.get(), map.downgrade());
        Some(summary)
    }
}

#[cfg(test)]
mod tests {
    use crate::value;

    #[test]
    fn equal_subtrees_become_one() {
        let pod = |name: &str| value!({"name": name, "spec": {"containers": [{"image": "nginx"}]}});
        let (mut first, mut second) = (pod("a"), pod("b"));
        assert!(!first["spec"].is_same(&second["spec"]));
        first.share();
        second.share();
        assert!(first["spec"].is_same(&second["spec"]));
        assert_eq!((first, second), (pod("a"), pod("b")));
    }

    #[test]
    fn a_change_after_sharing_is_seen_by_equality_and_weight() {
        let mut changed = value!({"data": {"key": "short"}});
        changed.share();
        let before = changed.clone();
        changed["data"].set("key", "much longer");
        changed.share();
        assert_ne!(changed, before);
        assert_eq!(changed.weight() - before.weight(), "much longer".len() - "short".len());
    }
}
