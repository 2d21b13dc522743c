//! Nodes.

use towtank_model::{ApiError, Part, Value};

use super::defaults::Defaults;
use super::{Rules, Surroundings};

pub(super) struct Nodes;

impl Rules for Nodes {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| spec.pair_with_list("podCIDR", "podCIDRs", None));
        tree.edit("status", |status| {
            status.round_quantities("capacity");
            status.round_quantities("allocatable");
            status.fill("allocatable", status["capacity"].clone());
        });
    }

    fn keeps_status_on_create(&self) -> bool {
        true
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        self.prepare_update(tree, &Value::Null, Part::Main, surroundings)
    }

    /// Dynamic kubelet configuration is gone, and only a Node that has it may keep it.
    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        for (half, field) in [("spec", "configSource"), ("status", "config")] {
            if old[half][field].is_null() {
                tree.edit(half, |half| half.set(field, Value::Null));
            }
        }
        Ok(())
    }
}
