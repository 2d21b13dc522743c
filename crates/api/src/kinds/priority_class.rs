//! PriorityClasses.

use towtank_model::{ApiError, Key, Timestamp, Value, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::integer("Value"),
    Column::boolean("Global-Default"),
    Column::AGE,
    Column::text("PreemptionPolicy"),
];

const HIGHEST_FOR_USERS: i64 = 1_000_000_000;

/// Each with its value, and what its Pods need.
pub(super) const SYSTEM_CLASSES: [(&str, i64, &str); 2] = [
    ("system-node-critical", 2_000_001_000, "must not be moved from their current node"),
    (
        "system-cluster-critical",
        2_000_000_000,
        "must run in the cluster, but can be moved to another node if necessary",
    ),
];

pub(super) struct PriorityClasses;

impl Rules for PriorityClasses {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.fill("preemptionPolicy", "PreemptLowerPriority");
    }

    fn is_new_generation(&self, _: &Value, _: &Value) -> bool {
        false
    }

    fn check(&self, object: Field, old: &Value) {
        let (name, priority, policy) =
            (object.down("metadata.name"), object.at("value"), object.at("preemptionPolicy"));
        if !old.is_null() {
            priority.if_changed(&old["value"]).forbid("may not be changed in an update.");
            policy.immutable(&old["preemptionPolicy"]);
            return;
        }
        if name.text().starts_with("system-") {
            check_system_class(object);
        } else if priority.number() > HIGHEST_FOR_USERS {
            priority.forbidden(format_args!("maximum allowed value of a user defined priority is {HIGHEST_FOR_USERS}"));
        }
        policy.require().one_of(&["PreemptLowerPriority", "Never"]);
    }

    fn check_deletion(&self, key: &Key) -> Result<(), ApiError> {
        match system_value(&key.name) {
            Some(_) => Err(ApiError::forbidden(
                &key.resource,
                &key.name,
                "this is a system priority class and cannot be deleted",
            )),
            None => Ok(()),
        }
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (is_default, age) = (!tree["globalDefault"].is_zero(), table::age(tree, now));
        value!({"cells": [table::name(tree), &tree["value"], is_default, age, &tree["preemptionPolicy"]]})
    }
}

fn system_value(name: &str) -> Option<i64> {
    SYSTEM_CLASSES.iter().find(|class| class.0 == name).map(|class| class.1)
}

fn check_system_class(class: Field) {
    let name = class.down("metadata.name").text();
    let cause = match system_value(name) {
        None => format!("{name} is not a known system priority class"),
        Some(fixed) if fixed != class.at("value").number() => format!("value of {name} PriorityClass must be {fixed}"),
        Some(_) if !class["globalDefault"].is_zero() => format!("globalDefault of {name} PriorityClass must be false"),
        Some(_) => return,
    };
    let rule = "priority class names with 'system-' prefix are reserved for system use only";
    class.down("metadata.name").forbidden(format_args!("{rule}. error: {cause}"));
}
