//! ResourceClaims and ResourceClaimTemplates.

use towtank_model::{ApiError, Part, Resource, Timestamp, Value, value};

use super::{DeviceClasses, allocation, requests};
use crate::kinds::check::Field;
use crate::kinds::{Column, Defaults, Rules, Surroundings, table};

const ADMIN_LABEL: &str = "resource.kubernetes.io/admin-access";

pub(crate) struct Claims;

impl Rules for Claims {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", requests::set_defaults);
        tree.edit_at(&["status", "allocation", "devices"], |devices| {
            devices.edit_each("results", requests::default_tolerations);
        });
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        self.prepare_update(tree, &Value::Null, Part::Main, surroundings)
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        tree.edit("status", |status| allocation::drop_released_devices(status, &old["status"]));
        tree.drop_gated(old, |tree| tree.edit_at(&["status", "allocation"], allocation::drop_binding_conditions));
        if !requests::has_distinct_attribute(&old["spec"]) {
            tree.drop_gated(old, |tree| {
                tree.edit("spec", requests::drop_capacity);
                tree.edit("status", allocation::drop_shares);
            });
        }
        Ok(())
    }

    fn check_in_cluster(&self, object: Field, old: &Value, surroundings: &Surroundings) {
        if old.is_null() {
            check_admin_requests(object, &object["spec"], surroundings);
        } else if !allocation::results(&old["status"]).items().iter().any(has_admin_access) {
            let results = object.down("status.allocation.devices.results");
            if let Some(result) = results.each_item().find(|result| has_admin_access(result)) {
                check_admin_access(result, &object, surroundings);
            }
        }
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec").if_changed(&old["spec"]);
        requests::check(spec);
        spec.must(old.is_null(), "field is immutable");
    }

    fn check_status(&self, object: Field, old: &Value) {
        allocation::check(object, old);
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("State"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let is_deleted = !tree["metadata"]["deletionTimestamp"].is_null();
        let is_allocated = !tree["status"]["allocation"].is_null();
        let states = [
            ("deleted", is_deleted),
            ("pending", !is_deleted && !is_allocated),
            ("allocated", is_allocated),
            ("reserved", is_allocated && !tree["status"]["reservedFor"].is_zero()),
        ];
        let state = table::joined(states.into_iter().filter_map(|(state, holds)| holds.then_some(state)));
        value!({"cells": [table::name(tree), state, table::age(tree, now)]})
    }
}

pub(crate) struct ClaimTemplates;

impl Rules for ClaimTemplates {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit_at(&["spec", "spec"], requests::set_defaults);
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        if !requests::has_distinct_attribute(&old["spec"]["spec"]) {
            tree.drop_gated(old, |tree| tree.edit_at(&["spec", "spec"], requests::drop_capacity));
        }
    }

    fn check_in_cluster(&self, object: Field, old: &Value, surroundings: &Surroundings) {
        if old.is_null() {
            check_admin_requests(object, &object["spec"]["spec"], surroundings);
        }
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec").if_changed(&old["spec"]);
        spec.at("metadata").claim_template_metadata();
        requests::check(spec.at("spec"));
        spec.must(old.is_null(), "field is immutable");
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        DeviceClasses.columns()
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        DeviceClasses.row(tree, now)
    }
}

fn has_admin_access(holder: &Value) -> bool {
    !holder["adminAccess"].is_zero()
}

/// Kubernetes names the same path for a template as for a claim, and leaves `exactly` out of it.
fn check_admin_requests(object: Field, spec: &Value, surroundings: &Surroundings) {
    let requests = object.at("spec.devices.requests").holding(&spec["devices"]["requests"]);
    if let Some(request) = requests.each_item().find(|request| has_admin_access(&request["exactly"])) {
        check_admin_access(request, &object, surroundings);
    }
}

fn check_admin_access(holder: Field, tree: &Value, surroundings: &Surroundings) {
    let namespace = surroundings.store.get(&Resource::NAMESPACES.key("", tree["metadata"]["namespace"].text()));
    if !namespace.is_some_and(|namespace| namespace.tree()["metadata"]["labels"][ADMIN_LABEL] == "true") {
        holder.at("adminAccess").forbidden(format_args!(
            "admin access to devices requires the `{ADMIN_LABEL}: true` label on the containing namespace"
        ));
    }
}
