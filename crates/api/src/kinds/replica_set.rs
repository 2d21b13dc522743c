//! ReplicaSets.

use towtank_model::{ApiError, Part, Value};

use super::{Rules, Surroundings, replicated};

pub(super) struct ReplicaSets;

impl Rules for ReplicaSets {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        replicated::set_defaults(tree, old);
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        replicated::drop_gated_fields(tree, &Value::Null);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        replicated::drop_gated_fields(tree, old);
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }
}
