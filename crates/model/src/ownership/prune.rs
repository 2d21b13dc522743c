//! Removes what an applier used to state and nobody owns any more.

use super::compare::stated_fields;
use super::element;
use super::field_set::FieldSet;
use super::shape::Shape;
use crate::Value;

/// `previous` is what the applier stated last time, and `owned` what every manager has now, the applier included.
///
/// A struct or an item that nobody owns a part of goes whole, with the defaults in it.
pub fn prune(merged: &Value, previous: &FieldSet, owned: &FieldSet, shape: Shape) -> Value {
    let present = |value: &Value| with_structs(&stated_fields(value, shape), shape);
    let (previous, everything) = (with_structs(previous, shape), present(merged));
    let wanted = present(&remove(merged, &previous, shape)).union(&with_structs(owned, shape));
    let surviving = present(&remove(merged, &everything.difference(&wanted), shape));
    remove(merged, &everything.difference(&surviving).intersection(&previous), shape)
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
