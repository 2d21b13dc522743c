//! ControllerRevisions.

use towtank_model::views::{Meta, OwnerReference};
use towtank_model::{Timestamp, Value, value};

use super::check::Field;
use super::{Column, Rules, table};

pub(super) struct ControllerRevisions;

impl Rules for ControllerRevisions {
    fn check(&self, object: Field, old: &Value) {
        let data = object.at("data");
        object.at("revision").not_negative();
        match data.value {
            _ if !old.is_null() => _ = data.immutable(&old["data"]),
            Value::Map(_) => {}
            Value::Null => data.required("data is mandatory"),
            _ => data.required("data must be a valid JSON object"),
        }
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Controller"), Column::text("Revision"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let controller = Meta(&tree["metadata"]).controller().map_or("<none>".into(), qualified_name);
        value!({"cells": [table::name(tree), controller, &tree["revision"], table::age(tree, now)]})
    }
}

/// As in `daemonset.apps/agent`.
fn qualified_name(owner: OwnerReference) -> String {
    let group = owner.api_version().split_once('/').map(|(group, _)| format!(".{group}"));
    format!("{}{}/{}", owner.kind().to_lowercase(), group.unwrap_or_default(), owner.name())
}
