//! ValidatingAdmissionPolicyBindings.

use towtank_model::selector::as_go_prints;
use towtank_model::{Timestamp, Value, names, value};

use super::matching;
use crate::kinds::check::{Field, Seen};
use crate::kinds::{Column, Defaults, Rules, table};

pub(crate) struct Bindings;

impl Rules for Bindings {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit_at(&["spec", "matchResources"], matching::set_defaults);
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, _: &Value) {
        let spec = object.at("spec");
        spec.at("policyName").require().must_be(names::dns_subdomain);
        spec.with("paramRef", check_params);
        spec.with("matchResources", matching::check);
        let (actions, mut seen) = (spec.at("validationActions"), Seen::default());
        for action in actions.require_because("at least one validation action is required").each_item() {
            action.one_of(&["Audit", "Deny", "Warn"]).unique_in(&mut seen);
        }
        actions.must(
            !(seen.contains("Deny") && seen.contains("Warn")),
            "must not contain both Deny and Warn (repeating the same validation failure information in the API \
             response and headers serves no purpose)",
        );
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("PolicyName"), Column::text("ParamRef"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let reference = &tree["spec"]["paramRef"];
        let params = match (reference["name"].as_str(), &reference["selector"]) {
            (Some(name), _) => format!("{}/{name}", table::text_or(reference["namespace"].text(), "*")),
            (None, Value::Null) => "<unset>".into(),
            (None, selector) => as_go_prints(selector),
        };
        value!({"cells": [table::name(tree), tree["spec"]["policyName"].text(), params, table::age(tree, now)]})
    }
}

fn check_params(reference: Field) {
    const CLASH: &str = "name and selector are mutually exclusive";
    let (name, selector) = (reference.at("name").must_be(names::path_segment), reference.at("selector"));
    name.only_if(!selector.is_null()).forbid(CLASH);
    selector.label_selector();
    selector.only_if(!name.is_null()).forbid(CLASH);
    if name.is_null() && selector.is_null() {
        reference.required("one of name or selector must be specified");
    }
    reference.at("parameterNotFoundAction").require().one_of(&["Deny", "Allow"]);
}
