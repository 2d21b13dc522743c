//! From the tree that a writer asks for to the tree that is stored: admission, the server's own fields, validation.

use rustc_hash::FxHashSet;
use towtank_model::{ApiError, Key, Object, Part, Value};

use crate::admission::{Action, Attributes};
use crate::audit::Writer;
use crate::kinds::{self, Surroundings};
use crate::{Api, Request, Target, webhook};

/// A generated name is at most 63 characters, of which the suffix takes five.
const LONGEST_NAME_PREFIX: usize = 58;

impl Api {
    /// Returns the new object's key.
    pub(super) async fn prepare_create(
        &self,
        request: &mut Request,
        target: &Target,
        tree: &mut Value,
        surroundings: &Surroundings<'_>,
    ) -> Result<Key, ApiError> {
        let (served, resource) = (&target.served, &target.key.resource);
        self.refuse_if_definition_is_leaving(served, tree)?;
        self.mutate(
            request,
            target,
            &self.attributes(target, &resource.key_of(tree), Action::Create, surroundings),
            tree,
            None,
        )
        .await?;

        let metadata = &mut tree["metadata"];
        let prefix = metadata["generateName"].text();
        if metadata["name"].is_null() && !prefix.is_empty() {
            let prefix = &prefix[..prefix.floor_char_boundary(LONGEST_NAME_PREFIX)];
            let name = format!("{prefix}{}", surroundings.seed.with("name").with(prefix).suffix(5));
            metadata.set("name", name);
        }
        let uid = surroundings.seed.with(metadata["namespace"].text()).with(metadata["name"].text()).uid();
        metadata.set("uid", uid);
        metadata.set("creationTimestamp", surroundings.now);
        if served.rules.has_generation() {
            metadata.set("generation", 1);
        }
        if served.has_status() && !served.rules.keeps_status_on_create() {
            clear_status(target, tree);
        }
        served.rules.drop_gated_fields(tree, &Value::Null);
        served.rules.prepare_create(tree, surroundings)?;

        let key = resource.key_of(tree);
        self.validate(request, target, &self.attributes(target, &key, Action::Create, surroundings), tree, None)
            .await?;
        Ok(key)
    }

    pub(super) async fn prepare_update(
        &self,
        request: &mut Request,
        target: &Target,
        tree: &mut Value,
        current: &Object,
        surroundings: &Surroundings<'_>,
    ) -> Result<(), ApiError> {
        let (rules, part, old) = (&target.served.rules, target.part(), current.tree());
        let attributes = self.attributes(target, &target.key, Action::Update { old, part }, surroundings);
        self.mutate(request, target, &attributes, tree, Some(current)).await?;

        keep_other_parts(target, tree, old);
        tree.edit("metadata", |metadata| keep_system_fields(metadata, &old["metadata"]));
        // It is the storage that drops this.
        if !request.is_dry_run {
            tree.edit("metadata", |metadata| metadata.set("selfLink", Value::Null));
        }
        let was_changed = rules.counts_dropped_changes() && rules.is_new_generation(tree, old);
        if part == Part::Status && rules.keeps_metadata_on_status_update() {
            kinds::keep_metadata(tree, old);
        }
        rules.drop_gated_fields(tree, old);
        rules.prepare_update(tree, old, part, surroundings)?;
        if part != Part::Status && rules.has_generation() && (was_changed || rules.is_new_generation(tree, old)) {
            raise_generation(&mut tree["metadata"]);
        }
        self.validate(request, target, &attributes, tree, Some(current)).await
    }

    pub(crate) fn attributes<'a>(
        &'a self,
        target: &Target,
        key: &'a Key,
        action: Action<'a>,
        surroundings: &'a Surroundings,
    ) -> Attributes<'a> {
        let (is_scaling, is_audited) = (target.subresource == "scale", self.config.audit.is_some());
        Attributes { key, action, is_scaling, is_audited, surroundings, api: self }
    }

    pub(super) fn mutate_by_plugins(
        &self,
        target: &Target,
        attributes: &Attributes,
        tree: &mut Value,
        old: Option<&Value>,
    ) -> Result<(), ApiError> {
        let before = tree.clone();
        self.config.admission.mutate(attributes, tree)?;
        if !tree.is_same(&before) {
            target.served.rules.set_defaults(tree, old);
        }
        Ok(())
    }

    async fn mutate(
        &self,
        request: &mut Request,
        target: &Target,
        attributes: &Attributes<'_>,
        tree: &mut Value,
        current: Option<&Object>,
    ) -> Result<(), ApiError> {
        let old = current.map(Object::tree);
        self.mutate_by_plugins(target, attributes, tree, old)?;
        if let Some(configured) = self.configured_for(target) {
            Box::pin(self.mutate_dynamically(configured, (request, target, attributes), tree, current)).await?;
        }
        drop_repeated_owners(request, tree);
        self.refuse_escalation(&request.user, &target.key, tree, old.unwrap_or(&Value::Null))
    }

    async fn validate(
        &self,
        request: &mut Request,
        target: &Target,
        attributes: &Attributes<'_>,
        tree: &Value,
        current: Option<&Object>,
    ) -> Result<(), ApiError> {
        let (served, old) = (&target.served, current.map(Object::tree));
        let mut faults = served.rules.faults_in_cluster(tree, old, attributes.surroundings);
        kinds::validate_metadata(served, tree, old, &mut faults);
        served.rules.validate(tree, old, target.part(), &mut faults);
        request.warn(faults.extract_if(.., |fault| fault.reason.is_empty()).map(|advice| kinds::fault_line(&advice)));
        if !faults.is_empty() {
            return Err(ApiError::invalid(served.stored_as().group(), &served.kind, &attributes.key.name, &faults));
        }
        if request.wants_warnings && target.part() == Part::Status {
            request.warn(served.rules.status_warnings(tree, old));
        }
        if request.wants_warnings && target.subresource.is_empty() {
            request.warn(served.rules.warnings(tree, old));
            request.warn(webhook::inert_warning(tree).filter(|_| matches!(request.writer, Writer::Audited)));
        }
        self.config.admission.validate(attributes, tree, request)?;
        let Some(configured) = self.configured_for(target) else { return Ok(()) };
        Box::pin(self.validate_dynamically(configured, (request, target, attributes), tree, current)).await
    }
}

pub(crate) fn drop_repeated_owners(request: &mut Request, tree: &mut Value) {
    let owners = tree["metadata"]["ownerReferences"].items();
    if owners.len() < 2 {
        return;
    }
    let mut seen = FxHashSet::default();
    let (kept, repeated): (Vec<&Value>, Vec<&Value>) = owners.iter().partition(|owner| seen.insert(owner.to_string()));
    if !repeated.is_empty() {
        let uids = repeated.iter().map(|owner| owner["uid"].text()).collect::<Vec<_>>().join(", ");
        request.warn([format!(
            ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may \
             reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {uids}"
        )]);
        let kept = Value::from(kept);
        tree["metadata"].set("ownerReferences", kept);
    }
}

fn clear_status(target: &Target, tree: &mut Value) {
    let mut status = Value::Null;
    if let Some(field) = target.served.ty.as_struct().and_then(|root| root.field("status")) {
        // Conforming nothing gives the type's zero, and cannot fail.
        let _ = towtank_model::schema::conform(&mut status, &field.ty, &Value::Null);
    }
    tree.set("status", status);
}

fn keep_other_parts(target: &Target, tree: &mut Value, old: &Value) {
    let taken = match target.part() {
        Part::Main if target.served.has_status() => return tree.set("status", &old["status"]),
        Part::Main => return,
        Part::Status | Part::Approval => "status",
        Part::Finalize | Part::Resize | Part::EphemeralContainers => "spec",
    };
    let asked = std::mem::replace(tree, old.clone());
    tree.set("metadata", &asked["metadata"]);
    tree.set(taken, &asked[taken]);
}

/// What a client changes here is ignored; what it could only add is left for validation to refuse.
fn keep_system_fields(metadata: &mut Value, old: &Value) {
    metadata.set("generation", &old["generation"]);
    metadata.set("creationTimestamp", &old["creationTimestamp"]);
    if !old["deletionTimestamp"].is_null() {
        metadata.set("deletionTimestamp", &old["deletionTimestamp"]);
    }
    for field in ["uid", "deletionGracePeriodSeconds"] {
        if metadata[field].is_null() {
            metadata.set(field, &old[field]);
        }
    }
}

pub(crate) fn raise_generation(metadata: &mut Value) {
    metadata.set("generation", metadata["generation"].as_int().unwrap_or(0).saturating_add(1));
}
