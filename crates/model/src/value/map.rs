use std::cmp::Ordering;
use std::ops::Range;

use super::layout::Layout;
use super::node::Branch;
use super::{Str, Value, intern};

/// A JSON object, sorted by key, so that equal maps look alike and two can be walked side by side.
#[derive(Clone)]
pub struct Map(pub(super) Layout);

/// A map's entries, in the order of their keys.
#[derive(Clone)]
pub struct Entries<'a> {
    map: &'a Map,
    places: Range<usize>,
}

/// Up to this size a scan, which mostly compares lengths, beats a binary search, which compares bytes.
pub(super) const SCANNED: usize = 32;

/// The order of `str`. Most keys differ in their first byte, which spares a call to `memcmp`.
#[inline]
fn order(left: &str, right: &str) -> Ordering {
    left.bytes().next().cmp(&right.bytes().next()).then_with(|| left.cmp(right))
}

#[inline]
fn is_equal(left: &str, right: &str) -> bool {
    left.len() == right.len() && left.bytes().next() == right.bytes().next() && left == right
}

fn search(entries: &[(Str, Value)], key: &str) -> Result<usize, usize> {
    entries.binary_search_by(|(candidate, _)| order(candidate, key))
}

#[inline]
fn position(entries: &[(Str, Value)], key: &str) -> Option<usize> {
    if entries.len() <= SCANNED {
        entries.iter().position(|(candidate, _)| is_equal(candidate, key))
    } else {
        search(entries, key).ok()
    }
}

impl Map {
    pub const fn new() -> Self {
        Map(Layout::Whole(Branch(None)))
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
        Map(Layout::Whole(Branch::new(entries)))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Layout::Whole(entries) => entries.items().len(),
            Layout::Patterned(map) => map.pattern.cells.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn iter(&self) -> Entries<'_> {
        Entries { map: self, places: 0..self.len() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    #[inline]
    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        match &self.0 {
            Layout::Whole(entries) => position(entries.items(), key),
            Layout::Patterned(map) => map.pattern.position(key),
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|index| self.at(index).1)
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
        Some(&mut self.to_mut()[index].1)
    }

    /// The value under `key`, which starts as null if it is new.
    pub fn entry(&mut self, key: &str) -> &mut Value {
        let entries = self.to_mut();
        let index = search(entries, key).unwrap_or_else(|index| {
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
        Some(self.to_mut().remove(index).1)
    }

    pub fn retain(&mut self, keep: impl Fn(&str, &Value) -> bool) {
        if !self.iter().all(|(key, value)| keep(key, value)) {
            self.to_mut().retain(|(key, value)| keep(key, value));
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
        if let Layout::Whole(whole) = &mut self.0
            && let Some(entries) = whole.if_unshared()
        {
            let (key, value) = &mut entries[index];
            return edit(key, value);
        }
        let (key, before) = self.at(index);
        let mut value = before.clone();
        edit(key, &mut value);
        if !value.is_same(before) {
            self.to_mut()[index].1 = value;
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

impl<'a> FromIterator<(&'a Str, &'a Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (&'a Str, &'a Value)>>(entries: I) -> Self {
        entries.into_iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a Str, &'a Value);
    type IntoIter = Entries<'a>;

    fn into_iter(self) -> Entries<'a> {
        self.iter()
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a Str, &'a Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.places.next().map(|place| self.map.at(place))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.places.size_hint()
    }
}

impl DoubleEndedIterator for Entries<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.places.next_back().map(|place| self.map.at(place))
    }
}

impl ExactSizeIterator for Entries<'_> {}
