use std::cmp::Ordering;

use super::node::Branch;
use super::{Str, Value, intern};

/// A JSON object, sorted by key, so that equal maps look alike and two can be walked side by side.
#[derive(Clone, PartialEq)]
pub struct Map(pub(super) Branch<(Str, Value)>);

/// Up to this size a scan, which mostly compares lengths, beats a binary search, which compares bytes.
const SCANNED: usize = 32;

/// The order of `str`. Most keys differ in their first byte, which spares a call to `memcmp`.
#[inline]
fn order(left: &str, right: &str) -> Ordering {
    left.bytes().next().cmp(&right.bytes().next()).then_with(|| left.cmp(right))
}

#[inline]
fn is_equal(left: &str, right: &str) -> bool {
    left.len() == right.len() && left.bytes().next() == right.bytes().next() && left == right
}

impl Map {
    pub const fn new() -> Self {
        Map(Branch(None))
    }

    /// Sorts the entries. Of two with one key the later wins, and `repeated` is told the key.
    pub fn from_entries(mut entries: Vec<(Str, Value)>, mut repeated: impl FnMut(&str)) -> Self {
        if !entries.is_sorted_by(|earlier, later| order(&earlier.0, &later.0).is_lt()) {
            entries.sort_by(|left, right| order(&left.0, &right.0));
            entries.dedup_by(|later, earlier| {
                let is_repeat = later.0 == earlier.0;
                if is_repeat {
                    repeated(&later.0);
                    std::mem::swap(later, earlier);
                }
                is_repeat
            });
        }
        Map(Branch::new(entries))
    }

    pub fn as_slice(&self) -> &[(Str, Value)] {
        self.0.items()
    }

    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    pub fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, (Str, Value)> {
        self.as_slice().iter()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    fn search(&self, key: &str) -> Result<usize, usize> {
        self.as_slice().binary_search_by(|(candidate, _)| order(candidate, key))
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        if self.len() <= SCANNED {
            self.iter().position(|(candidate, _)| is_equal(candidate, key))
        } else {
            self.search(key).ok()
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|index| &self.as_slice()[index].1)
    }

    /// The string under `key`: a label or an annotation.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn contains(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let index = self.position(key)?;
        Some(&mut self.0.to_mut()[index].1)
    }

    /// The value under `key`, which starts as null if it is new.
    pub fn entry(&mut self, key: &str) -> &mut Value {
        let found = self.search(key);
        let entries = self.0.to_mut();
        let index = found.unwrap_or_else(|index| {
            entries.insert(index, (intern(key), Value::Null));
            index
        });
        &mut entries[index].1
    }

    /// Unlike [`Value::set`], keeps a null.
    pub fn insert(&mut self, key: &str, value: impl Into<Value>) {
        *self.entry(key) = value.into();
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let index = self.position(key)?;
        Some(self.0.to_mut().remove(index).1)
    }

    pub fn retain(&mut self, keep: impl Fn(&str, &Value) -> bool) {
        if !self.iter().all(|(key, value)| keep(key, value)) {
            self.0.to_mut().retain(|(key, value)| keep(key, value));
        }
    }

    /// Changes the value under `key`, and copies the map only if the value did change.
    pub fn edit(&mut self, key: &str, edit: impl FnOnce(&mut Value)) {
        if let Some(index) = self.position(key) {
            self.edit_at(index, |_, value| edit(value));
        }
    }

    /// [`Map::edit`] by position in key order.
    pub fn edit_at(&mut self, index: usize, edit: impl FnOnce(&Str, &mut Value)) {
        if let Some(entries) = self.0.if_unshared() {
            let (key, value) = &mut entries[index];
            return edit(key, value);
        }
        let (key, before) = &self.as_slice()[index];
        let mut value = before.clone();
        edit(key, &mut value);
        if !value.is_same(before) {
            self.0.to_mut()[index].1 = value;
        }
    }
}

impl Default for Map {
    fn default() -> Self {
        Map::new()
    }
}

impl FromIterator<(Str, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Str, Value)>>(entries: I) -> Self {
        Map::from_entries(entries.into_iter().collect(), |_| ())
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = &'a (Str, Value);
    type IntoIter = std::slice::Iter<'a, (Str, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
