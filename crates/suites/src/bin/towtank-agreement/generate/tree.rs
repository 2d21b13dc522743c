//! JSON pointers, patches between two trees, and seeded draws.

use serde_json::{Map, Value, json};
use towtank_model::Seed;

pub fn pick<T>(items: &[T], seed: Seed) -> Option<&T> {
    items.get(seed.below(items.len() as u64) as usize)
}

pub fn chance(seed: Seed, purpose: &str, percent: u64) -> bool {
    seed.with(purpose).below(100) < percent
}

fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The pointer of everything inside `value`.
pub fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(entries) => entries.iter().map(|(key, value)| (child("", key), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(place, item)| (format!("/{place}"), item)).collect(),
        _ => Vec::new(),
    };
    let below = |(own, value): (String, _)| {
        [String::new()].into_iter().chain(pointers(value)).map(move |rest| format!("{own}{rest}"))
    };
    children.into_iter().flat_map(below).collect()
}

pub fn remove(value: &mut Value, pointer: &str) {
    let Some((parent, key)) = pointer.rsplit_once('/') else { return };
    match (value.pointer_mut(parent), key.parse::<usize>()) {
        (Some(Value::Object(entries)), _) => drop(entries.remove(&key.replace("~1", "/").replace("~0", "~"))),
        (Some(Value::Array(items)), Ok(place)) if place < items.len() => drop(items.remove(place)),
        _ => {}
    }
}

pub fn json_patch(old: &Value, new: &Value, pointer: &str) -> Vec<Value> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Object(old), Value::Object(new)) => {
            let gone = old.keys().filter(|key| !new.contains_key(*key));
            let changed = new.iter().flat_map(|(key, value)| match old.get(key) {
                Some(before) => json_patch(before, value, &child(pointer, key)),
                None => vec![json!({"op": "add", "path": child(pointer, key), "value": value})],
            });
            changed.chain(gone.map(|key| json!({"op": "remove", "path": child(pointer, key)}))).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (0..old.len())
            .flat_map(|place| json_patch(&old[place], &new[place], &format!("{pointer}/{place}")))
            .collect(),
        _ => vec![json!({"op": "replace", "path": pointer, "value": new})],
    }
}

pub fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Value::Object(before), Value::Object(after)) = (old, new) else { return new.clone() };
    let gone = before.keys().filter(|key| !after.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = after.iter().filter(|(key, value)| old[key] != **value);
    Map::from_iter(changed.map(|(key, value)| (key.clone(), merge_patch(&old[key], value))).chain(gone)).into()
}

/// A merge patch in which an item with a `name` is added unless it is there, and any other is merged into the first.
pub fn supply(target: &mut Value, wanted: &Value) {
    match (&mut *target, wanted) {
        (Value::Object(entries), Value::Object(wanted)) => {
            for (key, value) in wanted {
                match value {
                    Value::Null => drop(entries.remove(key)),
                    _ => supply(entries.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (Value::Array(items), Value::Array(wanted)) if !items.is_empty() && wanted.iter().all(Value::is_object) => {
            for item in wanted {
                match item.get("name") {
                    Some(name) if items.iter().any(|present| present["name"] == *name) => {}
                    Some(_) => items.push(item.clone()),
                    None => supply(&mut items[0], item),
                }
            }
        }
        (_, Value::Object(_)) => {
            *target = json!({});
            supply(target, wanted);
        }
        _ => *target = wanted.clone(),
    }
}
