//! Deployments.

use towtank_model::{ApiError, Part, Value};

use super::defaults::Defaults;
use super::{Rules, Surroundings, replicated};

pub(super) struct Deployments;

impl Rules for Deployments {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        replicated::set_defaults(tree, old);
        tree.edit("spec", |spec| {
            spec.fill("revisionHistoryLimit", 10);
            spec.fill("progressDeadlineSeconds", 600);
            spec.edit("strategy", default_strategy);
        });
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        replicated::drop_gated_fields(tree, &Value::Null);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        replicated::drop_gated_fields(tree, old);
        if part == Part::Status {
            tree.edit("metadata", |metadata| metadata.set("labels", &old["metadata"]["labels"]));
        }
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }

    /// Annotations count, because they are copied to the ReplicaSets.
    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        tree["spec"] != old["spec"] || tree["metadata"]["annotations"] != old["metadata"]["annotations"]
    }
}

fn default_strategy(strategy: &mut Value) {
    strategy.fill("type", "RollingUpdate");
    if strategy["type"] == "RollingUpdate" {
        let mut rolling = strategy["rollingUpdate"].clone();
        rolling.fill("maxUnavailable", "25%");
        rolling.fill("maxSurge", "25%");
        strategy.set("rollingUpdate", rolling);
    }
}
