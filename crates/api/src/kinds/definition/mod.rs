//! CustomResourceDefinitions.

mod approval;
mod schema;
mod status;
mod validation;
mod versions;

use towtank_model::views::{Condition, Meta};
use towtank_model::{ApiError, Part, Timestamp, Value, value};

pub(crate) use status::settled;

use super::check::Field;
use super::defaults::Defaults;
use super::{Rules, Surroundings};

/// Holds a deleted definition until its resources are gone.
pub(crate) const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";

pub(super) struct Definitions;

impl Rules for Definitions {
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
        if tree["status"]["storedVersions"].is_zero() {
            record_storage_version(tree);
        }
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        record_storage_version(tree);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, _: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        if part == Part::Main {
            record_storage_version(tree);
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

    fn warn(&self, object: Field, old: &Value) {
        let known = unknown_formats(old);
        for format in unknown_formats(object.value).into_iter().filter(|format| !known.contains(format)) {
            object.warn(format_args!("unrecognized format {format:?}"));
        }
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

fn record_storage_version(tree: &mut Value) {
    let stored = storage_versions(&tree["spec"]).next().cloned();
    if let Some(version) = stored.filter(|version| !tree["status"]["storedVersions"].items().contains(version)) {
        tree["status"]["storedVersions"].items_mut().push(version);
    }
}

fn unknown_formats(definition: &Value) -> Vec<&str> {
    let mut formats = Vec::new();
    for version in definition["spec"]["versions"].items() {
        schema::unknown_formats(&version["schema"]["openAPIV3Schema"], &mut formats);
    }
    formats
}
