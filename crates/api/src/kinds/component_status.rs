//! ComponentStatuses, which are made up for each request.

use towtank_model::{Timestamp, Value, value};

use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("Status"), Column::text("Message"), Column::text("Error")];

/// The components are parts of the process that answers, so they are as healthy as it is.
const COMPONENTS: [&str; 3] = ["controller-manager", "etcd-0", "scheduler"];

pub(super) struct ComponentStatuses;

impl Rules for ComponentStatuses {
    fn deprecation(&self) -> Option<&'static str> {
        Some("v1 ComponentStatus is deprecated in v1.19+")
    }

    fn unstored_objects(&self) -> Option<Vec<Value>> {
        let conditions = value!([{"type": "Healthy", "status": "True", "message": "ok"}]);
        let status = |name| value!({"apiVersion": "v1", "kind": "ComponentStatus", "metadata": {"name": name}, "conditions": &conditions});
        Some(COMPONENTS.map(status).into())
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, _: Timestamp) -> Value {
        let health = &tree["conditions"][0];
        value!({"cells": [table::name(tree), &health["type"], &health["message"], health["error"].text()]})
    }
}
