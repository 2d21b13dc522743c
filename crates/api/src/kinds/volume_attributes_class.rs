//! VolumeAttributesClasses.

use towtank_model::{Timestamp, Value, value};

use super::check::Field;
use super::{Column, Rules, storage_class, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("DriverName"), Column::AGE];

pub(super) struct VolumeAttributesClasses;

impl Rules for VolumeAttributesClasses {
    fn check(&self, object: Field, old: &Value) {
        storage_class::check_provisioner(object.at("driverName"));
        storage_class::check_parameters(
            object.at("parameters").require_because("must contain at least one key/value pair"),
        );
        object.never_updated(&["driverName", "parameters"], old);
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), &tree["driverName"], table::age(tree, now)]})
    }
}
