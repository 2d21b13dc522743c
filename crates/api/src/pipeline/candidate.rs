//! From a request's body and the current object to the tree that the writer asks for.

use towtank_model::names::split_api_version;
use towtank_model::ownership::{self, Owns, Versions, Writer};
use towtank_model::schema::conform;
use towtank_model::{ApiError, Cause, Object, Part, Reason, Revision, Timestamp, Value, patch};

use super::preconditions::{check_identity, check_preconditions, nameless};
use crate::kinds::KindRules;
use crate::{Request, Target};

#[derive(Clone, Debug)]
pub enum Patch {
    Json(Value),
    Merge(Value),
    Strategic(Value),
    Apply { config: Value, force: bool },
}

pub(super) enum Intent {
    Create(Value),
    /// A component states its precondition in `revision`, a client in the tree.
    Replace {
        tree: Value,
        revision: Option<Revision>,
    },
    Patch(Patch),
}

/// What the server alone writes in a new object's metadata.
pub(crate) const SYSTEM_FIELDS: [&str; 5] =
    ["uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"];

/// The result conforms, has its defaults and its `managedFields`, and has no `resourceVersion`.
pub(super) fn candidate(
    request: &mut Request,
    target: &Target,
    intent: &Intent,
    current: Option<&Object>,
    now: Timestamp,
    versions: &dyn Versions,
) -> Result<Value, ApiError> {
    let (api_version, _, ty) = target.body_type();
    let ty = target.served.rules.merging_type().filter(|_| target.subresource != "scale").unwrap_or(ty);
    let manager = request.manager.clone();
    let writer =
        Writer { manager: &manager, api_version, subresource: target.subresource, now, ty, owns: owns(target) };
    let old = current.map(Object::tree);
    let mut tree = asked_for(target, intent, current, &writer, versions)?;

    let refusal = |cause: &str, tree: &Value| match intent {
        Intent::Patch(_) => invalid_patch(tree, cause),
        _ => undecodable(target, cause),
    };
    ownership::spell_out_reset(&mut tree);
    let is_apply = matches!(intent, Intent::Patch(Patch::Apply { .. }));
    let custom = match &target.served.rules {
        KindRules::Custom(kind) if target.subresource != "scale" => Some(kind),
        _ => None,
    };
    // An applied custom object is pruned only on its way to the store.
    let unknown = match custom.filter(|_| is_apply) {
        Some(_) => conform(&mut tree, &target.served.ty, &Value::Null).map(|_| Vec::new()),
        None => target.conform(&mut tree, old.unwrap_or(&Value::Null)),
    };
    let unknown = unknown.map_err(|error| match is_apply && custom.is_none() {
        true => unconvertible(target, &tree, &error.message),
        false => refusal(&error.message, &tree),
    })?;
    let complaints = request.patch_complaints.iter().cloned().chain(stray_fields("unknown", &unknown)).collect();
    request.validate_fields(complaints).map_err(|cause| refusal(&cause, &tree))?;
    check_identity(target, &mut tree, matches!(intent, Intent::Create(_)))?;
    let may_create = target.subresource.is_empty() && target.served.rules.allows_create_on_update();
    if matches!(intent, Intent::Replace { .. }) && current.is_none() && !may_create {
        return Err(ApiError::not_found(&target.key));
    }
    check_preconditions(target, intent, &mut tree, current)?;

    if old.is_none() {
        tree.edit("metadata", |metadata| metadata.entries_mut().retain(|key, _| !SYSTEM_FIELDS.contains(&key)));
    }
    // What a webhook converts is pruned to its version, and so always fits.
    let unconverted =
        custom.filter(|_| target.served.custom.as_ref().is_some_and(|custom| custom.conversion.is_none()));
    let check_for_others =
        |tree: &Value| unconverted.zip(old).map_or(Ok(()), |(kind, old)| kind.check_for_other_managers(tree, old));
    if is_apply {
        check_for_others(&tree).map_err(|cause| ApiError::new(Reason::Unknown, cause))?;
    }
    // An apply that changes nothing gets no defaults, which shows if this version has some that the stored one lacks.
    let is_idle = is_apply && custom.and(old).is_some_and(|old| same_but_for_owners(&tree, old));
    if target.subresource != "scale" && !is_idle {
        target.served.rules.set_defaults(&mut tree, old);
    }
    if !is_apply {
        match check_for_others(&tree) {
            Ok(()) => ownership::record_update_across(old, &mut tree, &writer, versions),
            // Kubernetes logs the failure and forgets the owners.
            Err(_) => drop(tree["metadata"].remove("managedFields")),
        }
    }
    Ok(tree)
}

fn same_but_for_owners(tree: &Value, old: &Value) -> bool {
    let mut tree = tree.clone();
    tree["metadata"].set("managedFields", &old["metadata"]["managedFields"]);
    tree == *old
}

pub(super) fn owns(target: &Target) -> Owns {
    match target.part() {
        Part::Status => Owns::OnlyStatus,
        _ if target.served.has_status() && target.subresource != "scale" => Owns::AllButStatus,
        _ => Owns::Everything,
    }
}

fn asked_for(
    target: &Target,
    intent: &Intent,
    current: Option<&Object>,
    writer: &Writer,
    versions: &dyn Versions,
) -> Result<Value, ApiError> {
    let may_create = target.subresource.is_empty();
    match (intent, current) {
        (Intent::Create(tree) | Intent::Replace { tree, .. }, _) => Ok(tree.clone()),
        (Intent::Patch(Patch::Apply { config, force }), _) if may_create || current.is_some() => {
            check_applied_type(target, config)?;
            let mut tree = ownership::apply_across(current.map(Object::tree), config, writer, *force, versions)?;
            tree["metadata"].set("resourceVersion", &config["metadata"]["resourceVersion"]);
            Ok(tree)
        }
        (Intent::Patch(Patch::Json(operations)), Some(current)) => {
            still_typed(target, patch::json_patch(&current.to_value(), operations)?)
        }
        (Intent::Patch(Patch::Merge(changes)), Some(current)) => {
            still_typed(target, patch::merge_patch(current.tree(), changes))
        }
        (Intent::Patch(Patch::Strategic(changes)), Some(current)) => {
            patch::strategic_patch(current.tree(), changes, writer.ty)
        }
        _ => Err(ApiError::not_found(&target.key)),
    }
}

/// Kubernetes decodes the result of these patches anew, and so needs to be told its type.
fn still_typed(target: &Target, patched: Value) -> Result<Value, ApiError> {
    if target.served.custom.is_some() && target.subresource != "scale" && patched["kind"].is_zero() {
        return Err(invalid_patch(&patched, &format!("Object 'Kind' is missing in '{patched}'")));
    }
    if patched.as_map().is_some() && patched["apiVersion"].is_zero() {
        return Err(nameless(&target.key.name));
    }
    let (api_version, kind, _) = target.body_type();
    let is_other = |field: &str, own: &str| patched[field].as_str().is_some_and(|given| given != own);
    if target.served.custom.is_none() && (is_other("kind", kind) || is_other("apiVersion", api_version)) {
        return Err(invalid_patch(&patched, &format!("it is no longer a {kind} in version {api_version:?}")));
    }
    Ok(patched)
}

fn check_applied_type(target: &Target, config: &Value) -> Result<(), ApiError> {
    let (api_version, kind, _) = target.body_type();
    if config["apiVersion"] == api_version.as_str() && config["kind"] == kind.as_str() {
        return Ok(());
    }
    let (group, version) = split_api_version(config["apiVersion"].text());
    Err(ApiError::bad_request(format!("invalid object type: {group}/{version}, Kind={}", config["kind"].text())))
}

/// The refusal of a body that cannot be read as its type.
pub(crate) fn undecodable(target: &Target, cause: &str) -> ApiError {
    let (api_version, kind, _) = target.body_type();
    let version = split_api_version(api_version).1;
    ApiError::bad_request(format!("{kind} in version {version:?} cannot be handled as a {kind}: {cause}"))
}

/// The refusal of an applied value that passes for its type, such as a string for a quantity, and cannot be read.
fn unconvertible(target: &Target, applied: &Value, cause: &str) -> ApiError {
    let (api_version, kind, _) = target.body_type();
    let (group, version) = split_api_version(api_version);
    let [namespace, name] = ["namespace", "name"].map(|field| applied["metadata"][field].text());
    let ty = format!("{group}/{version}, Kind={kind}");
    let message = format!(
        "failed to convert new object ({namespace}/{name}; {ty}) to proper version: unable to convert unstructured \
         object to {ty}: {cause}"
    );
    ApiError::new(Reason::Unknown, message)
}

fn invalid_patch(patched: &Value, cause: &str) -> ApiError {
    let message = format!("Invalid value: {:?}: {cause}", patched.to_string());
    ApiError::invalid("", "", "", &[Cause { reason: "FieldValueInvalid", message, field: "patch".into() }])
}

/// The complaints about fields that are `unknown` or `duplicate`.
pub(crate) fn stray_fields(fault: &str, paths: &[String]) -> impl Iterator<Item = String> {
    paths.iter().map(move |path| format!("{fault} field {path:?}"))
}
