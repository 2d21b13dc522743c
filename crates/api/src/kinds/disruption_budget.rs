//! PodDisruptionBudgets.

use towtank_model::views::Budget;
use towtank_model::{Timestamp, Value, names, value};

use super::check::Field;
use super::{Column, Rules, replicated, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Min Available"),
    Column::text("Max Unavailable"),
    Column::integer("Allowed Disruptions"),
    Column::AGE,
];

const AMOUNTS: [&str; 2] = ["minAvailable", "maxUnavailable"];

pub(super) struct DisruptionBudgets;

impl Rules for DisruptionBudgets {
    fn has_generation(&self) -> bool {
        true
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::path_segment(name)
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        let has_both = AMOUNTS.iter().all(|amount| !spec[*amount].is_null());
        spec.must(!has_both, "minAvailable and maxUnavailable cannot be both set");
        for name in AMOUNTS {
            spec.with(name, |amount| {
                replicated::at_most_all(amount, replicated::count_or_percentage(amount));
            });
        }
        spec.at("selector").if_changed(&old["spec"]["selector"]).label_selector();
        spec.at("unhealthyPodEvictionPolicy").one_of(&["AlwaysAllow", "IfHealthyBudget"]);
    }

    fn check_status(&self, object: Field, _: &Value) {
        let status = object.at("status");
        status.at("conditions").conditions();
        for count in ["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"] {
            status.at(count).not_negative();
        }
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let [least, most] = AMOUNTS.map(|name| match &tree["spec"][name] {
            Value::Null => "N/A".into(),
            Value::Int(count) => count.to_string().into(),
            percentage => percentage.clone(),
        });
        value!({"cells": [table::name(tree), least, most, Budget(tree).allowed(), table::age(tree, now)]})
    }
}
