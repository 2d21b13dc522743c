//! ReplicaSets.

use towtank_model::views::Read;
use towtank_model::{Timestamp, Value};

use super::check::Field;
use super::{Column, Rules, replicated};

const COLUMNS: &[Column] =
    &replicated::columns([Column::integer("Desired"), Column::integer("Current"), Column::integer("Ready")]);

pub(super) struct ReplicaSets;

impl Rules for ReplicaSets {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        replicated::set_defaults(tree, old);
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        replicated::drop_gated_fields(tree, old);
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        spec.at("replicas").not_negative();
        spec.at("minReadySeconds").not_negative();
        replicated::check_selector_and_template(spec, &old["spec"]);
    }

    fn check_status(&self, object: Field, _: &Value) {
        replicated::check_counts(object.at("status"), "fullyLabeledReplicas", &["observedGeneration"]);
    }

    fn warn(&self, object: Field, old: &Value) {
        if self.is_new_generation(&object, old) {
            replicated::warn(object, old);
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let counts = [&tree["spec"]["replicas"], &tree["status"]["replicas"], &tree["status"]["readyReplicas"]];
        replicated::row(tree, counts.map(|count| i64::read(count).into()), now)
    }
}
