//! CertificateSigningRequests, and their `approval`.

mod pem;
mod validation;

use std::borrow::Cow;

pub(crate) use pem::{holds_certificate, requested_groups};
use rustc_hash::FxHashMap;
use towtank_model::{ApiError, Part, Timestamp, Value, names, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, table};

/// The conditions that only `approval` may write.
const DECISIONS: [&str; 2] = ["Approved", "Denied"];

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::AGE,
    Column::text("SignerName"),
    Column::text("Requestor"),
    Column::text("RequestedDuration"),
    Column::text("Condition"),
];

pub(super) struct SigningRequests;

impl Rules for SigningRequests {
    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        let user = surroundings.user.info().to_value();
        for field in ["username", "uid", "groups", "extra"] {
            tree["spec"].set(field, &user[field]);
        }
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, around: &Surroundings) -> Result<(), ApiError> {
        tree.set("spec", &old["spec"]);
        match part {
            Part::Status => keep_decisions(tree, old),
            Part::Approval => tree["status"].set("certificate", &old["status"]["certificate"]),
            _ => return Ok(()),
        }
        date_conditions(tree, old, around.now);
        Ok(())
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::path_segment(name)
    }

    fn check(&self, object: Field, old: &Value) {
        if old.is_null() {
            validation::check_spec(object.at("spec"));
        }
    }

    fn check_status(&self, object: Field, old: &Value) {
        validation::check_status(object, old, Part::Status);
    }

    fn check_part(&self, object: Field, old: &Value, part: Part) {
        validation::check_status(object, old, part);
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        table::select(tree, field, &["spec.signerName"])
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (spec, has) = (&tree["spec"], |ty: &&str| conditions_of(tree, ty).next().is_some());
        let decision = ["Denied", "Approved"].into_iter().find(has).unwrap_or("Pending");
        let issued = tree["status"].get("certificate").map(|_| "Issued");
        let state: Vec<&str> = [Some(decision), Some("Failed").filter(has), issued].into_iter().flatten().collect();
        let duration = spec["expirationSeconds"].as_int().map(table::human_duration).unwrap_or_default();
        let (signer, duration) = (table::or_none(spec["signerName"].text()), table::or_none(&duration));
        let age = table::age(tree, now);
        value!({"cells": [table::name(tree), age, signer, spec["username"].text(), duration, state.join(",")]})
    }
}

fn conditions_of<'a>(tree: &'a Value, ty: &'a str) -> impl Iterator<Item = &'a Value> {
    tree["status"]["conditions"].items().iter().filter(move |condition| condition["type"] == ty)
}

/// A signer's edits to a decision are ignored. Adding or removing one is left for validation to refuse.
fn keep_decisions(tree: &mut Value, old: &Value) {
    for ty in DECISIONS {
        if conditions_of(tree, ty).count() == conditions_of(old, ty).count() {
            let mut earlier = conditions_of(old, ty);
            tree["status"].edit_each("conditions", |condition| {
                if condition["type"] == ty {
                    *condition = earlier.next().cloned().unwrap_or_default();
                }
            });
        }
    }
}

fn date_conditions(tree: &mut Value, old: &Value, now: Timestamp) {
    let earlier: FxHashMap<&str, &Value> =
        old["status"]["conditions"].items().iter().map(|condition| (condition["type"].text(), condition)).collect();
    tree["status"].edit_each("conditions", |condition| {
        if let Some(same) = earlier.get(condition["type"].text()).filter(|same| same["status"] == condition["status"]) {
            condition.fill("lastTransitionTime", &same["lastTransitionTime"]);
        }
        condition.fill("lastTransitionTime", now);
        condition.fill("lastUpdateTime", now);
    });
}
