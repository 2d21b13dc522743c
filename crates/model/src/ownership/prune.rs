//! Removes what an applier used to state and nobody owns any more.

use std::collections::BTreeMap;

use super::Writer;
use super::compare::stated_fields;
use super::element;
use super::entries::{Entries, Entry};
use super::field_set::FieldSet;
use super::shape::Shape;
use super::versions::Versions;
use crate::Value;

/// `previous` is what the applier stated last time, `others` what the other managers have, and `stated` its new fields.
///
/// A struct or an item that nobody owns a part of goes whole, with the defaults in it.
pub fn prune(
    merged: &Value,
    previous: &Entry,
    (others, stated): (&Entries, &FieldSet),
    writer: &Writer,
    versions: &dyn Versions,
) -> Value {
    let version_of =
        |entry: &Entry| versions.type_of(entry.version()).map_or(writer.api_version, |_| entry.version()).to_owned();
    let shape = |version: &str| Shape::of(versions.type_of(version).unwrap_or(writer.ty));
    let present = |value: &Value, version: &str| {
        with_structs(&stated_fields(&versions.convert(value, version), shape(version)), shape(version))
    };
    let without =
        |unwanted: &FieldSet, version: &str| remove(&versions.convert(merged, version), unwanted, shape(version));
    let mut owned = BTreeMap::from([(writer.api_version.to_owned(), vec![stated.clone()])]);
    others.0.iter().for_each(|entry| owned.entry(version_of(entry)).or_default().push(entry.fields()));

    let last = &version_of(previous);
    let previous = with_structs(&previous.fields(), shape(last));
    let mut pruned = without(&previous, last);
    for (version, sets) in &owned {
        let wanted = present(&pruned, version).union(&with_structs(&FieldSet::union_of(sets), shape(version)));
        pruned = without(&present(merged, version).difference(&wanted), version);
    }
    let gone = present(merged, last).difference(&present(&pruned, last));
    versions.convert(&without(&gone.intersection(&previous), last), writer.api_version)
}

/// Adds each declared field that leads to a member.
fn with_structs(fields: &FieldSet, shape: Shape) -> FieldSet {
    fields.map_children(|element, child| match element.strip_prefix("f:").and_then(|name| shape.declared(name)) {
        Some(declared) => with_structs(&child, declared).with_itself(),
        None => with_structs(&child, shape.under(element)),
    })
}

/// A container that loses its last part becomes null.
fn remove(value: &Value, unwanted: &FieldSet, shape: Shape) -> Value {
    if !unwanted.has_children() || shape.is_whole(value) {
        return value.clone();
    }
    let keep = |part: &Value, element: &str, shape: Shape| {
        let below = unwanted.child(element);
        (!below.is_member()).then(|| remove(part, &below, shape))
    };
    let kept: Value = if let Shape::Items(list) = shape {
        value.items().iter().filter_map(|item| keep(item, &element::item(item, list), shape.item())).collect()
    } else {
        let fields = (value.entries().iter())
            .filter_map(|(name, part)| Some((name.clone(), keep(part, &element::field(name), shape.field(name))?)));
        Value::Map(fields.collect())
    };
    if kept.is_zero() { Value::Null } else { kept }
}
