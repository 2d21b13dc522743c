//! The two plugins about Nodes that are not ready: one taints a new Node, and one lets Pods bear such taints a while.

use std::sync::LazyLock;

use towtank_model::views::{NOT_READY_TAINT, Node, Pod, UNREACHABLE_TAINT};
use towtank_model::{ApiError, Resource, Value, value};

use super::{Attributes, Plugin};

pub(super) struct TaintNodesByCondition;

impl Plugin for TaintNodesByCondition {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if attributes.creates(&Resource::NODES)
            && !Node(tree).taints().any(|taint| taint.key() == NOT_READY_TAINT && taint.effect() == "NoSchedule")
        {
            tree["spec"]["taints"].items_mut().push(value!({"key": NOT_READY_TAINT, "effect": "NoSchedule"}));
        }
        Ok(())
    }
}

pub(super) struct DefaultTolerationSeconds;

static TOLERATIONS: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [NOT_READY_TAINT, UNREACHABLE_TAINT]
        .map(|key| value!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}))
});

impl Plugin for DefaultTolerationSeconds {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if !attributes.writes(&Resource::PODS) {
            return Ok(());
        }
        for default in &*TOLERATIONS {
            let is_covered = Pod(tree).spec().tolerations().any(|own| {
                (own.key().is_empty() || default["key"] == own.key()) && matches!(own.effect(), "" | "NoExecute")
            });
            if !is_covered {
                tree["spec"]["tolerations"].items_mut().push(default.clone());
            }
        }
        Ok(())
    }
}
