//! ResourceQuotas.

use std::collections::BTreeSet;

use towtank_model::views::Read;
use towtank_model::{Quantity, Timestamp, Value, value};

use super::check::Field;
use super::defaults::Defaults;
use super::resource_names::{check_amount, check_resource, is_standard};
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("Request"), Column::text("Limit"), Column::AGE];

/// The scopes that a Pod is in or not, with no value to compare.
const FLAG_SCOPES: [&str; 5] =
    ["BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity"];

pub(super) struct ResourceQuotas;

impl Rules for ResourceQuotas {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        for (part, list) in [("spec", "hard"), ("status", "hard"), ("status", "used")] {
            tree.edit(part, |part| part.round_quantities(list));
        }
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        check_amounts(spec.at("hard"));
        let scopes = spec.at("scopes");
        for scope in scopes.items() {
            scopes.must(is_scope(scope.text()), "unsupported scope");
            check_scope_applies(scopes, scope.text(), &spec["hard"]);
        }
        check_conflicts(scopes, &names(&scopes));
        spec.with("scopeSelector", |selector| check_selector(selector, &spec));
        if !old.is_null() && names(&scopes) != names(&old["spec"]["scopes"]) {
            scopes.invalid("field is immutable");
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        check_amounts(object.down("status.hard"));
        check_amounts(object.down("status.used"));
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let status = &tree["status"];
        let [requests, limits] = [false, true].map(|wants_limits| {
            let lines = status["hard"].entries().iter().filter(|(name, _)| name.starts_with("limits.") == wants_limits);
            let used = |name: &str| Quantity::read(&status["used"][name]);
            lines.map(|(name, hard)| format!("{name}: {}/{}", used(name), hard.text())).collect::<Vec<_>>().join(", ")
        });
        value!({"cells": [table::name(tree), requests, limits, table::age(tree, now)]})
    }
}

fn names(scopes: &Value) -> BTreeSet<&str> {
    scopes.items().iter().map(Value::text).collect()
}

fn is_scope(name: &str) -> bool {
    FLAG_SCOPES.contains(&name) || matches!(name, "PriorityClass" | "VolumeAttributesClass")
}

fn is_standard_for_quota(name: &str) -> bool {
    is_standard(name) && name != "storage"
}

fn check_amounts(list: Field) {
    for (name, amount) in list.each_entry() {
        let key = Value::from(name);
        check_resource(amount.holding(&key));
        amount
            .holding(&key)
            .must(name.contains('/') || is_standard_for_quota(name), "must be a standard resource for quota");
        check_amount(name, amount);
    }
}

fn check_scope_applies(culprit: Field, scope: &str, hard: &Value) {
    let applies = |name: &str| match scope {
        "BestEffort" => name == "pods",
        "VolumeAttributesClass" => matches!(name, "persistentvolumeclaims" | "requests.storage"),
        _ => name == "pods" || name.ends_with("cpu") || name.ends_with("memory") || !is_scope(scope),
    };
    for name in hard.entries().keys().filter(|name| is_standard_for_quota(name)) {
        culprit.must(applies(name), "unsupported scope applied to resource");
    }
}

fn check_conflicts(culprit: Field, scopes: &BTreeSet<&str>) {
    for opposites in FLAG_SCOPES.chunks_exact(2) {
        if opposites.iter().all(|scope| scopes.contains(scope)) {
            culprit.invalid("conflicting scopes");
        }
    }
}

fn check_selector(selector: Field, spec: &Value) {
    const FLAG_RULE: &str = "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, \
        ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or \
        ResourceQuotaScopeCrossNamespacePodAffinity";
    let terms = selector.at("matchExpressions");
    for term in terms.items().iter().map(|term| terms.holding(term)) {
        let (scope, operator, values) = (term.at("scopeName"), term.at("operator"), term.at("values"));
        scope.must(is_scope(scope.text()), "unsupported scope");
        check_scope_applies(terms.holding(&selector), scope.text(), &spec["hard"]);
        operator.must(*operator == "Exists" || !FLAG_SCOPES.contains(&scope.text()), FLAG_RULE);
        match operator.text() {
            "In" | "NotIn" => {
                values.require_because(
                    "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
                );
            }
            "Exists" | "DoesNotExist" => {
                let rule = "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector";
                values.must(values.is_zero(), rule);
            }
            _ => operator.invalid("not a valid selector operator"),
        }
    }
    let scopes = terms.items().iter().map(|term| term["scopeName"].text()).collect();
    check_conflicts(terms.holding(&spec["scopes"]), &scopes);
}
