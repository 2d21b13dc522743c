//! CustomResourceDefinitions. Kubernetes' controllers accept their names a moment later; here the write itself does.

mod status;
mod validation;

use towtank_model::views::{Condition, Meta};
use towtank_model::{ApiError, Part, Timestamp, Value, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Rules, Surroundings};

/// Holds a deleted definition until its resources are gone.
pub(crate) const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";

pub(super) struct Definitions;

impl Rules for Definitions {
    /// Schemas are neither checked nor enforced.
    fn is_complete(&self) -> bool {
        false
    }

    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| {
            spec.edit("names", |names| {
                let kind = names["kind"].to_str();
                if !kind.is_empty() {
                    names.fill("singular", kind.to_lowercase());
                    names.fill("listKind", format!("{kind}List"));
                }
            });
            spec.fill("conversion", value!({"strategy": "None"}));
            spec.edit_at(&["conversion", "webhook", "clientConfig", "service"], |service| service.fill("port", 443));
        });
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        status::settle(tree, surroundings);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, around: &Surroundings) -> Result<(), ApiError> {
        if part == Part::Main && tree["spec"] != old["spec"] {
            status::settle(tree, around);
        }
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        validation::check(object, old);
    }

    fn check_status(&self, object: Field, _: &Value) {
        validation::check_status(object);
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn begin_deletion(&self, tree: &mut Value, now: Timestamp) {
        if !Meta(&tree["metadata"]).has_finalizer(CLEANUP_FINALIZER) {
            tree["metadata"]["finalizers"].items_mut().push(CLEANUP_FINALIZER.into());
        }
        let message = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
        Condition::set(tree, status::condition("Terminating", true, "InstanceDeletionPending", message), now);
    }
}

fn storage_versions(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["versions"].items().iter().filter(|version| !version["storage"].is_zero()).map(|version| &version["name"])
}
