//! Lays an applied configuration over the live object.

use rustc_hash::FxHashMap;

use super::element;
use super::shape::Shape;
use crate::patch::side_by_side;
use crate::schema::ListType;
use crate::{Str, Value};

/// Removes nothing from a container, not even for a null. What does not change stays shared with `live`.
pub fn merge(live: &Value, config: &Value, shape: Shape) -> Value {
    if !shape.has_parts(live) || shape.is_whole(config) {
        return if live == config { live.clone() } else { config.clone() };
    }
    if let Shape::Items(list) = shape {
        let merged = merge_items(live.items(), config.items(), list);
        return if merged == live.items() { live.clone() } else { merged.into() };
    }
    let mut is_changed = false;
    let fields = side_by_side(live.entries(), config.entries()).filter_map(|(name, old, new)| {
        let merged = match (old, new) {
            (Some(old), Some(new)) => merge(old, new, shape.field(name)),
            _ => old.or(new)?.clone(),
        };
        is_changed |= !old.is_some_and(|old| old.is_same(&merged));
        Some((name.clone(), merged))
    });
    let merged = Value::Map(fields.collect());
    if is_changed { merged } else { live.clone() }
}

/// The configuration's items come in its order. Those that only the live list has keep their order, and stay ahead of
/// the next item that the two have in common.
fn merge_items(live: &[Value], config: &[Value], list: &ListType) -> Vec<Value> {
    let places: FxHashMap<Str, usize> = config.iter().map(|item| element::item(item, list)).zip(0..).collect();
    let live: Vec<_> = live.iter().map(|item| (item, places.get(&element::item(item, list)).copied())).collect();
    // Items that repeat a key are replaced, not merged.
    let mut counterparts: Vec<Option<&Value>> = vec![None; config.len()];
    for (item, place) in &live {
        if let Some(place) = place {
            counterparts[*place] = Some(counterparts[*place].map_or(item, |_| &Value::Null));
        }
    }
    let mut common = (0..config.len()).filter(|place| counterparts[*place].is_some()).peekable();
    let mut live = live.into_iter().peekable();
    let mut merged = Vec::new();
    for (place, item) in config.iter().enumerate() {
        let awaited = common.peek().copied();
        let comes_first = |wanted: Option<usize>| wanted.is_none() || awaited.is_some() && wanted != awaited;
        while let Some((earlier, wanted)) = live.next_if(|(_, wanted)| comes_first(*wanted)) {
            merged.extend(wanted.is_none().then(|| earlier.clone()));
        }
        live.next_if(|(_, wanted)| *wanted <= Some(place));
        common.next_if_eq(&place);
        merged.push(merge(counterparts[place].unwrap_or(&Value::Null), item, Shape::of(&list.item)));
    }
    merged.extend(live.filter(|(_, wanted)| wanted.is_none()).map(|(item, _)| item.clone()));
    merged
}
