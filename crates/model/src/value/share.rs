//! Makes equal subtrees one allocation.
//!
//! Each thread remembers recent strings, lists and maps in tables of bounded size. They need no lock and no sweep,
//! and hold subtrees weakly. Forgetting costs memory, never a result.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::num::NonZeroU32;
use std::sync::{Arc, Weak};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::node::{Branch, Node, Summary};
use super::slots::Slots;
use super::{Str, Value};
use crate::schema::facts;

/// Strings are held strongly, so only short ones are remembered.
const LONGEST_REMEMBERED: usize = 96;

#[derive(Default)]
struct Recent {
    lists: Slots<Weak<Node<Value>>>,
    maps: Slots<Weak<Node<(Str, Value)>>>,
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
            Value::List(items) => {
                known(items.0.summary()).unwrap_or_else(|| 2 + items.iter().map(Item::weight).sum::<usize>())
            }
            Value::Map(entries) => {
                known(entries.0.summary()).unwrap_or_else(|| 2 + entries.iter().map(Item::weight).sum::<usize>())
            }
        }
    }
}

/// What lists and maps hold.
trait Item: Clone + PartialEq {
    fn slots(recent: &mut Recent) -> &mut Slots<Weak<Node<Self>>>;
    fn share(&mut self, recent: &mut Recent, hasher: &mut FxHasher);
    fn weight(&self) -> usize;
}

impl Item for Value {
    fn slots(recent: &mut Recent) -> &mut Slots<Weak<Node<Self>>> {
        &mut recent.lists
    }

    fn share(&mut self, recent: &mut Recent, hasher: &mut FxHasher) {
        recent.share(self, hasher);
    }

    fn weight(&self) -> usize {
        Value::weight(self) + 1
    }
}

impl Item for (Str, Value) {
    fn slots(recent: &mut Recent) -> &mut Slots<Weak<Node<Self>>> {
        &mut recent.maps
    }

    fn share(&mut self, recent: &mut Recent, hasher: &mut FxHasher) {
        hasher.write(self.0.as_bytes());
        recent.share(&mut self.1, hasher);
    }

    fn weight(&self) -> usize {
        self.0.len() + self.1.weight() + 4
    }
}

impl Recent {
    fn share(&mut self, value: &mut Value, hasher: &mut FxHasher) {
        std::mem::discriminant(value).hash(hasher);
        match value {
            Value::Null => {}
            Value::Bool(set) => set.hash(hasher),
            Value::Int(number) => number.hash(hasher),
            // Adding zero turns -0.0 into 0.0, which it equals.
            Value::Float(number) => (*number + 0.0).to_bits().hash(hasher),
            Value::Str(text) => hasher.write(text.as_bytes()),
            Value::List(items) => self.share_branch(&mut items.0).hash(hasher),
            Value::Map(entries) => self.share_branch(&mut entries.0).hash(hasher),
        }
    }

    fn share_branch<T: Item>(&mut self, branch: &mut Branch<T>) -> u32 {
        if let Some(summary) = branch.summary() {
            return summary.fingerprint.get();
        }
        let Some(ours) = branch.0.as_mut().filter(|node| !node.items.is_empty()) else {
            branch.0 = None;
            return 0;
        };
        let node = Arc::make_mut(ours);
        let mut hasher = FxHasher::default();
        let mut weight = 2;
        for item in &mut node.items {
            item.share(self, &mut hasher);
            weight += item.weight();
        }
        let fingerprint = NonZeroU32::new(hasher.finish() as u32).unwrap_or(NonZeroU32::MIN);
        let slots = T::slots(self);
        match slots.get(fingerprint.get()).and_then(Weak::upgrade) {
            Some(known) if known.items == node.items => *ours = known,
            _ => {
                node.summary = Some(Summary { fingerprint, weight: weight.try_into().unwrap_or(u32::MAX) });
                if node.items.capacity() > node.items.len() {
                    // An allocator may answer `shrink_to_fit` by leaving the block as it is.
                    node.items = node.items.drain(..).collect();
                }
                slots.put(fingerprint.get(), Arc::downgrade(ours));
            }
        }
        fingerprint.get()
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
