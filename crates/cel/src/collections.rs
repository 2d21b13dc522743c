//! Lists and maps, which are either part of an object or built by the expression.

use std::collections::BTreeMap;
use std::sync::Arc;

use towtank_model::{Map, Str, Value};

use crate::library::printing::literal;
use crate::shape::{Form, Listing, unescape};
use crate::{Datum, Fault, Outcome, Shape};

#[derive(Clone)]
pub struct Items<'a> {
    source: Source<'a>,
    pub(crate) listing: &'a Listing,
}

#[derive(Clone)]
enum Source<'a> {
    Stored(&'a [Value], &'a Shape),
    Built(Arc<Vec<Datum<'a>>>),
}

impl<'a> FromIterator<Datum<'a>> for Items<'a> {
    fn from_iter<All: IntoIterator<Item = Datum<'a>>>(items: All) -> Items<'a> {
        Items { source: Source::Built(Arc::new(items.into_iter().collect())), listing: &Listing::Position }
    }
}

impl<'a> Items<'a> {
    pub(crate) fn stored(items: &'a [Value], list: &'a Shape) -> Items<'a> {
        match &list.form {
            Form::List(shape, listing) => Items { source: Source::Stored(items, shape), listing },
            _ => Items { source: Source::Stored(items, list), listing: &Listing::Position },
        }
    }

    pub(crate) fn len(&self) -> usize {
        match &self.source {
            Source::Stored(items, _) => items.len(),
            Source::Built(items) => items.len(),
        }
    }

    pub(crate) fn get(&self, index: usize) -> Option<Outcome<'a>> {
        match &self.source {
            Source::Stored(items, shape) => Some(Datum::of(items.get(index)?, shape)),
            Source::Built(items) => items.get(index).cloned().map(Ok),
        }
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    pub(crate) fn to_vec(&self) -> Result<Vec<Datum<'a>>, Fault> {
        self.iter().collect()
    }

    /// Whether adding to it means copying it.
    pub(crate) fn is_shared(&self) -> bool {
        !matches!(&self.source, Source::Built(items) if Arc::strong_count(items) == 1)
    }

    /// In a set or a keyed list, an item replaces the one that it is the same as.
    pub(crate) fn joined(self, more: &Items<'a>) -> Result<Items<'a>, Fault> {
        let listing = self.listing;
        let mut items = match self.source {
            Source::Built(items) => Arc::unwrap_or_clone(items),
            Source::Stored(..) => self.to_vec()?,
        };
        let mut places: BTreeMap<_, _> = items.iter().map_while(|item| listing.identity(item)).zip(0..).collect();
        for item in more.iter() {
            let (item, end) = (item?, items.len());
            match listing.identity(&item).map_or(end, |identity| *places.entry(identity).or_insert(end)) {
                place if place < end => items[place] = item,
                _ => items.push(item),
            }
        }
        Ok(Items { source: Source::Built(items.into()), listing })
    }
}

impl Listing {
    /// `None` where only an item's position tells it apart.
    pub(crate) fn identity(&self, item: &Datum) -> Option<String> {
        match (self, item) {
            (Listing::Position, _) => None,
            (Listing::Keys(names), Datum::Map(Entries::Stored(fields, _))) => {
                Some(format!("{:?}", names.iter().map(|name| fields.get(name)).collect::<Vec<_>>()))
            }
            _ => Some(literal(item).unwrap_or_default()),
        }
    }
}

#[derive(Clone)]
pub enum Entries<'a> {
    Stored(&'a Map, &'a Shape),
    Built(Arc<BTreeMap<Key, Datum<'a>>>),
}

/// A signed and an unsigned number that are equal are one key.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Bool(bool),
    Number(i128),
    Text(Str),
}

impl Key {
    pub(crate) fn of(datum: &Datum) -> Option<Key> {
        match datum {
            Datum::Bool(set) => Some(Key::Bool(*set)),
            Datum::Int(number) => Some(Key::Number((*number).into())),
            Datum::Uint(number) => Some(Key::Number((*number).into())),
            Datum::Double(number) if number.fract() == 0.0 => Some(Key::Number(*number as i128)),
            Datum::Text(text) => Some(Key::Text(text.clone())),
            _ => None,
        }
    }

    fn to_datum<'a>(&self) -> Datum<'a> {
        match self {
            Key::Bool(set) => Datum::Bool(*set),
            Key::Number(number) => i64::try_from(*number).map_or(Datum::Uint(*number as u64), Datum::Int),
            Key::Text(text) => Datum::Text(text.clone()),
        }
    }
}

impl<'a> Entries<'a> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Entries::Stored(entries, _) => entries.len(),
            Entries::Built(entries) => entries.len(),
        }
    }

    /// An object's field counts as absent if it is null, or if the schema does not know it.
    pub(crate) fn get(&self, key: &Datum) -> Option<Outcome<'a>> {
        match (self, key) {
            (Entries::Built(entries), _) => entries.get(&Key::of(key)?).cloned().map(Ok),
            (Entries::Stored(fields, shape @ Shape { form: Form::Object(_), .. }), Datum::Text(field)) => {
                let name = if field.contains("__") { unescape(field) } else { field.clone() };
                Some(Datum::of(fields.get(&name).filter(|value| !value.is_null())?, shape.property(&name)?))
            }
            (Entries::Stored(entries, shape), Datum::Text(key)) => {
                Some(Datum::of(entries.get(key)?, shape.of_key(key)))
            }
            (Entries::Stored(..), _) => None,
        }
    }

    pub(crate) fn iter(&self) -> Box<dyn Iterator<Item = (Datum<'a>, Outcome<'a>)> + '_> {
        match self {
            Entries::Built(entries) => Box::new(entries.iter().map(|(key, value)| (key.to_datum(), Ok(value.clone())))),
            &Entries::Stored(entries, shape) => Box::new(
                entries.iter().map(move |(key, value)| (Datum::text(key), Datum::of(value, shape.of_key(key)))),
            ),
        }
    }
}

impl Datum<'_> {
    /// How many items and entries, at any depth, the expression has built into it.
    pub(crate) fn built_parts(&self) -> usize {
        match self {
            Datum::List(Items { source: Source::Built(items), .. }) => {
                items.iter().map(|item| 1 + item.built_parts()).sum()
            }
            Datum::Map(Entries::Built(entries)) => entries.values().map(|value| 1 + value.built_parts()).sum(),
            Datum::Optional(Some(inner)) => inner.built_parts(),
            _ => 0,
        }
    }
}

impl Shape {
    fn of_key(&self, key: &str) -> &Shape {
        self.property(key).or(self.element()).map_or(Shape::any(), |shape| shape)
    }
}
