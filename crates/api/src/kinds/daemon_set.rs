//! DaemonSets.

use towtank_model::selector::LabelSelector;
use towtank_model::views::Read;
use towtank_model::{ApiError, Part, Timestamp, Value, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, pod, replicated, table};

/// Counts the changes of the template. Only the server changes it.
const GENERATION: &str = "deprecated.daemonset.template.generation";

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::integer("Desired"),
    Column::integer("Current"),
    Column::integer("Ready"),
    Column::integer("Up-to-date"),
    Column::integer("Available"),
    Column::text("Node Selector"),
    Column::AGE,
    Column::wide("Containers"),
    Column::wide("Images"),
    Column::wide("Selector"),
];

pub(super) struct DaemonSets;

impl Rules for DaemonSets {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        tree.edit("spec", |spec| {
            replicated::default_template(spec, old);
            spec.fill("revisionHistoryLimit", 10);
            spec.edit("updateStrategy", |strategy| replicated::default_strategy(strategy, 1.into(), 0.into()));
        });
        // The count is there when owners are recorded, so a writer that leaves it out comes to own it.
        let has_count = |tree: &Value| !tree["metadata"]["annotations"][GENERATION].is_null();
        let is_exported = !tree["metadata"]["uid"].is_null();
        if !has_count(tree) && old.map_or(!is_exported, has_count) {
            set_template_generation(tree, "0".into());
        }
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        replicated::drop_gated_fields(tree, old);
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        set_template_generation(tree, template_generation(tree)?.unwrap_or_default().max(1).to_string().into());
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        let mut generation = old["metadata"]["annotations"][GENERATION].clone();
        if tree["spec"]["template"] != old["spec"]["template"] {
            // An export may lack the count, which its generation is never below.
            let last = template_generation(old).ok().flatten().unwrap_or(i64::read(&old["metadata"]["generation"]));
            generation = last.saturating_add(1).to_string().into();
        }
        set_template_generation(tree, generation);
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let (spec, old) = (object.at("spec"), &old["spec"]);
        if !old.is_null() {
            spec.at("selector").immutable(&old["selector"]);
        }
        if spec["selector"] != old["selector"] || spec["template"] != old["template"] {
            check_selected_template(spec);
        }
        spec.at("minReadySeconds").not_negative();
        check_strategy(spec.at("updateStrategy"));
        spec.at("revisionHistoryLimit").not_negative();
    }

    fn check_status(&self, object: Field, old: &Value) {
        let status = object.at("status");
        let placed = ["currentNumberScheduled", "numberMisscheduled", "desiredNumberScheduled", "numberReady"];
        let others = ["observedGeneration", "updatedNumberScheduled", "numberAvailable", "numberUnavailable"];
        for name in placed.into_iter().chain(others).chain(["collisionCount"]) {
            status.at(name).not_negative();
        }
        replicated::check_collisions(status, old);
    }

    fn warn(&self, object: Field, old: &Value) {
        if object["spec"]["template"] != old["spec"]["template"] {
            pod::warn_of_template(object.down("spec.template"));
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let [desired, current, ready, updated, available] = [
            "desiredNumberScheduled",
            "currentNumberScheduled",
            "numberReady",
            "updatedNumberScheduled",
            "numberAvailable",
        ]
        .map(|name| i64::read(&tree["status"][name]));
        let nodes = LabelSelector::from_labels(tree["spec"]["template"]["spec"]["nodeSelector"].entries()).to_string();
        let (name, nodes, age) = (table::name(tree), table::or_none(&nodes), table::age(tree, now));
        let [names, images, selector] = replicated::wide_cells(tree);
        value!({"cells": [name, desired, current, ready, updated, available, nodes, age, names, images, selector]})
    }
}

fn template_generation(tree: &Value) -> Result<Option<i64>, ApiError> {
    let parse = |text: &str| {
        text.parse().map_err(|_| ApiError::bad_request(format!("the annotation {GENERATION} is no integer: {text:?}")))
    };
    tree["metadata"]["annotations"][GENERATION].as_str().map(parse).transpose()
}

fn set_template_generation(tree: &mut Value, generation: Value) {
    if tree.get("metadata").is_some_and(|metadata| metadata["annotations"][GENERATION] != generation) {
        tree["metadata"]["annotations"].set(GENERATION, generation);
    }
}

fn check_selected_template(spec: Field) {
    let (selector, template) = (spec.at("selector"), spec.at("template"));
    let faults_before = spec.fault_count();
    selector.label_selector();
    if spec.fault_count() == faults_before {
        replicated::check_labels_match(&selector, template);
    }
    selector.must(!selector.is_zero(), "empty selector is invalid for daemonset");
    pod::check_template(template);
    replicated::check_endless(template, "DaemonSet");
}

fn check_strategy(strategy: Field) {
    match strategy["type"].text() {
        "OnDelete" => {}
        "RollingUpdate" => check_rolling_update(strategy.at("rollingUpdate")),
        _ => strategy.unsupported(&["RollingUpdate", "OnDelete"]),
    }
}

fn check_rolling_update(rolling: Field) {
    let [unavailable, surge] = [rolling.at("maxUnavailable"), rolling.at("maxSurge")];
    let amounts = [unavailable, surge].map(replicated::count_or_percentage);
    replicated::at_most_all(unavailable, amounts[0]);
    replicated::at_most_all(surge, amounts[1]);
    surge.must(amounts.contains(&0), "may not be set when maxUnavailable is non-zero");
    if amounts == [0, 0] {
        unavailable.required("cannot be 0 when maxSurge is 0");
    }
}
