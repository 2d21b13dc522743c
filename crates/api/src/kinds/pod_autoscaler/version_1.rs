//! `autoscaling/v1` has fields for cpu utilization alone, and carries the rest in annotations, as JSON.

use towtank_model::codec::json;
use towtank_model::schema::conform;
use towtank_model::{Str, Value, value};

use super::{SOURCES, V1, V2, cpu_metric};
use crate::catalog::Catalog;
use crate::kinds::Defaults;

pub const TARGET: &str = "targetCPUUtilizationPercentage";
const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";
const CURRENT_METRICS: &str = "autoscaling.alpha.kubernetes.io/current-metrics";
const CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";

/// For a metric's source: each field's flat name, and its place in `autoscaling/v2`. `side` is `target` or `current`.
fn places<'a>(source: &str, side: &'a str) -> [(String, Vec<&'a str>); 6] {
    let average = if source == "object" { "averageValue".into() } else { format!("{side}AverageValue") };
    [
        ("target".into(), vec!["describedObject"]),
        ("metricName".into(), vec!["metric", "name"]),
        (if source == "external" { "metricSelector" } else { "selector" }.into(), vec!["metric", "selector"]),
        (format!("{side}Value"), vec![side, "value"]),
        (average, vec![side, "averageValue"]),
        (format!("{side}AverageUtilization"), vec![side, "averageUtilization"]),
    ]
}

fn with_sources(metric: &Value, rewrite: impl Fn(&str, &Value) -> Value) -> Value {
    let mut metric = metric.clone();
    for (_, field) in SOURCES {
        if let Some(source) = metric.get(field).cloned() {
            let mut rewritten = rewrite(field, &source);
            ["name", "container"].into_iter().for_each(|shared| rewritten.set(shared, &source[shared]));
            metric.set(field, rewritten);
        }
    }
    metric
}

fn flattened(metric: &Value, side: &str) -> Value {
    with_sources(metric, |field, source| {
        let mut flat = value!({});
        for (name, place) in places(field, side) {
            flat.set(&name, place.iter().fold(source, |value, step| &value[*step]));
        }
        if field == "pods" || (side == "current" && matches!(field, "resource" | "containerResource")) {
            flat.fill(&format!("{side}AverageValue"), "0");
        } else if field == "object" || (side == "current" && field == "external") {
            flat.fill(&format!("{side}Value"), "0");
        }
        flat
    })
}

/// JSON with its keys in the order of Kubernetes' structs, since an annotation is compared as text.
fn printed(value: &Value) -> String {
    const ORDER: &str = "type status lastTransitionTime reason message kind name apiVersion target metricName \
        metricSelector targetValue currentValue targetAverageUtilization currentAverageUtilization targetAverageValue \
        currentAverageValue selector averageValue container matchLabels matchExpressions ScaleUp ScaleDown \
        StabilizationWindowSeconds SelectPolicy Policies Tolerance Type Value PeriodSeconds";
    match value {
        Value::List(_) => format!("[{}]", value.items().iter().map(printed).collect::<Vec<_>>().join(",")),
        Value::Map(_) => {
            let mut entries: Vec<_> = value.entries().iter().collect();
            entries.sort_by_key(|(key, _)| ORDER.split(' ').position(|known| *key == known).unwrap_or(usize::MAX));
            let print = |(key, value): (&Str, &Value)| format!("{}:{}", Value::from(key), printed(value));
            format!("{{{}}}", entries.into_iter().map(print).collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string(),
    }
}

/// A metric as `autoscaling/v2` has it, from the form of the annotations and of `autoscaling/v2beta1`. `side` is
/// `target` for one of the spec, and `current` for one of the status.
pub fn metric_from_flat(metric: &Value, side: &str) -> Value {
    with_sources(metric, |field, flat| {
        let mut source = value!({});
        for (name, place) in places(field, side).into_iter().filter(|(name, _)| !flat[name.as_str()].is_null()) {
            *place.iter().fold(&mut source, |value, step| &mut value[*step]) = flat[name.as_str()].clone();
        }
        let sorts = [("averageUtilization", "Utilization"), ("averageValue", "AverageValue"), ("value", "Value")];
        if let Some((_, sort)) = sorts.into_iter().find(|(amount, _)| source["target"].get(amount).is_some()) {
            source["target"].set("type", sort);
        }
        source
    })
}

/// The annotation spells the behavior's fields with capitals.
fn respelled(value: &Value, case: fn(&str) -> String) -> Value {
    let key = |key: &str| key.split_at_checked(1).map_or(key.to_owned(), |(first, rest)| case(first) + rest);
    match value {
        Value::List(_) => value.items().iter().map(|item| respelled(item, case)).collect(),
        Value::Map(map) => {
            let entries = map.iter().filter(|(_, value)| !value.is_null());
            Value::Map(entries.map(|(name, value)| (key(name).into(), respelled(value, case))).collect())
        }
        other => other.clone(),
    }
}

/// The annotation has a null for each rule that is not set.
fn with_unset_rules(mut behavior: Value) -> Value {
    for direction in ["ScaleUp", "ScaleDown"] {
        behavior.edit(direction, |rules| {
            for name in ["StabilizationWindowSeconds", "SelectPolicy", "Policies", "Tolerance"] {
                if rules.as_map().is_some_and(|rules| !rules.contains(name)) {
                    rules.entries_mut().insert(name, Value::Null);
                }
            }
        });
    }
    behavior
}

fn cpu_utilization(metric: &Value, side: &str) -> Option<i64> {
    let source = &metric["resource"];
    source[side]["averageUtilization"].as_int().filter(|_| metric["type"] == "Resource" && source["name"] == "cpu")
}

pub fn lower(stored: &Value) -> Value {
    let (mut tree, spec, status) = (stored.clone(), &stored["spec"], &stored["status"]);
    let (metrics, current) = (spec["metrics"].items(), status["currentMetrics"].items());
    let others = metrics.iter().filter(|metric| cpu_utilization(metric, "target").is_none());
    for (key, content) in [
        (METRICS, others.map(|metric| flattened(metric, "target")).collect()),
        (BEHAVIOR, with_unset_rules(respelled(&spec["behavior"], str::to_uppercase))),
        (CURRENT_METRICS, current.iter().map(|metric| flattened(metric, "current")).collect()),
        (CONDITIONS, status["conditions"].clone()),
    ] {
        if !content.is_zero() {
            tree["metadata"]["annotations"].set(key, printed(&content));
        }
    }
    let first = |metrics: &[Value], side| metrics.iter().find_map(|metric| cpu_utilization(metric, side));
    tree["spec"].set(TARGET, first(metrics, "target"));
    tree["status"].set("currentCPUUtilizationPercentage", first(current, "current"));
    tree
}

pub fn raise(written: &Value) -> Value {
    let mut tree = written.clone();
    tree.edit("metadata", |metadata| {
        metadata.edit("annotations", |annotations| {
            [METRICS, BEHAVIOR, CURRENT_METRICS, CONDITIONS].into_iter().for_each(|key| drop(annotations.remove(key)));
        });
    });
    let target = tree["spec"].remove(TARGET);
    let target =
        target.map(|percent| cpu_metric("target", value!({"type": "Utilization", "averageUtilization": percent})));
    let current = tree["status"].remove("currentCPUUtilizationPercentage");
    let current = current.map(|percent| value!([cpu_metric("current", value!({"averageUtilization": percent}))]));
    let metrics = |side| move |list: &Value| list.items().iter().map(|metric| metric_from_flat(metric, side)).collect();
    let others = annotated(written, METRICS, ["spec", "metrics"], metrics("target"));
    tree["spec"].set("metrics", others.items().iter().cloned().chain(target).collect::<Value>());
    tree["spec"].set(
        "behavior",
        annotated(written, BEHAVIOR, ["spec", "behavior"], |rules| respelled(rules, str::to_lowercase)),
    );
    let all_current = annotated(written, CURRENT_METRICS, ["status", "currentMetrics"], metrics("current"));
    tree["status"].set("currentMetrics", Some(all_current).filter(|all| !all.is_zero()).or(current));
    tree["status"].set("conditions", annotated(written, CONDITIONS, ["status", "conditions"], Value::clone));
    tree
}

/// What an annotation gives for a field of `autoscaling/v2`. As on the real server, one that does not fit is null.
fn annotated(tree: &Value, key: &str, [part, field]: [&str; 2], reshape: impl Fn(&Value) -> Value) -> Value {
    let read = || {
        let decoded = json::decode(tree["metadata"]["annotations"][key].as_str()?.as_bytes()).ok()?;
        let mut holder = Value::Null;
        holder[part].set(field, reshape(&decoded.value));
        conform(&mut holder, &Catalog::built_in().by_kind(V2, "HorizontalPodAutoscaler")?.ty, &Value::Null).ok()?;
        holder[part].remove(field)
    };
    read().unwrap_or_default()
}

/// Two of the annotations are part of the status, which a write to the main part cannot change.
pub fn restore_status(tree: &mut Value, old: &Value) {
    for key in [CURRENT_METRICS, CONDITIONS] {
        let (before, now) =
            (&old["metadata"]["annotations"][key], tree["metadata"].get("annotations").and_then(|all| all.get(key)));
        if now.unwrap_or(&Value::Null) != before && tree["apiVersion"] == V1 {
            tree["metadata"]["annotations"].set(key, before);
        }
    }
}

/// Defaulting adds this annotation for its owner's sake, and it would store an average value that nobody wrote.
pub fn drop_implied_metrics(tree: &mut Value, old: &Value) {
    let mut plain = tree.clone();
    plain.edit_at(&["metadata", "annotations"], |annotations| drop(annotations.remove(CURRENT_METRICS)));
    let metrics = |tree: &Value| tree["metadata"]["annotations"][CURRENT_METRICS].clone();
    if tree["apiVersion"] == V1 && metrics(old).is_null() && metrics(&lower(&raise(&plain))) == metrics(tree) {
        *tree = plain;
    }
}
