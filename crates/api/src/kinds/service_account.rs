//! ServiceAccounts.

use towtank_model::{ApiError, Part, Timestamp, Value, names, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, table};

pub(super) struct ServiceAccounts;

impl Rules for ServiceAccounts {
    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        tree.edit_each("secrets", |secret| secret.entries_mut().retain(|key, _| key == "name"));
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, _: &Value, _: Part, around: &Surroundings) -> Result<(), ApiError> {
        self.prepare_create(tree, around)
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn warn(&self, object: Field, old: &Value) {
        if old["metadata"]["annotations"][ENFORCE_ANNOTATION].is_null() {
            let annotations = object.down("metadata.annotations");
            if annotations.entries().contains(ENFORCE_ANNOTATION) {
                let advice = "deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets";
                annotations.key(ENFORCE_ANNOTATION).warn(advice);
            }
        }
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Secrets"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), tree["secrets"].items().len(), table::age(tree, now)]})
    }
}

const ENFORCE_ANNOTATION: &str = "kubernetes.io/enforce-mountable-secrets";

/// Whether the account's Pods may use only the Secrets that it lists.
pub(crate) fn enforces_mountable_secrets(account: &Value) -> bool {
    names::go_bool(account["metadata"]["annotations"][ENFORCE_ANNOTATION].text()) == Some(true)
}
