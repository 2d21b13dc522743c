//! From objects to sets of fields: what a write changed, and what a configuration states.

use super::element;
use super::field_set::{Builder, FieldSet};
use super::scope::blank;
use super::shape::{Namesakes, Shape, by_element};
use crate::patch::side_by_side;
use crate::{Memo, Str, Value};

#[derive(Clone, Default)]
pub struct Difference {
    /// Added, or given another value.
    pub set: FieldSet,
    pub removed: FieldSet,
}

impl Difference {
    pub fn touched(&self) -> FieldSet {
        self.set.union(&self.removed)
    }
}

/// Does not walk what the two share.
pub fn compare(old: &Value, new: &Value, shape: Shape) -> Difference {
    thread_local!(static NEW_POD_SPECS: Memo<Value, Difference> = Memo::default());
    match shape {
        Shape::Fields(ty) if ty.is_pod_spec() && old == blank(ty) => Memo::recall(&NEW_POD_SPECS, new, |new| {
            let Difference { set, removed } = compare_afresh(old, new, shape);
            Difference { set: set.shared(), removed }
        }),
        _ => compare_afresh(old, new, shape),
    }
}

fn compare_afresh(old: &Value, new: &Value, shape: Shape) -> Difference {
    let (mut set, mut removed) = (Builder::default(), Builder::default());
    let mut note = |element: &dyn Fn() -> Str, below: Difference| {
        set.add(element, below.set);
        removed.add(element, below.removed);
    };
    match shape {
        Shape::Fields(_) => {
            for (name, old, new) in side_by_side(old.entries(), new.entries()) {
                if !old.zip(new).is_some_and(|(old, new)| old.is_same(new)) {
                    note(&|| element::field(name), compare_places(old, new, shape.field(name)));
                }
            }
        }
        Shape::Items(list) if old != new => {
            let sides = [old, new].map(|side| by_element(side.items(), list));
            let [olds, news] = sides.each_ref().map(|side| side.iter().map(|(element, items)| (element, items)));
            for (element, old, new) in side_by_side(olds, news) {
                note(&|| element.clone(), compare_items(old, new, shape.item()));
            }
        }
        Shape::Items(_) | Shape::Whole => {}
    }
    let is_one_value = shape.is_whole(old) || shape.is_whole(new) || old.is_zero() && new.is_zero();
    Difference { set: set.finish(is_one_value && old != new), removed: removed.finish(false) }
}

fn compare_places(old: Option<&Value>, new: Option<&Value>, shape: Shape) -> Difference {
    match (old, new) {
        (Some(old), Some(new)) => compare(old, new, shape),
        _ => {
            let all = |value: Option<&Value>| value.map_or(FieldSet::EMPTY, |value| every_field(value, shape));
            Difference { set: all(new), removed: all(old) }
        }
    }
}

fn compare_items(old: Option<&Namesakes>, new: Option<&Namesakes>, shape: Shape) -> Difference {
    let all = |items: Option<&Namesakes>| items.map_or(FieldSet::EMPTY, |items| of_items(items, shape, every_field));
    match (old.map(Vec::as_slice), new.map(Vec::as_slice)) {
        (old, new) if old == new => Difference::default(),
        (Some([old]), Some([new])) => compare(old, new, shape),
        (Some([_, _, ..]), Some([_, _, ..])) => Difference { set: FieldSet::LEAF, removed: FieldSet::EMPTY },
        _ => Difference { set: all(new), removed: all(old) },
    }
}

/// Items that share a key cannot be told apart, so they are owned as one.
fn of_items(items: &Namesakes, shape: Shape, fields_of: fn(&Value, Shape) -> FieldSet) -> FieldSet {
    if let [only] = items[..] { fields_of(only, shape).with_itself() } else { FieldSet::LEAF }
}

/// The value and everything in it, containers included.
fn every_field(value: &Value, shape: Shape) -> FieldSet {
    let mut node = Builder::default();
    match shape {
        Shape::Whole => {}
        Shape::Fields(_) => {
            for (name, value) in value.entries() {
                let has_parts = matches!(value, Value::Map(_) | Value::List(_));
                let below = if has_parts { every_field(value, shape.field(name)) } else { FieldSet::LEAF };
                node.add(|| element::field(name), below);
            }
        }
        Shape::Items(list) => {
            for (element, items) in by_element(value.items(), list) {
                node.add(|| element, of_items(&items, shape.item(), every_field));
            }
        }
    }
    node.finish(true)
}

/// What someone who applies `value` has an opinion on. A struct's field that only leads to others is not among them.
pub fn stated_fields(value: &Value, shape: Shape) -> FieldSet {
    let mut node = Builder::default();
    match shape {
        _ if shape.is_whole(value) => return FieldSet::LEAF,
        Shape::Items(list) => {
            for (element, items) in by_element(value.items(), list) {
                node.add(|| element, of_items(&items, shape.item(), stated_fields));
            }
        }
        _ => {
            for (name, value) in value.entries() {
                let is_blank = value.is_zero() && value.as_list().is_none();
                let below = match shape.declared(name) {
                    Some(declared) if !is_blank => stated_fields(value, declared),
                    _ => stated_fields(value, shape.field(name)).with_itself(),
                };
                node.add(|| element::field(name), below);
            }
        }
    }
    node.finish(false)
}
