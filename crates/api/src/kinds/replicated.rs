//! What the kinds with replicas, a selector and a Pod template have in common.

use towtank_model::selector::LabelSelector;
use towtank_model::{Timestamp, Value, value};

use super::check::{Field, formats};
use super::defaults::Defaults;
use super::{Column, pod, table};

pub(super) fn set_defaults(tree: &mut Value, old: Option<&Value>) {
    tree.edit("spec", |spec| {
        spec.fill("replicas", 1);
        default_template(spec, old);
    });
}

pub(super) fn default_template(spec: &mut Value, old: Option<&Value>) {
    if !old.is_some_and(|old| old["spec"]["template"].is_same(&spec["template"])) {
        spec.edit("template", pod::default_template);
    }
}

pub(super) fn default_strategy(strategy: &mut Value, unavailable: Value, surge: Value) {
    strategy.fill("type", "RollingUpdate");
    if strategy["type"] == "RollingUpdate" {
        let mut rolling = strategy["rollingUpdate"].clone();
        rolling.fill("maxUnavailable", unavailable);
        rolling.fill("maxSurge", surge);
        strategy.set("rollingUpdate", rolling);
    }
}

/// Checks the field, and returns its figure.
pub(super) fn count_or_percentage(amount: Field) -> i64 {
    match amount.as_int() {
        Some(_) => amount.not_negative().number(),
        None => amount.must_be(formats::percentage).text().trim_end_matches('%').parse().unwrap_or(0),
    }
}

pub(super) fn at_most_all(amount: Field, figure: i64) {
    amount.must(figure <= 100 || !amount.text().ends_with('%'), "must not be greater than 100%");
}

pub(super) fn drop_gated_fields(tree: &mut Value, old: &Value) {
    tree.edit("status", |status| status.set("terminatingReplicas", Value::Null));
    if tree["spec"]["template"] != old["spec"]["template"] {
        tree.edit_at(&["spec", "template", "spec"], |spec| {
            pod::drop_gated_fields(spec, &old["spec"]["template"]["spec"])
        });
    }
}

pub(super) fn check_selector_and_template(spec: Field, old: &Value) {
    if spec["selector"] != old["selector"] || spec["template"] != old["template"] {
        check_selected_template(spec);
    }
    if !old.is_null() {
        spec.at("selector").immutable(&old["selector"]);
    }
}

fn check_selected_template(spec: Field) {
    let (selector, template) = (spec.at("selector").require(), spec.at("template"));
    let faults_before = spec.fault_count();
    selector.label_selector();
    if spec.fault_count() > faults_before {
        return selector.invalid("invalid label selector");
    }
    selector.must(!selector.is_zero(), "empty selector is invalid for deployment");
    check_labels_match(&selector, template);
    pod::check_template(template);
    check_endless(template, "ReplicaSet");
}

pub(super) fn check_labels_match(selector: &Value, template: Field) {
    let labels = template.down("metadata.labels");
    if !LabelSelector::from_value(selector).is_some_and(|selector| selector.matches(labels.entries())) {
        labels.invalid("`selector` does not match template `labels`");
    }
}

/// The Pods of these kinds run until they are deleted.
pub(super) fn check_endless(template: Field, kind: &str) {
    template.down("spec.restartPolicy").one_of(&["Always"]);
    template
        .down("spec.activeDeadlineSeconds")
        .forbid(format_args!("activeDeadlineSeconds in {kind} is not Supported"));
}

/// `subset` is the kind's own count of some of the replicas, and `others` are its other counters.
pub(super) fn check_counts(status: Field, subset: &str, others: &[&str]) {
    check_subsets(status, &[subset, "readyReplicas", "availableReplicas"], others, "readyReplicas");
}

/// `ready` is how the kind's messages name the count of ready replicas.
pub(super) fn check_subsets(status: Field, subsets: &[&str], others: &[&str], ready: &str) {
    for name in ["replicas"].iter().chain(subsets).chain(others) {
        status.at(name).not_negative();
    }
    let count = |name| status.at(name).or_zero();
    for part in subsets.iter().copied().map(count) {
        part.must(part.number() <= count("replicas").number(), "cannot be greater than status.replicas");
    }
    let available = count("availableReplicas");
    available
        .must(available.number() <= count("readyReplicas").number(), format_args!("cannot be greater than {ready}"));
}

pub(super) fn check_collisions(status: Field, old: &Value) {
    let collisions = status.at("collisionCount");
    collisions.or_zero().must(collisions.as_int() >= old["status"]["collisionCount"].as_int(), "cannot be decremented");
}

pub(super) fn warn(object: Field, old: &Value) {
    if old.is_null() {
        pod::warn_of_name(object, "Pod names and hostnames");
    }
    pod::warn_of_template(object.down("spec.template"));
}

pub(super) const fn columns([first, second, third]: [Column; 3]) -> [Column; 8] {
    let [containers, images, selector] = [Column::wide("Containers"), Column::wide("Images"), Column::wide("Selector")];
    [Column::NAME, first, second, third, Column::AGE, containers, images, selector]
}

pub(super) fn row(tree: &Value, [first, second, third]: [Value; 3], now: Timestamp) -> Value {
    let [names, images, selector] = wide_cells(tree);
    value!({"cells": [table::name(tree), first, second, third, table::age(tree, now), names, images, selector]})
}

/// The containers' names, their images, and the selector.
pub(super) fn wide_cells(tree: &Value) -> [String; 3] {
    let [names, images] = table::containers(&tree["spec"]["template"]);
    let selector = match &tree["spec"]["selector"] {
        Value::Null => "<none>".into(),
        selector => LabelSelector::from_value(selector).map_or("<invalid>".into(), |selector| selector.to_string()),
    };
    [names, images, selector]
}
