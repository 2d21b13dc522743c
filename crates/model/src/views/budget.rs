use super::{Condition, Meta};
use crate::selector::LabelSelector;
use crate::{Map, Timestamp, Value, value, view};

/// The condition of a Pod that is about to be ended from outside.
pub const DISRUPTION_TARGET: &str = "DisruptionTarget";

view! {
    /// A PodDisruptionBudget.
    pub struct Budget<'a> {
        meta: Meta<'a> = metadata,
        min_available: &'a Value = spec.minAvailable,
        max_unavailable: &'a Value = spec.maxUnavailable,
        unhealthy_policy: &'a str = spec.unhealthyPodEvictionPolicy,
        observed_generation: i64 = status.observedGeneration,
        allowed: i64 = status.disruptionsAllowed,
        healthy: i64 = status.currentHealthy,
        desired: i64 = status.desiredHealthy,
        /// When each Pod was evicted that the controller has not yet seen leave.
        disrupted: &'a Map = status.disruptedPods,
    }
}

impl Budget<'_> {
    /// `None` selects no Pod, while an empty selector takes the whole namespace.
    pub fn selector(self) -> Option<LabelSelector> {
        LabelSelector::from_value(&self.0["spec"]["selector"])
    }

    /// Sets the number of disruptions allowed, and the condition that goes with it.
    pub fn allow(tree: &mut Value, allowed: i64, now: Timestamp) {
        let reason = if allowed > 0 { "SufficientPods" } else { "InsufficientPods" };
        Budget::report(tree, allowed, reason, "", now);
    }

    /// Allows nothing, because the budget cannot be worked out.
    pub fn fail(tree: &mut Value, cause: &str, now: Timestamp) {
        Budget::report(tree, 0, "SyncFailed", cause, now);
    }

    fn report(tree: &mut Value, allowed: i64, reason: &str, message: &str, now: Timestamp) {
        let status = if allowed > 0 { "True" } else { "False" };
        let mut condition =
            value!({"type": "DisruptionAllowed", "status": status, "reason": reason, "message": message});
        condition.set("observedGeneration", &tree["status"]["observedGeneration"]);
        tree["status"].set("disruptionsAllowed", allowed);
        Condition::set(tree, condition, now);
    }
}
