//! A Node's failure, as its annotations store it.

use towtank_model::views::{BETA_ZONE_LABEL, Condition, Node, ZONE_LABEL};
use towtank_model::{Duration, Timestamp, Value, time};

/// What users set. `false` asks the kubelet to come back.
pub const FAILED: &str = "towtank/failed";
/// When the failure was first seen. It outlasts [`FAILED`] until the kubelet has reported again.
pub const FAILED_AT: &str = "towtank/failed-at";
/// On a Node that was not Ready in an export.
const EXPORTED_UNREADY: &str = "towtank/exported-unready";

/// kube-controller-manager's `--node-monitor-grace-period`.
const GRACE_PERIOD: Duration = Duration::from_secs(50);

pub fn zone_of(node: Node<'_>) -> Option<&str> {
    let labels = node.meta().labels();
    labels.text(ZONE_LABEL).or_else(|| labels.text(BETA_ZONE_LABEL))
}

pub fn has_failed(node: Node) -> bool {
    node.meta().annotations().text(FAILED).is_some_and(|text| text != "false")
}

pub fn failed_at(node: Node) -> Option<Timestamp> {
    time::parse(node.meta().annotations().text(FAILED_AT)?)
}

/// When the control plane gives up on a kubelet that went silent at `failed_at`.
pub fn noticed_at(failed_at: Timestamp) -> Timestamp {
    time::after(failed_at, GRACE_PERIOD)
}

pub fn is_returning(node: Node) -> bool {
    let annotations = node.meta().annotations();
    !has_failed(node) && (annotations.contains(FAILED) || annotations.contains(FAILED_AT))
}

/// Whether there is a record that no longer holds.
pub fn is_over(node: Node) -> bool {
    is_returning(node) || (node.is_ready() && is_left_as_exported(node))
}

pub fn forget(node: &mut Value) {
    let annotations = &mut node["metadata"]["annotations"];
    annotations.entries_mut().retain(|key, _| ![FAILED, FAILED_AT, EXPORTED_UNREADY].contains(&key));
}

/// Has an exported Node that is not Ready keep its taints and its Pods. Says whether that changed it.
pub fn mark_if_unready(tree: &mut Value) -> bool {
    let node = Node(tree);
    let is_due =
        readiness(node).is_some_and(|status| status != "True") && !has_failed(node) && !is_left_as_exported(node);
    if is_due {
        tree["metadata"]["annotations"].set(EXPORTED_UNREADY, "true");
    }
    is_due
}

pub fn is_left_as_exported(node: Node) -> bool {
    node.meta().annotations().contains(EXPORTED_UNREADY) && !has_failed(node)
}

/// The status of the Ready condition, which a Node lacks until it has registered.
pub fn readiness(node: Node<'_>) -> Option<&str> {
    Condition::of(node.0, "Ready").map(Condition::status)
}

/// What a Node's kubelet is able to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ability {
    Everything,
    /// It finishes deletions, but runs nothing.
    Stopping,
    Nothing,
}

impl Ability {
    pub fn of(node: Node) -> Ability {
        match readiness(node) {
            _ if has_failed(node) => Ability::Nothing,
            Some("True") => Ability::Everything,
            Some("False") => Ability::Stopping,
            _ => Ability::Nothing,
        }
    }
}
