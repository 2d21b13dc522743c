//! The kinds that CustomResourceDefinitions define.

use towtank_model::{ApiError, Part, Str, Timestamp, Value, value};

use super::{Column, Rules, Surroundings, table};

pub(super) struct CustomKinds;

impl Rules for CustomKinds {
    fn is_complete(&self) -> bool {
        false
    }

    /// Unlike a built-in kind's, a write to the status cannot change the metadata.
    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        if part == Part::Status {
            let managed_fields = tree["metadata"]["managedFields"].clone();
            tree.set("metadata", &old["metadata"]);
            tree["metadata"].set("managedFields", managed_fields);
        }
        Ok(())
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
