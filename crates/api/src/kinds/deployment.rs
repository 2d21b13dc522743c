//! Deployments.

use towtank_model::views::Read;
use towtank_model::{ApiError, Part, Timestamp, Value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, replicated};

const COLUMNS: &[Column] =
    &replicated::columns([Column::text("Ready"), Column::text("Up-to-date"), Column::text("Available")]);

pub(super) struct Deployments;

impl Rules for Deployments {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        replicated::set_defaults(tree, old);
        tree.edit("spec", |spec| {
            spec.fill("revisionHistoryLimit", 10);
            spec.fill("progressDeadlineSeconds", 600);
            spec.edit("strategy", |strategy| replicated::default_strategy(strategy, "25%".into(), "25%".into()));
        });
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        replicated::drop_gated_fields(tree, old);
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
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

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        spec.at("replicas").not_negative();
        replicated::check_selector_and_template(spec, &old["spec"]);
        check_strategy(spec.at("strategy"));
        let wait = spec.at("minReadySeconds").not_negative().number();
        spec.at("revisionHistoryLimit").not_negative();
        let deadline = spec.at("progressDeadlineSeconds").not_negative();
        deadline.must(deadline.number() > wait, "must be greater than minReadySeconds");
    }

    fn check_status(&self, object: Field, old: &Value) {
        let status = object.at("status");
        status.at("observedGeneration").not_negative();
        replicated::check_counts(status, "updatedReplicas", &["unavailableReplicas", "collisionCount"]);
        replicated::check_collisions(status, old);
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
        let count = |name: &str| i64::read(&tree["status"][name]);
        let ready = format!("{}/{}", count("readyReplicas"), tree["spec"]["replicas"]);
        replicated::row(tree, [ready.into(), count("updatedReplicas").into(), count("availableReplicas").into()], now)
    }
}

fn check_strategy(strategy: Field) {
    let rolling = strategy.at("rollingUpdate");
    match strategy["type"].text() {
        "Recreate" => rolling.forbid("may not be specified when strategy `type` is 'Recreate'"),
        "RollingUpdate" => {
            let unavailable = rolling.at("maxUnavailable");
            let amounts = [unavailable, rolling.at("maxSurge")].map(replicated::count_or_percentage);
            unavailable.must(amounts != [0, 0], "may not be 0 when `maxSurge` is 0");
            replicated::at_most_all(unavailable, amounts[0]);
        }
        _ => strategy.unsupported(&["Recreate", "RollingUpdate"]),
    }
}
