//! HorizontalPodAutoscalers. They are stored, checked and printed as `autoscaling/v2`.

mod validation;
mod version_1;

use towtank_model::{ApiError, Part, Timestamp, Value, value};
pub use version_1::metric_from_flat;

use super::check::Field;
use super::{Column, Defaults, Rules, Surroundings, table};

const V1: &str = "autoscaling/v1";
const V2: &str = "autoscaling/v2";

/// Each metric `type` and the field that goes with it, in the order in which the real server looks at them.
const SOURCES: [(&str, &str); 5] = [
    ("Object", "object"),
    ("External", "external"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
];

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Reference"),
    Column::text("Targets"),
    Column::text("MinPods"),
    Column::text("MaxPods"),
    Column::text("Replicas"),
    Column::AGE,
];

pub(super) struct PodAutoscalers;

fn in_version_2(tree: &Value) -> Value {
    if tree["apiVersion"] != V1 {
        return tree.clone();
    }
    let mut tree = version_1::raise(tree);
    tree.edit("spec", default_metrics_and_behavior);
    tree
}

fn cpu_metric(side: &str, amounts: Value) -> Value {
    let mut metric = value!({"type": "Resource", "resource": {"name": "cpu"}});
    metric["resource"].set(side, amounts);
    metric
}

fn default_metrics_and_behavior(spec: &mut Value) {
    if spec.get("metrics").is_none_or(Value::is_zero) {
        spec.set("metrics", value!([cpu_metric("target", value!({"type": "Utilization", "averageUtilization": 80}))]));
    }
    if spec.get("behavior").is_none() {
        return;
    }
    let policy = |sort: &str, value: i64| value!({"type": sort, "value": value, "periodSeconds": 15});
    let (up, down) = (value!([policy("Pods", 4), policy("Percent", 100)]), value!([policy("Percent", 100)]));
    for (direction, policies) in [("scaleUp", up), ("scaleDown", down)] {
        spec["behavior"][direction].fill("selectPolicy", "Max");
        spec["behavior"][direction].fill("policies", policies);
    }
    spec["behavior"]["scaleUp"].fill("stabilizationWindowSeconds", 0);
}

/// Its feature gate is off.
fn drop_tolerances(tree: &mut Value) {
    for direction in ["scaleUp", "scaleDown"] {
        tree.edit_at(&["spec", "behavior", direction], |rules| drop(rules.remove("tolerance")));
    }
}

impl Rules for PodAutoscalers {
    fn storage_version(&self) -> Option<&'static str> {
        Some(V2)
    }

    fn convert(&self, tree: &Value, api_version: &str) -> Value {
        if api_version == V1 { version_1::lower(tree) } else { in_version_2(tree) }
    }

    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree["spec"].fill("minReplicas", 1);
        if tree["apiVersion"] != V1 {
            return tree.edit("spec", default_metrics_and_behavior);
        }
        // The writer owns what the way to `autoscaling/v2` and back adds.
        let returned = version_1::lower(&in_version_2(tree));
        tree["spec"].set(version_1::TARGET, &returned["spec"][version_1::TARGET]);
        tree["metadata"].set("annotations", Some(&returned["metadata"]["annotations"]).filter(|all| !all.is_zero()));
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        version_1::restore_status(tree, &Value::Null);
        drop_tolerances(tree);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        if part == Part::Main {
            version_1::restore_status(tree, old);
        } else {
            version_1::drop_implied_metrics(tree, old);
        }
        drop_tolerances(tree);
        Ok(())
    }

    fn check(&self, object: Field, old: &Value) {
        validation::check_spec(object.holding(&in_version_2(&object)).at("spec"), &old["spec"]);
    }

    fn check_status(&self, object: Field, _: &Value) {
        object.down("status.currentReplicas").not_negative();
        object.down("status.desiredReplicas").not_negative();
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let tree = &in_version_2(tree);
        let (spec, status) = (&tree["spec"], &tree["status"]);
        let reference = format!("{}/{}", spec["scaleTargetRef"]["kind"].text(), spec["scaleTargetRef"]["name"].text());
        let metrics = spec["metrics"].items();
        let shown = metrics
            .iter()
            .take(2)
            .enumerate()
            .map(|(index, metric)| progress(metric, &status["currentMetrics"][index]));
        let more = if metrics.len() > 2 { format!(" + {} more...", metrics.len() - 2) } else { String::new() };
        let targets = shown.collect::<Vec<_>>().join(", ") + &more;
        let (least, replicas) =
            (spec["minReplicas"].to_string(), status["currentReplicas"].as_int().unwrap_or_default());
        value!({"cells": [table::name(tree), reference, targets, least, &spec["maxReplicas"], replicas, table::age(tree, now)]})
    }
}

/// Such as `cpu: 40%/80%`.
fn progress(metric: &Value, status: &Value) -> String {
    let Some((_, field)) = SOURCES.into_iter().find(|(name, _)| metric["type"] == *name) else {
        return "<unknown type>".into();
    };
    let (target, current) = (&metric[field]["target"], &status[field]["current"]);
    let resource = metric[field]["name"].as_str();
    let (prefix, whole) = resource.map_or((String::new(), "value"), |name| (format!("{name}: "), "averageUtilization"));
    let amount = if target["averageValue"].is_null() { whole } else { "averageValue" };
    let suffix = if amount == "averageValue" && matches!(field, "object" | "external") { " (avg)" } else { "" };
    let [current, target] = [current, target].map(|side| match &side[amount] {
        Value::Null => "<unknown>".into(),
        Value::Int(percent) => format!("{percent}%"),
        quantity => quantity.text().to_owned(),
    });
    format!("{prefix}{current}/{target}{suffix}")
}
