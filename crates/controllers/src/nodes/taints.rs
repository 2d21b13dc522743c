//! The taints that a Node's conditions call for.

use towtank_model::views::{Condition, Node, Taint};
use towtank_model::{Timestamp, Value, value};

use super::failure::readiness;
use crate::edit::remove_items;

const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

/// A taint, and the condition and status that bring it.
const BY_CONDITION: [[&str; 3]; 6] = [
    [NOT_READY, "Ready", "False"],
    [UNREACHABLE, "Ready", "Unknown"],
    ["node.kubernetes.io/memory-pressure", "MemoryPressure", "True"],
    ["node.kubernetes.io/disk-pressure", "DiskPressure", "True"],
    ["node.kubernetes.io/pid-pressure", "PIDPressure", "True"],
    ["node.kubernetes.io/network-unavailable", "NetworkUnavailable", "True"],
];

pub fn is_about_readiness(taint: Taint) -> bool {
    matches!(taint.key(), NOT_READY | UNREACHABLE)
}

/// The `NoExecute` taint that a Node's readiness calls for.
pub fn eviction_key(node: Node) -> Option<&'static str> {
    match readiness(node)? {
        "False" => Some(NOT_READY),
        "Unknown" => Some(UNREACHABLE),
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
    set(tree, UNSCHEDULABLE, "NoSchedule", node.is_cordoned(), now);
}

/// A `NoExecute` taint is only swapped or removed here, as its zone's rate decides when a Node gets one.
pub fn follow_conditions(tree: &mut Value, node: Node, may_evict: bool, now: Timestamp) {
    for [key, condition_type, status] in BY_CONDITION {
        let holds = Condition::of(node.0, condition_type).is_some_and(|condition| condition.status() == status);
        set(tree, key, "NoSchedule", holds, now);
    }
    let wanted = eviction_key(node).filter(|_| may_evict && is_evicting(node));
    for key in [NOT_READY, UNREACHABLE] {
        set(tree, key, "NoExecute", wanted == Some(key), now);
    }
}
