//! The taints that the autoscaler sets, and those that it looks past.

use towtank_model::views::{
    CORDON_TAINT, DISK_PRESSURE_TAINT, MEMORY_PRESSURE_TAINT, NO_NETWORK_TAINT, NOT_READY_TAINT, Node,
    PID_PRESSURE_TAINT, Taint, UNREACHABLE_TAINT,
};
use towtank_model::{Timestamp, Value, value};

use crate::Flags;

pub const HARD: &str = "ToBeDeletedByClusterAutoscaler";
pub const SOFT: &str = "DeletionCandidateOfClusterAutoscaler";

/// Taints that tell of a Node's present state, which a new Node would not share.
const PASSING: [&str; 13] = [
    HARD,
    SOFT,
    NOT_READY_TAINT,
    UNREACHABLE_TAINT,
    CORDON_TAINT,
    MEMORY_PRESSURE_TAINT,
    DISK_PRESSURE_TAINT,
    NO_NETWORK_TAINT,
    PID_PRESSURE_TAINT,
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cloudprovider.kubernetes.io/shutdown",
    "cloud.google.com/impending-node-termination",
    "NodeWithImpairedVolumes",
];

/// A Node counts as not ready for as long as it has one.
pub fn is_of_startup(key: &str, flags: &Flags) -> bool {
    let prefixes =
        ["startup-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/"];
    prefixes.iter().any(|prefix| key.starts_with(prefix))
        || flags.startup_taints.iter().chain(&flags.ignored_taints).any(|listed| listed == key)
}

pub fn is_passing(key: &str, flags: &Flags) -> bool {
    PASSING.contains(&key)
        || is_of_startup(key, flags)
        || key.starts_with("status-taint.cluster-autoscaler.kubernetes.io/")
        || flags.status_taints.iter().any(|listed| listed == key)
}

pub fn has(node: Node, key: &str) -> bool {
    node.taints().any(|taint| taint.key() == key)
}

pub fn remove(node: &mut Value, is_unwanted: impl Fn(&str) -> bool) {
    let kept: Vec<Value> =
        Node(node).taints().filter(|taint| !is_unwanted(taint.key())).map(|Taint(taint)| taint.clone()).collect();
    node["spec"].set("taints", Some(kept).filter(|kept| !kept.is_empty()));
}

/// Sets or clears [`HARD`] or [`SOFT`].
pub fn set(node: &mut Value, key: &str, is_wanted: bool, flags: &Flags, now: Timestamp) {
    if has(Node(node), key) == is_wanted {
        return;
    }
    if is_wanted {
        let effect = if key == HARD { "NoSchedule" } else { "PreferNoSchedule" };
        let taint = value!({"key": key, "value": now.as_second().to_string(), "effect": effect});
        node["spec"]["taints"].items_mut().push(taint);
    } else {
        remove(node, |other| other == key);
    }
    if key == HARD && flags.cordons {
        node["spec"].set("unschedulable", is_wanted.then_some(true));
    }
}
