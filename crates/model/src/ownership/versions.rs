//! Managers that speak other versions of a kind, in which its fields have other names.

use std::collections::BTreeMap;

use super::Writer;
use super::compare::{Difference, compare};
use super::entries::{Entries, Entry};
use super::field_set::FieldSet;
use super::shape::Shape;
use crate::schema::Type;
use crate::{Str, Value};

pub trait Versions {
    /// `None` for the writer's own version, and for any whose fields are taken to be the same.
    fn type_of(&self, api_version: &str) -> Option<&Type>;

    fn convert(&self, tree: &Value, api_version: &str) -> Value;
}

/// For a kind whose versions agree.
impl Versions for () {
    fn type_of(&self, _api_version: &str) -> Option<&Type> {
        None
    }

    fn convert(&self, tree: &Value, _api_version: &str) -> Value {
        tree.clone()
    }
}

/// What one write changes, as the managers of other versions see it.
pub(super) struct Elsewhere(BTreeMap<Str, Difference>);

/// A set of fields, in the terms of each manager.
pub(super) struct Spoken {
    own: FieldSet,
    others: BTreeMap<Str, FieldSet>,
}

impl Elsewhere {
    pub fn compare(entries: &Entries, old: &Value, new: &Value, versions: &dyn Versions) -> Elsewhere {
        let mut differences = BTreeMap::new();
        for version in entries.0.iter().map(Entry::version) {
            if let Some(ty) = versions.type_of(version).filter(|_| !differences.contains_key(version)) {
                let (old, new) = (versions.convert(old, version), versions.convert(new, version));
                differences.insert(version.into(), compare(&old, &new, Shape::of(ty)));
            }
        }
        Elsewhere(differences)
    }

    /// `own` in the writer's version, and `part` of the difference in each other.
    pub fn beside(&self, own: FieldSet, part: fn(&Difference) -> FieldSet, writer: &Writer) -> Spoken {
        let other = |(version, difference): (&Str, _)| (version.clone(), writer.within_reach(part(difference)));
        Spoken { own: writer.within_reach(own), others: self.0.iter().map(other).collect() }
    }
}

impl Spoken {
    pub fn alike(own: FieldSet) -> Spoken {
        Spoken { own, others: BTreeMap::new() }
    }

    pub fn by(&self, entry: &Entry) -> &FieldSet {
        if self.others.is_empty() { &self.own } else { self.others.get(entry.version()).unwrap_or(&self.own) }
    }
}
