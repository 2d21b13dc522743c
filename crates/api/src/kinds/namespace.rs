//! Namespaces.

use std::borrow::Cow;

use towtank_model::views::Meta;
use towtank_model::{ApiError, Part, Timestamp, Value, names, value};

use super::check::Field;
use super::defaults::Defaults;
use super::metadata::check_finalizer_has_domain;
use super::{Column, Rules, Surroundings, table};

pub(super) struct Namespaces;

impl Rules for Namespaces {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        label_with_name(tree);
        tree.edit("status", |status| status.fill("phase", "Active"));
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        // A generated name is known only now.
        label_with_name(tree);
        tree.set("status", value!({"phase": "Active"}));
        if !tree["spec"]["finalizers"].items().contains(&"kubernetes".into()) {
            tree["spec"]["finalizers"].items_mut().push("kubernetes".into());
        }
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        let kept = if part == Part::Finalize { "status" } else { "spec" };
        tree.set(kept, &old[kept]);
        Ok(())
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::dns_label(name)
    }

    fn begin_deletion(&self, tree: &mut Value, _: Timestamp) {
        tree["status"].set("phase", "Terminating");
    }

    fn is_held(&self, tree: &Value) -> bool {
        !tree["spec"]["finalizers"].is_zero()
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let finalizers = object.down("spec.finalizers").if_changed(&old["spec"]["finalizers"]);
        for finalizer in finalizers.each_item() {
            // Only the `finalize` subresource says which one it is.
            let finalizer = if old.is_null() { finalizers.holding(finalizer.value) } else { finalizer };
            check_finalizer_has_domain(finalizer.must_be(names::qualified_name));
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        let is_deleting = Meta(&object["metadata"]).is_deleting();
        let (due, timestamp) = if is_deleting { ("Terminating", "not empty") } else { ("Active", "empty") };
        let phase = object.at("status.Phase").holding(&object["status"]["phase"]);
        phase.must(*phase == due, format_args!("may only be '{due}' if `deletionTimestamp` is {timestamp}"));
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        table::select(tree, field, &["status.phase"])
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Status"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), tree["status"]["phase"].text(), table::age(tree, now)]})
    }
}

fn label_with_name(tree: &mut Value) {
    const NAME_LABEL: &str = "kubernetes.io/metadata.name";
    let name = tree["metadata"]["name"].clone();
    if !name.is_zero() && tree["metadata"]["labels"][NAME_LABEL] != name {
        tree["metadata"]["labels"].set(NAME_LABEL, name);
    }
}
