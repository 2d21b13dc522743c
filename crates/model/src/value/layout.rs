//! The two ways in which a map lies in memory. No reader can tell them apart.

use std::sync::{Arc, Weak};

use super::node::{Branch, Node, Summary, identity};
use super::pattern::{Cell, Patterned};
use super::{Map, Str, Value};

#[derive(Clone)]
pub(super) enum Layout {
    Whole(Branch<(Str, Value)>),
    /// Only sharing makes one, and any change makes it whole again.
    Patterned(Arc<Patterned>),
}

pub(super) enum WeakMap {
    Whole(Weak<Node<(Str, Value)>>),
    Patterned(Weak<Patterned>),
}

impl Map {
    /// By position in key order.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> (&Str, &Value) {
        match &self.0 {
            Layout::Whole(entries) => (&entries.items()[index].0, &entries.items()[index].1),
            Layout::Patterned(map) => (&map.pattern.cells[index].0, map.value(&map.pattern.cells[index].1)),
        }
    }

    /// How many maps hold that value through one pattern, which the value's own count shows as one.
    #[inline]
    pub(crate) fn holders_at(&self, index: usize) -> usize {
        match &self.0 {
            Layout::Patterned(map) if matches!(map.pattern.cells[index].1, Cell::Common(_)) => {
                Arc::strong_count(&map.pattern)
            }
            _ => 1,
        }
    }

    pub(super) fn to_mut(&mut self) -> &mut Vec<(Str, Value)> {
        if let Layout::Patterned(_) = self.0 {
            // Many a change adds a key or two.
            let mut entries = Vec::with_capacity(self.len() + 2);
            entries.extend(self.iter().map(|(key, value)| (key.clone(), value.clone())));
            self.0 = Layout::Whole(Branch::new(entries));
        }
        match &mut self.0 {
            Layout::Whole(entries) => entries.to_mut(),
            Layout::Patterned(_) => unreachable!("just made whole"),
        }
    }

    pub(super) fn summary(&self) -> Option<Summary> {
        match &self.0 {
            Layout::Whole(entries) => entries.summary(),
            Layout::Patterned(map) => Some(map.summary),
        }
    }

    #[inline]
    pub(super) fn identity(&self) -> Option<(usize, usize)> {
        match &self.0 {
            Layout::Whole(entries) => entries.identity(),
            Layout::Patterned(map) => Some(identity(map)),
        }
    }

    pub(super) fn is_same(&self, other: &Map) -> bool {
        match (&self.0, &other.0) {
            (Layout::Whole(ours), Layout::Whole(theirs)) => ours.is_same(theirs),
            (Layout::Patterned(ours), Layout::Patterned(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }

    pub(super) fn downgrade(&self) -> WeakMap {
        match &self.0 {
            Layout::Whole(entries) => WeakMap::Whole(entries.0.as_ref().map(Arc::downgrade).unwrap_or_default()),
            Layout::Patterned(map) => WeakMap::Patterned(Arc::downgrade(map)),
        }
    }
}

impl WeakMap {
    pub fn upgrade(&self) -> Option<Map> {
        Some(Map(match self {
            WeakMap::Whole(node) => Layout::Whole(Branch(Some(node.upgrade()?))),
            WeakMap::Patterned(map) => Layout::Patterned(map.upgrade()?),
        }))
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        Summary::may_match(self.summary(), other.summary())
            && (self.is_same(other) || self.len() == other.len() && self.iter().eq(other))
    }
}
