//! IngressClasses.

use towtank_model::{Timestamp, Value, names, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, ingress, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("Controller"), Column::text("Parameters"), Column::AGE];

const MOST_CONTROLLER_BYTES: usize = 250;

pub(super) struct IngressClasses;

impl Rules for IngressClasses {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit_at(&["spec", "parameters"], |parameters| parameters.fill("scope", "Cluster"));
    }

    fn check(&self, object: Field, old: &Value) {
        let controller = object.down("spec.controller");
        if !old.is_null() && *controller != old["spec"]["controller"] {
            controller.or_empty().invalid("field is immutable");
        }
        controller.at_most_bytes(MOST_CONTROLLER_BYTES).require().domain_prefixed_path();
        object.at("spec").with("parameters", check_parameters);
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let parameters = tree["spec"].get("parameters").map_or("<none>".into(), |reference| {
            let group = reference["apiGroup"].as_str().map(|group| format!(".{group}")).unwrap_or_default();
            format!("{}{group}/{}", reference["kind"].text(), reference["name"].text())
        });
        value!({"cells": [table::name(tree), tree["spec"]["controller"].text(), parameters, table::age(tree, now)]})
    }
}

fn check_parameters(parameters: Field) {
    ingress::check_reference(parameters);
    let namespace = parameters.at("namespace");
    match parameters.at("scope").one_of(&["Cluster", "Namespace"]).text() {
        "Cluster" => namespace.forbid("`parameters.scope` is set to 'Cluster'"),
        "Namespace" if namespace.is_null() => namespace.required("`parameters.scope` is set to 'Namespace'"),
        "Namespace" => _ = namespace.must_be(names::dns_label),
        _ => {}
    }
}
