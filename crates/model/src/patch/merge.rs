//! JSON merge patch, RFC 7386.

use super::side_by_side;
use crate::Value;

/// Maps merge key by key, a null removes its key, and anything else replaces what was there.
pub fn merge_patch(target: &Value, patch: &Value) -> Value {
    match (target, patch) {
        (Value::Map(target), Value::Map(patch)) => {
            let merged = side_by_side(target, patch).filter_map(|(key, old, change)| {
                let value = match change {
                    None => old?.clone(),
                    Some(Value::Null) => return None,
                    Some(change) => merge_patch(old.unwrap_or(&Value::Null), change),
                };
                Some((key.clone(), value))
            });
            Value::Map(merged.collect())
        }
        (Value::Map(_), _) => patch.clone(),
        _ => without_nulls(patch),
    }
}

/// A new value has nothing for its nulls to remove. Unlike the RFC, Kubernetes drops them inside lists too.
pub(super) fn without_nulls(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(without_nulls).collect(),
        Value::Map(entries) => {
            let set = entries.iter().filter(|(_, value)| !value.is_null());
            Value::Map(set.map(|(key, value)| (key.clone(), without_nulls(value))).collect())
        }
        _ => value.clone(),
    }
}
