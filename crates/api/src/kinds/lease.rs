//! Leases.

use towtank_model::{Timestamp, Value, value};

use super::check::Field;
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("Holder"), Column::AGE];

pub(super) struct Leases;

impl Rules for Leases {
    /// Coordinated leader election is off.
    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        for field in ["strategy", "preferredHolder"].into_iter().filter(|field| old["spec"][*field].is_null()) {
            tree.edit("spec", |spec| spec.set(field, Value::Null));
        }
    }

    fn check(&self, object: Field, _: &Value) {
        let duration = object.down("spec.leaseDurationSeconds");
        duration.must(duration.number() > 0, "must be greater than 0");
        object.down("spec.leaseTransitions").not_negative();
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), tree["spec"]["holderIdentity"].text(), table::age(tree, now)]})
    }
}
