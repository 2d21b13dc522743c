//! The hooks through which a kind takes part in the pipeline, in the order in which the pipeline calls them.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use towtank_model::schema::Type;
use towtank_model::{ApiError, Cause, Key, Part, Propagation, Resource, Seed, Str, Timestamp, Value, names};
use towtank_store::Store;

use super::ServiceRanges;
use super::check::{Field, faults_after, faults_of, warnings_of};
use super::custom::CustomKind;
use crate::rest::User;

/// What a rule may know beside the object.
pub(crate) struct Surroundings<'a> {
    pub store: &'a Store,
    pub user: User,
    pub now: Timestamp,
    /// Differs for each request, and for each attempt at it.
    pub seed: Seed,
    pub service_ranges: &'a ServiceRanges,
    pub is_dry_run: bool,
}

/// A condition that one of kube-apiserver's own controllers gives to an object.
pub(crate) struct FollowUp {
    pub key: Key,
    pub manager: &'static str,
    /// Whether that controller uses server-side apply.
    pub is_applied: bool,
    pub condition: Value,
}

/// A column of `kubectl get`.
pub(crate) struct Column {
    pub name: &'static str,
    /// An OpenAPI type: `string`, `integer`, `date`.
    pub ty: &'static str,
    pub format: &'static str,
    /// Above 0, it shows only with `-o wide`.
    pub priority: i64,
}

/// Every tree given to a hook conforms to the kind's type, and a hook that changes one leaves it so. `old` is the
/// stored tree on an update; what the two share has been through the hook before, and can be skipped.
pub(crate) trait Rules: Sync {
    /// The `apiVersion` in which every object is stored, which may be another group's. Otherwise an object is stored in
    /// the version that wrote it last.
    fn storage_version(&self) -> Option<&'static str> {
        None
    }

    /// Moves a tree's fields to where another version of the kind has them. The pipeline then sets `apiVersion`, and
    /// drops what that version lacks.
    fn convert(&self, tree: &Value, _api_version: &str) -> Value {
        tree.clone()
    }

    /// Drops what a custom kind's schema for that version does not know.
    fn prune_as(&self, _tree: &mut Value, _api_version: &str) {}

    /// The type by which objects are merged and owned, where it says more than the one by which they are read.
    fn merging_type(&self) -> Option<&Type> {
        None
    }

    /// Drops the unknown fields that reading has left, and returns their paths. The error makes the object unreadable.
    fn prune(&self, _tree: &mut Value) -> Result<Vec<String>, String> {
        Ok(Vec::new())
    }

    /// The warning that answers every request for the kind.
    fn deprecation(&self) -> Option<&str> {
        None
    }

    /// Runs on every write, before field ownership is recorded and again after admission has changed something.
    fn set_defaults(&self, _tree: &mut Value, _old: Option<&Value>) {}

    /// Otherwise a kind with a `status` subresource starts with an empty status.
    fn keeps_status_on_create(&self) -> bool {
        false
    }

    /// Whether Kubernetes would store this object, if new, without some defaults, and fill them in at each read.
    fn owes_defaults_to_reading(&self, _tree: &Value) -> bool {
        false
    }

    /// Whether a write to the status leaves labels, annotations, finalizers and owners as they are.
    fn keeps_metadata_on_status_update(&self) -> bool {
        false
    }

    /// Drops the fields whose feature gate is off, unless `old`, which is null on a create, already uses them. It comes
    /// just before `prepare_create` or `prepare_update`.
    fn drop_gated_fields(&self, _tree: &mut Value, _old: &Value) {}

    /// Sets what the server decides about a new object, after admission.
    fn prepare_create(&self, _tree: &mut Value, _surroundings: &Surroundings) -> Result<(), ApiError> {
        Ok(())
    }

    /// The same for an update. The pipeline has already restored what `part` may not change: the status for the main
    /// part, and all but the metadata and the status for the others.
    fn prepare_update(
        &self,
        _tree: &mut Value,
        _old: &Value,
        _part: Part,
        _surroundings: &Surroundings,
    ) -> Result<(), ApiError> {
        Ok(())
    }

    /// Whether new objects start at generation 1.
    fn has_generation(&self) -> bool {
        false
    }

    /// Whether an update of the main part raises the generation of a kind that has one.
    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        tree["spec"] != old["spec"]
    }

    /// Whether that is asked before fields are dropped, so that a change counts even in one of them.
    fn counts_dropped_changes(&self) -> bool {
        false
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::dns_subdomain(name)
    }

    /// Reports the fields, in any part, that other objects do not allow. `old` is null on a create.
    fn check_in_cluster(&self, _object: Field, _old: &Value, _surroundings: &Surroundings) {}

    /// Reports every bad field outside the object's own metadata and its status. `old` is null on a create. A warning
    /// here refuses nothing.
    fn check(&self, _object: Field, _old: &Value) {}

    /// The same for an update of the status.
    fn check_status(&self, _object: Field, _old: &Value) {}

    /// The same for `resize`, `ephemeralcontainers` and `approval`.
    fn check_part(&self, _object: Field, _old: &Value, _part: Part) {}

    /// Gives the real server's warnings about a valid object. Components' writes are not asked for them.
    fn warn(&self, _object: Field, _old: &Value) {}

    /// The same for an update of the status.
    fn warn_of_status(&self, _object: Field, _old: &Value) {}

    /// Names that only one object may hold, such as an address. If another request takes one first, the pipeline starts
    /// again, so that the `prepare` hooks can choose another or refuse.
    fn claims(&self, _tree: &Value) -> Vec<Str> {
        Vec::new()
    }

    /// Objects of other kinds that come and go in this one's commits, such as a Service's IPAddresses.
    fn companions(&self, _tree: &Value) -> Vec<(Resource, Value)> {
        Vec::new()
    }

    /// All the objects of a kind that is read, but never stored.
    fn unstored_objects(&self) -> Option<Vec<Value>> {
        None
    }

    /// What follows a stored create or update of the main part.
    fn follow_ups(&self, _tree: &Value, _surroundings: &Surroundings) -> Vec<FollowUp> {
        Vec::new()
    }

    /// Whether a PUT may leave out the `resourceVersion`.
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    /// Whether a PUT to a free name creates the object.
    fn allows_create_on_update(&self) -> bool {
        false
    }

    /// Refuses to delete an object that the cluster needs.
    fn check_deletion(&self, _key: &Key) -> Result<(), ApiError> {
        Ok(())
    }

    /// The grace period of a deletion, or `None` for a kind that has no graceful deletion.
    fn grace_seconds(&self, _tree: &Value, _requested: Option<i64>) -> Option<i64> {
        None
    }

    /// Otherwise every deletion is in the background, whatever the request or a finalizer says.
    fn can_have_dependents(&self) -> bool {
        true
    }

    /// What a deletion that names no propagation does to dependents.
    fn default_propagation(&self) -> Propagation {
        Propagation::Background
    }

    /// The warning that answers such a deletion.
    fn warning_of_default_propagation(&self) -> Option<&'static str> {
        None
    }

    /// Marks what a deletion starts beside the timestamp, such as a Namespace's phase.
    fn begin_deletion(&self, _tree: &mut Value, _now: Timestamp) {}

    /// Whether something other than `metadata.finalizers` keeps a deleted object.
    fn is_held(&self, _tree: &Value) -> bool {
        false
    }

    /// Whether a finished deletion is answered with the object, not with a `Status`.
    fn returns_deleted_object(&self) -> bool {
        false
    }

    /// The value of a field selector's field other than name and namespace, or `None` if the kind has no such field.
    /// The tree is the stored one; the answer for a null tree tells the pipeline which fields exist.
    fn selectable_field<'a>(&self, _tree: &'a Value, _field: &str) -> Option<Cow<'a, str>> {
        None
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column { ty: "date", ..Column::text("Created At") }] }
    }

    fn column_definitions(&self) -> Value {
        self.columns().iter().map(Column::definition).collect()
    }

    /// A Table's row, without its `object`: `cells`, one for each column, and perhaps `conditions`.
    fn row(&self, tree: &Value, _now: Timestamp) -> Value {
        let metadata = &tree["metadata"];
        towtank_model::value!({"cells": [&metadata["name"], &metadata["creationTimestamp"]]})
    }
}

#[derive(Clone)]
pub(crate) enum KindRules {
    BuiltIn(&'static dyn Rules),
    Custom(Arc<CustomKind>),
}

impl Deref for KindRules {
    type Target = dyn Rules;

    fn deref(&self) -> &Self::Target {
        match self {
            KindRules::BuiltIn(rules) => *rules,
            KindRules::Custom(kind) => &**kind,
        }
    }
}

impl dyn Rules {
    pub(crate) fn faults_in_cluster(
        &self,
        tree: &Value,
        old: Option<&Value>,
        surroundings: &Surroundings,
    ) -> Vec<Cause> {
        faults_of(tree, |object| self.check_in_cluster(object, old.unwrap_or(&Value::Null), surroundings))
    }

    /// Adds every bad field outside the object's own metadata.
    pub(crate) fn validate(&self, tree: &Value, old: Option<&Value>, part: Part, faults: &mut Vec<Cause>) {
        let old = old.unwrap_or(&Value::Null);
        *faults = faults_after(std::mem::take(faults), tree, |object| match part {
            Part::Main | Part::Finalize => self.check(object, old),
            Part::Status => self.check_status(object, old),
            Part::Resize | Part::EphemeralContainers | Part::Approval => self.check_part(object, old, part),
        });
    }

    pub(crate) fn status_warnings(&self, tree: &Value, old: Option<&Value>) -> Vec<String> {
        warnings_of(tree, |object| self.warn_of_status(object, old.unwrap_or(&Value::Null)))
    }

    pub(crate) fn warnings(&self, tree: &Value, old: Option<&Value>) -> Vec<String> {
        warnings_of(tree, |object| self.warn(object, old.unwrap_or(&Value::Null)))
    }
}
