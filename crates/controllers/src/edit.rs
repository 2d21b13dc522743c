//! Edits that leave a tree as the API would store it, so that comparing trees tells whether a write is needed.

use towtank_model::views::{Condition, DISRUPTION_TARGET, Pod};
use towtank_model::{Object, Part, Timestamp, Value, Write, value};

pub fn update_if_changed(current: &Object, part: Part, tree: Value) -> Option<Write> {
    (tree != *current.tree()).then(|| Write::Update { current: current.clone(), part, tree })
}

/// Sets a field that is left out when it is zero or empty.
pub fn set_or_omit(parent: &mut Value, key: &str, value: impl Into<Value>) {
    let value = Some(value.into()).filter(|value| !value.is_zero()).unwrap_or_default();
    if *parent.get(key).unwrap_or(&Value::Null) != value {
        parent.set(key, value);
    }
}

/// Takes items out of the list under `key`, and the list too if that empties it.
pub fn remove_items(parent: &mut Value, key: &str, is_unwanted: impl Fn(&Value) -> bool) {
    let items = parent.get(key).map_or(&[][..], Value::items);
    if items.iter().any(&is_unwanted) {
        let kept: Value = items.iter().filter(|item| !is_unwanted(item)).collect();
        set_or_omit(parent, key, kept);
    }
}

pub fn remove_condition(tree: &mut Value, condition_type: &str) {
    tree.edit("status", |status| remove_items(status, "conditions", |condition| condition["type"] == condition_type));
}

/// Says on a Pod why it is about to be deleted.
pub fn mark_disrupted(pod: &mut Value, reason: &str, message: &str, now: Timestamp) {
    let mut condition = value!({"type": DISRUPTION_TARGET, "status": "True", "reason": reason, "message": message});
    set_or_omit(&mut condition, "observedGeneration", Pod(pod).meta().generation());
    Condition::set(pod, condition, now);
}

pub fn remove_owners(tree: &mut Value, is_unwanted: impl Fn(&str) -> bool) {
    remove_items(&mut tree["metadata"], "ownerReferences", |owner| is_unwanted(owner["uid"].text()));
}

pub fn remove_finalizer(tree: &mut Value, finalizer: &str) {
    remove_items(&mut tree["metadata"], "finalizers", |held| *held == finalizer);
}

/// The write that lets go of an object.
pub fn release(object: &Object, finalizer: &str) -> Write {
    Write::update(object, Part::Main, |tree| remove_finalizer(tree, finalizer))
}
