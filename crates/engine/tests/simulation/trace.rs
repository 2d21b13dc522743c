//! One line for each change, for reading a replay.

use towtank_model::{Value, value};
use towtank_store::Change;

pub fn line(change: &Change) -> String {
    let (tree, nothing) = (change.object().tree(), value!({}));
    let detail = match change {
        _ if change.key().resource.plural() == "events" => format!("{} {}", tree["reason"], tree["message"]),
        Change::Modified { before, .. } => difference(before.tree(), tree).unwrap_or(nothing).to_string(),
        _ => change.object().uid().into(),
    };
    format!("{} {} {} {detail}", change.revision(), change.event_type(), change.key())
}

/// As a merge patch, less the fields' owners.
fn difference(before: &Value, after: &Value) -> Option<Value> {
    if before == after || !matches!((before, after), (Value::Map(_), Value::Map(_))) {
        return (before != after).then(|| after.clone());
    }
    let mut patch = value!({});
    for key in before.entries().keys().chain(after.entries().keys()).filter(|key| *key != "managedFields") {
        if let Some(part) = difference(&before[key.as_str()], &after[key.as_str()]) {
            patch.set(key, part);
        }
    }
    (!patch.entries().is_empty()).then_some(patch)
}
