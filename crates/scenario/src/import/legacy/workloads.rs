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
        let convert_metric = |metric: &mut Value| {
            for source in ["resource", "containerResource", "pods", "object", "external"] {
                metric.edit(source, |source| convert_source(source, reading));
            }
        };
        tree.edit(part, |part| part.edit(list, |metrics| metrics.edit_items(convert_metric)));
    }
}

fn convert_source(source: &mut Value, reading: &str) {
    super::rename(source, "target", "describedObject");
    if let Some(name) = source.remove("metricName") {
        let selector = source.remove("selector").or_else(|| source.remove("metricSelector"));
        source["metric"].set("name", name);
        source["metric"].set("selector", selector);
    }
    // Where several are given, the last of these decides the type.
    let amounts = [
        (format!("{reading}Value"), "value", "Value"),
        (format!("{reading}AverageValue"), "averageValue", "AverageValue"),
        ("averageValue".into(), "averageValue", "AverageValue"),
        (format!("{reading}AverageUtilization"), "averageUtilization", "Utilization"),
    ];
    for (old, new, target_type) in amounts {
        if let Some(amount) = source.remove(&old) {
            source[reading].set(new, amount);
            source[reading].set("type", (reading == "target").then_some(target_type));
        }
    }
}
