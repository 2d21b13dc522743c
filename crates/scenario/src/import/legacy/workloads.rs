//! Old controllers, disruption budgets and horizontal autoscalers.

use towtank_model::{Value, value};

use super::default;

pub fn convert_controller(tree: &mut Value, old: &str) {
    if !old.ends_with("/v1beta1") {
        return;
    }
    let labels = tree["spec"]["template"]["metadata"]["labels"].clone();
    if !labels.is_zero() {
        default(&mut tree["metadata"], "labels", &labels);
        default(&mut tree["spec"], "selector", value!({"matchLabels": labels}));
    }
    let kind = tree["kind"].to_str();
    let spec = &mut tree["spec"];
    match (kind.as_str(), old) {
        ("Deployment", "extensions/v1beta1") => {
            default(spec, "revisionHistoryLimit", i32::MAX);
            default(spec, "progressDeadlineSeconds", i32::MAX);
            if spec["strategy"]["type"] != "Recreate" {
                default(&mut spec["strategy"]["rollingUpdate"], "maxUnavailable", 1);
                default(&mut spec["strategy"]["rollingUpdate"], "maxSurge", 1);
            }
        }
        ("Deployment", _) => default(spec, "revisionHistoryLimit", 2),
        ("DaemonSet" | "StatefulSet", _) => default(&mut spec["updateStrategy"], "type", "OnDelete"),
        _ => {}
    }
}

/// An empty selector used to select no Pod. Today it selects all, and an absent one none.
pub fn convert_budget(tree: &mut Value) {
    if tree["spec"]["selector"].entries().values().all(Value::is_zero) {
        tree.edit("spec", |spec| spec.set("selector", Value::Null));
    }
}

/// `autoscaling/v2beta1` spelled a metric's name and its target differently for each type of metric.
pub fn convert_metrics(tree: &mut Value) {
    for (part, list, reading) in [("spec", "metrics", "target"), ("status", "currentMetrics", "current")] {
        let convert_metric = |metric: &mut Value| *metric = towtank_api::kinds::metric_from_flat(metric, reading);
        tree.edit(part, |part| part.edit(list, |metrics| metrics.edit_items(convert_metric)));
    }
}
