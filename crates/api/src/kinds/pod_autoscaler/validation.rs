//! What the real server asks of an `autoscaling/v2` spec.

use towtank_model::{Value, names};

use super::SOURCES;
use crate::kinds::check::Field;
use crate::kinds::resource_names;

const TYPES: [&str; 5] = ["ContainerResource", "External", "Object", "Pods", "Resource"];

pub fn check_spec(spec: Field, old: &Value) {
    let (least, most) = (spec.at("minReplicas"), spec.at("maxReplicas").or_zero());
    let lowest = i64::from(old["minReplicas"] != Value::Int(0));
    least.must(least.number() >= lowest, format_args!("must be greater than or equal to {lowest}"));
    most.must(most.number() > 0, "must be greater than 0");
    most.must(most.number() >= least.number(), "must be greater than or equal to `minReplicas`");
    let target = spec.at("scaleTargetRef");
    let is_kept =
        !old.is_null() && ["apiVersion", "kind"].iter().all(|key| target[*key] == old["scaleTargetRef"][*key]);
    check_reference(target);
    if !is_kept {
        check_api_version(target, target["kind"] != "ReplicationController");
    }
    spec.each("metrics", check_metric);
    let is_about_pods = |metric: &Value| !matches!(metric["type"].text(), "Object" | "External");
    if least.number() == 0 && spec["metrics"].items().iter().all(is_about_pods) {
        spec.at("metrics")
            .forbidden("must specify at least one Object or External metric to support scaling to zero replicas");
    }
    spec.with("behavior", |behavior| {
        ["scaleUp", "scaleDown"].into_iter().for_each(|way| behavior.with(way, check_rules))
    });
}

fn check_reference(reference: Field) {
    reference.at("kind").require().must_be(names::path_segment);
    reference.at("name").require().must_be(names::path_segment);
}

fn check_api_version(reference: Field, needs_group: bool) {
    let version = reference.at("apiVersion").or_empty();
    if version.text().matches('/').count() > 1 {
        version.invalid(format_args!("unexpected GroupVersion string: {}", version.text()));
    } else if needs_group && version.text().find('/').is_none_or(|slash| slash == 0) {
        version.invalid("apiVersion must specify API group");
    }
}

fn check_metric(metric: Field) {
    metric.at("type").require_because("must specify a metric source type");
    metric.at("type").or_empty().one_of(&TYPES);
    let given: Vec<&str> =
        SOURCES.into_iter().map(|(_, field)| field).filter(|field| !metric[*field].is_null()).collect();
    if let Some(first) = given.first() {
        check_source(first, metric.at(first));
    }
    let expected = SOURCES.into_iter().find(|(name, _)| metric["type"] == *name).map(|(_, field)| field);
    match expected {
        Some(field) => _ = metric.at(field).require_because("must populate information for the given metric source"),
        None => metric.at("type").or_empty().unsupported(&TYPES),
    }
    for field in given.iter().filter(|field| given.len() > 1 && Some(**field) != expected) {
        metric.at(field).forbidden("must populate the given metric source only");
    }
}

fn check_source(sort: &str, source: Field) {
    if sort == "object" {
        check_reference(source.at("describedObject"));
        check_api_version(source.at("describedObject"), false);
    }
    match sort {
        "resource" => _ = source.at("name").require_because("must specify a resource name"),
        "containerResource" => {
            resource_names::check_container_resource(source.at("name").require_because("must specify a resource name"));
            source.at("container").require_because("must specify a container").must_be(names::dns_label);
        }
        _ => _ = source.down("metric.name").require_because("must specify a metric name").must_be(names::path_segment),
    }
    check_target(source.at("target"));
    check_choice_of_target(sort, source.at("target"));
}

fn check_target(target: Field) {
    target.at("type").require_because("must specify a metric target type");
    let is_known = matches!(target["type"].text(), "Utilization" | "Value" | "AverageValue");
    target.at("type").or_empty().must(is_known, "must be either Utilization, Value, or AverageValue");
    for name in ["value", "averageValue"] {
        target.with(name, |amount| _ = amount.must(amount.quantity() > Default::default(), "must be positive"));
    }
    target.with("averageUtilization", |percent| _ = percent.must(percent.number() > 0, "must be greater than 0"));
}

fn check_choice_of_target(sort: &str, target: Field) {
    let has = |name: &str| !target[name].is_null();
    let (average, utilization) = (target.at("averageValue"), target.at("averageUtilization"));
    match (sort, has("averageValue"), has("value"), has("averageUtilization")) {
        ("object", false, false, _) => average.required("must set either a target value or averageValue"),
        ("external", false, false, _) => {
            average.required("must set either a target value for metric or a per-pod target")
        }
        ("external", true, true, _) => {
            target.at("value").forbidden("may not set both a target value for metric and a per-pod target");
        }
        ("pods", false, ..) => average.required("must specify a positive target averageValue"),
        ("resource" | "containerResource", false, _, false) => {
            utilization.required("must set either a target raw value or a target utilization");
        }
        ("resource" | "containerResource", true, _, true) => {
            average.forbidden("may not set both a target raw value and a target utilization");
        }
        _ => {}
    }
}

fn check_rules(rules: Field) {
    rules.with("stabilizationWindowSeconds", |window| {
        window.must(window.number() >= 0, "must be greater than or equal to zero");
        window.must(window.number() <= 3600, "must be less than or equal to 3600");
    });
    rules.at("selectPolicy").one_of(&["Disabled", "Max", "Min"]);
    rules.at("policies").require_because("must specify at least one Policy");
    rules.each("policies", |policy| {
        policy.at("type").or_empty().one_of(&["Percent", "Pods"]);
        let (value, period) = (policy.at("value").or_zero(), policy.at("periodSeconds").or_zero());
        value.must(value.number() > 0, "must be greater than zero");
        period.must(period.number() > 0, "must be greater than zero");
        period.must(period.number() <= 1800, "must be less than or equal to 1800");
    });
}
