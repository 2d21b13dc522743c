//! DeviceClasses.

use towtank_model::{Timestamp, Value, value};

use super::fields::{MOST_ITEMS, check_configuration, check_list};
use super::selectors::check_selectors;
use crate::kinds::check::Field;
use crate::kinds::{Column, Defaults, Rules, table};

pub(crate) struct DeviceClasses;

impl Rules for DeviceClasses {
    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        tree.drop_gated(old, |tree| tree.edit("spec", |spec| _ = spec.remove("extendedResourceName")));
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec").if_changed(&old["spec"]);
        check_selectors(spec.at("selectors"));
        check_list(spec.at("config"), MOST_ITEMS, check_configuration);
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        &[Column::NAME, Column::AGE]
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), table::age(tree, now)]})
    }
}
