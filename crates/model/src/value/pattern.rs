//! Maps that are alike but not equal, such as the specs of one template's Pods, hold what they have in common once.
//!
//! A pattern holds nothing that its maps would not hold themselves, so it keeps no dead object alive.

use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use super::layout::WeakMap;
use super::node::Summary;
use super::slots::Slots;
use super::tags::Tags;
use super::{Map, Str, Value};

/// A smaller map gains nothing, and a larger one is searched by halves.
const SIZES: RangeInclusive<usize> = 3..=super::map::SCANNED;

/// A pattern is too loose for a map if a new one would leave it this many fewer values of its own.
const LOOSENESS: usize = 2;

/// One close neighbour may be chance, such as another revision of the same object.
const PATIENCE: u8 = 2;

pub(super) struct Pattern {
    pub cells: Box<[(Str, Cell)]>,
    tags: Tags,
    gaps: usize,
}

pub(super) enum Cell {
    Common(Value),
    /// A place among each map's own values.
    Gap(usize),
}

/// A shared map, as a pattern and what fills its gaps.
pub(super) struct Patterned {
    pub summary: Summary,
    pub pattern: Arc<Pattern>,
    own: Box<[Value]>,
}

impl Patterned {
    /// `pattern` must fit `entries`.
    pub fn new(summary: Summary, pattern: Arc<Pattern>, entries: Vec<(Str, Value)>) -> Patterned {
        let mut own = Vec::with_capacity(pattern.gaps);
        let in_gaps = entries.into_iter().zip(&pattern.cells).filter(|(_, (_, cell))| matches!(cell, Cell::Gap(_)));
        own.extend(in_gaps.map(|((_, value), _)| value));
        Patterned { summary, pattern, own: own.into() }
    }

    #[inline]
    pub fn value<'a>(&'a self, cell: &'a Cell) -> &'a Value {
        match cell {
            Cell::Common(value) => value,
            Cell::Gap(place) => &self.own[*place],
        }
    }
}

impl Pattern {
    fn between(entries: &[(Str, Value)], other: &Map) -> Pattern {
        let mut gaps = 0;
        let cell = |((key, ours), theirs): (&(Str, Value), &Value)| {
            if ours.is_same(theirs) {
                return (key.clone(), Cell::Common(ours.clone()));
            }
            gaps += 1;
            (key.clone(), Cell::Gap(gaps - 1))
        };
        let tags = Tags::of(entries.iter().map(|(key, _)| key.as_str()));
        Pattern { cells: entries.iter().zip(other.values()).map(cell).collect(), tags, gaps }
    }

    #[inline]
    pub fn position(&self, key: &str) -> Option<usize> {
        self.tags.find(key, |place| self.cells[place].0 == key)
    }

    fn fits(&self, entries: &[(Str, Value)]) -> bool {
        let fits = |((key, cell), (their_key, value)): (&(Str, Cell), &(Str, Value))| {
            key == their_key && !matches!(cell, Cell::Common(common) if !common.is_same(value))
        };
        self.cells.len() == entries.len() && self.cells.iter().zip(entries).all(fits)
    }
}

/// What one thread has lately seen of each set of keys, by its hash.
#[derive(Default)]
pub(super) struct Patterns(Slots<Sighting>);

struct Sighting {
    last: WeakMap,
    /// The last used first.
    patterns: [Weak<Pattern>; 3],
    /// For how many maps in a row the best of them was too loose.
    loose_fits: u8,
}

impl Patterns {
    /// The pattern to give a map whose values are shared already, if there is one.
    pub fn choose(&mut self, keys_hash: u32, entries: &[(Str, Value)]) -> Option<Arc<Pattern>> {
        let seen = self.0.get_mut(keys_hash).filter(|_| SIZES.contains(&entries.len()))?;
        let last = seen.last.upgrade().filter(|last| last.len() == entries.len());
        let alive = seen.patterns.iter().enumerate().filter_map(|(place, pattern)| Some((place, pattern.upgrade()?)));
        let best = alive.filter(|(_, pattern)| pattern.fits(entries)).min_by_key(|(_, pattern)| pattern.gaps);
        if let Some((place, pattern)) = best {
            let differing = |last: &Map| last.values().zip(entries).filter(|(old, new)| !old.is_same(&new.1)).count();
            let is_loose = last.as_ref().is_some_and(|last| differing(last) + LOOSENESS <= pattern.gaps);
            seen.loose_fits = if is_loose { seen.loose_fits + 1 } else { 0 };
            if seen.loose_fits <= PATIENCE {
                seen.patterns[..=place].rotate_right(1);
                return Some(pattern);
            }
        }
        seen.loose_fits = 0;
        let pattern = Arc::new(Pattern::between(entries, &last?));
        seen.patterns.rotate_right(1);
        seen.patterns[0] = Arc::downgrade(&pattern);
        Some(pattern)
    }

    pub fn note(&mut self, keys_hash: u32, map: &Map) {
        if !SIZES.contains(&map.len()) {
            return;
        }
        match self.0.get_mut(keys_hash) {
            Some(seen) => seen.last = map.downgrade(),
            None => {
                self.0.put(keys_hash, Sighting { last: map.downgrade(), patterns: Default::default(), loose_fits: 0 })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::layout::Layout;
    use super::*;
    use crate::{Seed, value};

    fn own_values(value: &Value) -> usize {
        match &value.entries().0 {
            Layout::Whole(_) => value.entries().len(),
            Layout::Patterned(map) => map.own.len(),
        }
    }

    fn shared(mut value: Value) -> Value {
        value.share();
        value
    }

    #[test]
    fn the_maps_of_each_template_come_to_hold_only_what_is_their_own() {
        let pod = |number: i64| value!({"a": number / 10, "b": [number / 10], "c": "same", "name": number});
        let pods: Vec<Value> = (0..30).map(pod).map(shared).collect();
        assert_eq!([0, 9, 10, 19, 29].map(|number| own_values(&pods[number])), [4, 1, 3, 1, 1]);
    }

    #[test]
    fn a_map_reads_and_changes_alike_with_a_pattern_and_without() {
        let draw = |seed: Seed| {
            let entry = |key: &str| (key.into(), value!([seed.with(key).below(7).saturating_sub(4) as i64]));
            Value::Map(
                ["a", "b", "c", "d", "e"]
                    .into_iter()
                    .filter(|key| seed.with("kept").with(key).below(9) > 0)
                    .map(entry)
                    .collect(),
            )
        };
        let all: Vec<_> = (0..2_000).map(|number| (draw(Seed(number)), shared(draw(Seed(number))))).collect();
        assert!(all.iter().any(|(plain, shared)| own_values(shared) < own_values(plain)));
        for (plain, shared) in all {
            assert!(plain == shared && shared.entries().iter().rev().eq(plain.entries().iter().rev()));
            assert_eq!((plain.weight(), &plain["c"], plain.get("f")), (shared.weight(), &shared["c"], shared.get("f")));
            let [changed, expected] = [&shared, &plain].map(|before| {
                let mut map = before.clone();
                map.edit("a", |list| list.items_mut().push(true.into()));
                map.set("bb", 1);
                map.remove("e");
                map
            });
            assert_eq!((changed.to_string(), shared.to_string()), (expected.to_string(), plain.to_string()));
        }
    }
}
