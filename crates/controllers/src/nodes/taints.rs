//! The taints that a Node's conditions call for.

use towtank_model::views::{
    CORDON_TAINT, Condition, DISK_PRESSURE_TAINT, MEMORY_PRESSURE_TAINT, NO_NETWORK_TAINT, NOT_READY_TAINT, Node,
    PID_PRESSURE_TAINT, Taint, UNREACHABLE_TAINT,
};
use towtank_model::{Timestamp, Value, value};

use super::failure::readiness;
use crate::edit::remove_items;

/// A taint, and the condition and status that bring it.
const BY_CONDITION: [[&str; 3]; 6] = [
    [NOT_READY_TAINT, "Ready", "False"],
    [UNREACHABLE_TAINT, "Ready", "Unknown"],
    [MEMORY_PRESSURE_TAINT, "MemoryPressure", "True"],
    [DISK_PRESSURE_TAINT, "DiskPressure", "True"],
    [PID_PRESSURE_TAINT, "PIDPressure", "True"],
    [NO_NETWORK_TAINT, "NetworkUnavailable", "True"],
];

pub fn is_about_readiness(taint: Taint) -> bool {
    matches!(taint.key(), NOT_READY_TAINT | UNREACHABLE_TAINT)
}

/// The `NoExecute` taint that a Node's readiness calls for.
pub fn eviction_key(node: Node) -> Option<&'static str> {
    match readiness(node)? {
        "False" => Some(NOT_READY_TAINT),
        "Unknown" => Some(UNREACHABLE_TAINT),
        _ => None,
    }
}

pub fn is_evicting(node: Node) -> bool {
    node.taints().any(|taint| taint.effect() == "NoExecute" && is_about_readiness(taint))
}

/// Adds or removes one taint.
pub fn set(tree: &mut Value, key: &str, effect: &str, is_wanted: bool, now: Timestamp) {
    let is_it = |taint: Taint| taint.key() == key && taint.effect() == effect;
    if !is_wanted {
        tree.edit("spec", |spec| remove_items(spec, "taints", |taint| is_it(Taint(taint))));
    } else if !Node(tree).taints().any(is_it) {
        tree["spec"]["taints"].items_mut().push(value!({"key": key, "effect": effect, "timeAdded": now}));
    }
}

pub fn follow_cordon(tree: &mut Value, node: Node, now: Timestamp) {
    set(tree, CORDON_TAINT, "NoSchedule", node.is_cordoned(), now);
}

/// A `NoExecute` taint is only swapped or removed here, as its zone's rate decides when a Node gets one.
pub fn follow_conditions(tree: &mut Value, node: Node, may_evict: bool, now: Timestamp) {
    for [key, condition_type, status] in BY_CONDITION {
        let holds = Condition::of(node.0, condition_type).is_some_and(|condition| condition.status() == status);
        set(tree, key, "NoSchedule", holds, now);
    }
    let wanted = eviction_key(node).filter(|_| may_evict && is_evicting(node));
    for key in [NOT_READY_TAINT, UNREACHABLE_TAINT] {
        set(tree, key, "NoExecute", wanted == Some(key), now);
    }
}
