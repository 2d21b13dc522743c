//! Sets of fields in the form of `fieldsV1`.

use crate::patch::side_by_side;
use crate::{Map, Str, Value};

/// The key that makes a node with children a member itself. It sorts before every element.
const ITSELF: Str = arcstr::literal!(".");

/// The members at and below one place. Null is the empty set, and `{}` is the place alone.
#[derive(Clone, Default, PartialEq)]
pub struct FieldSet(Value);

impl FieldSet {
    pub const EMPTY: FieldSet = FieldSet(Value::Null);
    pub const LEAF: FieldSet = FieldSet(Value::Map(Map::new()));

    /// The set of one path of field names.
    pub fn of_path(path: &[&str]) -> FieldSet {
        path.iter().rfold(FieldSet::LEAF, |below, name| {
            let mut node = Builder::default();
            node.add(|| super::element::field(name), below);
            node.finish(false)
        })
    }

    /// Reads an entry's `fieldsV1`, where `{}` means no field.
    pub fn from_wire(fields: &Value) -> FieldSet {
        if fields.entries().is_empty() { FieldSet::EMPTY } else { FieldSet(fields.clone()) }
    }

    /// Whether a keyed list has an item that leaves out all of its keys.
    pub fn has_keyless_item(&self) -> bool {
        fn holds_one(node: &Value) -> bool {
            node.entries().iter().any(|(element, below)| element == "k:{}" || holds_one(below))
        }
        holds_one(&self.0)
    }

    pub fn into_wire(self) -> Value {
        self.0
    }

    /// Spares each commit that holds the set a walk over it.
    pub fn shared(mut self) -> FieldSet {
        self.0.share();
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    /// Whether the place itself is in the set.
    pub fn is_member(&self) -> bool {
        !self.is_empty() && self.0.entries().iter().next().is_none_or(|(key, _)| *key == ITSELF)
    }

    fn below(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.0.entries().iter().skip(usize::from(self.is_member()))
    }

    pub fn has_children(&self) -> bool {
        self.below().next().is_some()
    }

    pub fn children(&self) -> impl Iterator<Item = (&Str, FieldSet)> {
        self.below().map(|(element, child)| (element, FieldSet(child.clone())))
    }

    pub fn child(&self, element: &str) -> FieldSet {
        FieldSet(self.0[element].clone())
    }

    /// Shares every node that only one of the two has.
    pub fn union(&self, other: &FieldSet) -> FieldSet {
        if self.is_empty() || other.is_empty() || self.0.is_same(&other.0) {
            return if self.is_empty() { other.clone() } else { self.clone() };
        }
        let mut node = Builder::default();
        for (element, ours, theirs) in side_by_side(self.below(), other.below()) {
            let [ours, theirs] = [ours, theirs].map(|child| FieldSet(child.cloned().unwrap_or_default()));
            node.add(|| element.clone(), ours.union(&theirs));
        }
        node.finish(self.is_member() || other.is_member())
    }

    /// Goes by halves, since adding thousands of sets one at a time would be quadratic.
    pub fn union_of(sets: &[FieldSet]) -> FieldSet {
        match sets.split_at(sets.len() / 2) {
            ([], rest) => rest.first().cloned().unwrap_or_default(),
            (left, right) => FieldSet::union_of(left).union(&FieldSet::union_of(right)),
        }
    }

    pub fn intersection(&self, other: &FieldSet) -> FieldSet {
        if other.is_empty() {
            return FieldSet::EMPTY;
        }
        let is_member = self.is_member() && other.is_member();
        self.rebuild(is_member, |element, child| child.intersection(&other.child(element)))
    }

    pub fn difference(&self, other: &FieldSet) -> FieldSet {
        if other.is_empty() {
            return self.clone();
        }
        let is_member = self.is_member() && !other.is_member();
        self.rebuild(is_member, |element, child| child.difference(&other.child(element)))
    }

    pub fn with_itself(self) -> FieldSet {
        if self.is_member() { self } else { self.union(&FieldSet::LEAF) }
    }

    /// Without the place that a path of elements leads to, and all that is under it.
    pub fn without_subtree(self, path: &[&str]) -> FieldSet {
        let Some((first, rest)) = path.split_first() else { return FieldSet::EMPTY };
        if self.0.get(first).is_none() {
            return self;
        }
        self.map_children(|element, child| if element == *first { child.without_subtree(rest) } else { child })
    }

    pub fn map_children(&self, change: impl Fn(&str, FieldSet) -> FieldSet) -> FieldSet {
        self.rebuild(self.is_member(), change)
    }

    /// Allocates nothing until something changes.
    fn rebuild(&self, is_member: bool, change: impl Fn(&str, FieldSet) -> FieldSet) -> FieldSet {
        let mut node = (is_member != self.is_member()).then(Builder::default);
        for (place, (element, child)) in self.below().enumerate() {
            let changed = change(element, FieldSet(child.clone()));
            if node.is_some() || !changed.0.is_same(child) {
                let earlier = self.below().take(place).map(|(element, child)| (element.clone(), child.clone()));
                node.get_or_insert_with(|| Builder(earlier.collect())).add(|| element.clone(), changed);
            }
        }
        node.map_or_else(|| self.clone(), |node| node.finish(is_member))
    }
}

/// Collects the children of one node.
#[derive(Default)]
pub struct Builder(Vec<(Str, Value)>);

impl Builder {
    /// Spelling an element has a cost, so it is asked for only if something is under it.
    pub fn add(&mut self, element: impl FnOnce() -> Str, child: FieldSet) {
        if !child.is_empty() {
            self.0.push((element(), child.0));
        }
    }

    pub fn finish(mut self, is_member: bool) -> FieldSet {
        match (self.0.is_empty(), is_member) {
            (true, true) => return FieldSet::LEAF,
            (true, false) => return FieldSet::EMPTY,
            (false, true) => self.0.insert(0, (ITSELF, FieldSet::LEAF.0)),
            (false, false) => {}
        }
        FieldSet(Value::Map(Map::from_entries(self.0, |_| ())))
    }
}
