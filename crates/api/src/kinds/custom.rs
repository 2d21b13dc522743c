//! The kinds that CustomResourceDefinitions define.

use towtank_model::{Str, Timestamp, Value, value};

use super::{Column, Rules, table};

pub(super) struct CustomKinds;

impl Rules for CustomKinds {
    fn is_complete(&self) -> bool {
        false
    }

    fn has_generation(&self) -> bool {
        true
    }

    /// A status counts too. Where it is a subresource, the pipeline has put the old one back.
    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        differs_outside_metadata(tree, old)
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn columns(&self) -> &'static [Column] {
        &[Column::NAME, Column { ty: "date", ..Column::AGE }]
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), table::age(tree, now)]})
    }
}

/// The `apiVersion` is only that of the request.
pub(super) fn differs_outside_metadata(tree: &Value, old: &Value) -> bool {
    let is_content = |(key, _): &&(Str, Value)| !matches!(key.as_str(), "metadata" | "apiVersion");
    !tree.entries().iter().filter(is_content).eq(old.entries().iter().filter(is_content))
}
