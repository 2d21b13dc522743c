//! The tree that every object is made of. Cloning is a reference count, and a change copies only the path to it.

mod convert;
mod layout;
mod list;
mod macros;
mod map;
mod memo;
mod node;
mod pattern;
mod share;
mod slots;
mod tags;

use std::ops::{Index, IndexMut};

pub use list::List;
pub use map::Map;
pub use memo::Memo;
pub use share::intern;

/// An immutable string, one pointer wide.
pub type Str = arcstr::ArcStr;

/// The deepest nesting that a decoder or a patch lets through, as in Kubernetes.
pub const MAX_DEPTH: usize = 10_000;

/// Walks over a tree recurse, so a thread that handles users' objects needs this much stack for [`MAX_DEPTH`].
/// Pages that are never touched cost no memory.
pub const STACK_BYTES: usize = 256 << 20;

/// A JSON value. Indexing by a missing key reads as `Null`; indexing mutably creates the maps on the way.
#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Str),
    List(List),
    Map(Map),
}

static NULL: Value = Value::Null;
static NO_ENTRIES: Map = Map::new();

impl Value {
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Go's zero values: null, false, 0, and what is empty.
    pub fn is_zero(&self) -> bool {
        match self {
            Value::Null => true,
            Value::Bool(set) => !set,
            Value::Int(number) => *number == 0,
            Value::Float(number) => *number == 0.0,
            Value::Str(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
        }
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(set) = self { Some(*set) } else { None }
    }

    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self { Some(*number) } else { None }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn as_list(&self) -> Option<&List> {
        if let Value::List(items) = self { Some(items) } else { None }
    }

    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(entries) = self { Some(entries) } else { None }
    }

    /// The string, or `""` for anything else.
    #[inline]
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The string without copying it, or `""` for anything else.
    #[inline]
    pub fn to_str(&self) -> Str {
        if let Value::Str(text) = self { text.clone() } else { Str::new() }
    }

    /// A string as it is, and anything else as JSON.
    pub fn to_unquoted(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), String::from)
    }

    /// The list's items, or none for anything else.
    #[inline]
    pub fn items(&self) -> &[Value] {
        self.as_list().map_or(&[], |items| items)
    }

    /// The map, or an empty one for anything else.
    #[inline]
    pub fn entries(&self) -> &Map {
        self.as_map().unwrap_or(&NO_ENTRIES)
    }

    /// Replaces anything that is not a map by an empty one.
    pub fn entries_mut(&mut self) -> &mut Map {
        if !matches!(self, Value::Map(_)) {
            *self = Value::Map(Map::new());
        }
        match self {
            Value::Map(entries) => entries,
            _ => unreachable!("just made a map"),
        }
    }

    /// Replaces anything that is not a list by an empty one.
    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        if !matches!(self, Value::List(_)) {
            *self = Value::List(List::new());
        }
        match self {
            Value::List(items) => items.to_mut(),
            _ => unreachable!("just made a list"),
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    /// Indexes by each field of a path such as `spec.replicas`, which may also begin with a dot.
    pub fn at_path(&self, path: &str) -> &Value {
        path.strip_prefix('.').unwrap_or(path).split('.').fold(self, |value, field| &value[field])
    }

    /// Unlike indexing, creates nothing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        if let Value::Map(entries) = self { entries.get_mut(key) } else { None }
    }

    /// Sets a key, or removes it if `value` is null. Setting what is already there copies nothing.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if value.is_null() {
            self.remove(key);
        } else if !self[key].is_same(&value) {
            self.entries_mut().insert(key, value);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        if let Value::Map(entries) = self { entries.remove(key) } else { None }
    }

    /// Runs `edit` on the value under `key`, if there is one. Where `edit` changes nothing, nothing is copied, so
    /// defaults and other passes that seldom change anything keep a tree's subtrees shared.
    pub fn edit(&mut self, key: &str, edit: impl FnOnce(&mut Value)) {
        if let Value::Map(entries) = self {
            entries.edit(key, edit);
        }
    }

    /// [`Value::edit`] for each item of a list.
    pub fn edit_items(&mut self, mut edit: impl FnMut(&mut Value)) {
        if let Value::List(items) = self {
            for index in 0..items.len() {
                items.edit(index, &mut edit);
            }
        }
    }

    /// Equality that never descends: `false` only means that the two may differ.
    #[inline]
    pub fn is_same(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::List(ours), Value::List(theirs)) => ours.0.is_same(&theirs.0),
            (Value::Map(ours), Value::Map(theirs)) => ours.is_same(theirs),
            _ => self == other,
        }
    }

    /// Stands for a shared subtree, for as long as the caller holds it. Also says how many hold it.
    #[inline]
    pub(crate) fn identity(&self) -> Option<(usize, usize)> {
        match self {
            Value::List(items) => items.0.identity(),
            Value::Map(entries) => entries.identity(),
            _ => None,
        }
    }

    /// The name of the JSON type, as Kubernetes' decoding errors give it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "bool",
            Value::Int(_) | Value::Float(_) => "number",
            Value::Str(_) => "string",
            Value::List(_) => "array",
            Value::Map(_) => "object",
        }
    }
}

impl Index<&str> for Value {
    type Output = Value;

    #[inline]
    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&NULL)
    }
}

impl IndexMut<&str> for Value {
    fn index_mut(&mut self, key: &str) -> &mut Value {
        self.entries_mut().entry(key)
    }
}

impl Index<usize> for Value {
    type Output = Value;

    #[inline]
    fn index(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(&NULL)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Value, value};

    #[test]
    fn a_change_leaves_clones_and_siblings_alone() {
        let before = value!({"spec": {"replicas": 1}, "status": {"ready": [true]}});
        let mut after = before.clone();
        after["spec"].set("replicas", 2);
        assert_eq!(before["spec"]["replicas"], Value::Int(1));
        assert_eq!(after["spec"]["replicas"], Value::Int(2));
        assert!(after["status"].is_same(&before["status"]));
    }

    #[test]
    fn an_edit_that_changes_nothing_copies_nothing() {
        let before = value!({"ports": [{"port": 80}]});
        let mut after = before.clone();
        after.edit("ports", |ports| ports.edit_items(|port| port.set("port", 80)));
        assert!(after.is_same(&before));
        after.edit("ports", |ports| ports.edit_items(|port| port.set("port", 81)));
        assert_eq!(
            (before.to_string(), after.to_string()),
            (r#"{"ports":[{"port":80}]}"#.into(), r#"{"ports":[{"port":81}]}"#.into())
        );
    }

    #[test]
    fn a_value_is_two_words() {
        assert_eq!(size_of::<Value>(), 16);
    }
}
