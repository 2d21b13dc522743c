//! Whether a body is about the object that its URL names, and about the revision that is stored.

use towtank_model::names::split_api_version;
use towtank_model::{ApiError, Cause, Key, Object, Reason, Value};

use super::candidate::{Intent, Patch, undecodable};
use crate::Target;

/// Makes the body's type, namespace and name those of the URL, where it leaves them out; refuses any that differ.
pub(crate) fn check_identity(target: &Target, tree: &mut Value, names_itself: bool) -> Result<(), ApiError> {
    let (api_version, kind, _) = target.body_type();
    if tree.as_map().is_none() {
        return Err(undecodable(target, "the body is not an object"));
    }
    let (given_version, given_kind) = (tree["apiVersion"].text(), tree["kind"].text());
    let is_other_version = !given_version.is_empty() && given_version != api_version;
    if !given_kind.is_empty() && given_kind != kind && !(is_other_version && target.served.custom.is_some()) {
        if target.served.custom.is_some() {
            let message = format!("Invalid value: {given_kind:?}: must be {kind}");
            let cause = Cause { reason: "FieldValueInvalid", message, field: "kind".into() };
            return Err(ApiError::invalid(
                target.key.resource.group(),
                given_kind,
                tree["metadata"]["name"].text(),
                &[cause],
            ));
        }
        let version = split_api_version(if given_version.is_empty() { api_version } else { given_version }).1;
        return Err(ApiError::bad_request(format!(
            "{given_kind} in version {version:?} cannot be handled as a {kind}"
        )));
    }
    if is_other_version {
        return Err(ApiError::bad_request(format!(
            "the API version in the data ({given_version}) does not match the expected API version ({api_version})"
        )));
    }
    let Key { namespace, name, .. } = &target.key;
    let (given_namespace, given_name) = (tree["metadata"]["namespace"].text(), tree["metadata"]["name"].text());
    if !namespace.is_empty() && !given_namespace.is_empty() && given_namespace != namespace {
        return Err(ApiError::bad_request(
            "the namespace of the provided object does not match the namespace sent on the request",
        ));
    }
    if !names_itself && given_name != name {
        return Err(match given_name {
            "" => nameless(name),
            _ => ApiError::bad_request(format!(
                "the name of the object ({given_name}) does not match the name on the URL ({name})"
            )),
        });
    }
    tree.set("apiVersion", api_version);
    tree.set("kind", kind);
    tree.edit("metadata", |metadata| {
        metadata.set("namespace", Some(namespace).filter(|namespace| !namespace.is_empty()))
    });
    Ok(())
}

/// Takes the `resourceVersion` out of the tree, and holds the write to it and to the UID.
pub(super) fn check_preconditions(
    target: &Target,
    intent: &Intent,
    tree: &mut Value,
    current: Option<&Object>,
) -> Result<(), ApiError> {
    let mut version = Value::Null;
    tree.edit("metadata", |metadata| version = metadata.remove("resourceVersion").unwrap_or_default());
    let expected = match (intent, version.as_str()) {
        (Intent::Replace { revision: Some(revision), .. }, _) => *revision,
        (Intent::Create(_), Some(text)) => text.parse().unwrap_or(0),
        (_, Some(text)) => text.parse().map_err(|_| {
            ApiError::new(Reason::Unknown, format!("strconv.ParseUint: parsing {text:?}: invalid syntax"))
        })?,
        (_, None) => 0,
    };
    let needs_version = target.subresource != "scale" && !target.served.rules.allows_unconditional_update();
    let uid = tree["metadata"]["uid"].text();
    match (intent, current) {
        (Intent::Patch(_), None) if !uid.is_empty() => {
            let cause =
                format!("uid mismatch: the provided object specified uid {uid}, and no existing object was found");
            Err(ApiError::conflict(&target.key, &cause))
        }
        (Intent::Replace { .. }, Some(current)) if !uid.is_empty() && uid != current.uid() => {
            Err(super::commit::another_uid(current, uid))
        }
        (_, Some(_)) if expected == 0 && needs_version && !intent.inherits_version() => {
            let message = "Invalid value: 0: must be specified for an update".into();
            let cause = Cause { reason: "FieldValueInvalid", message, field: "metadata.resourceVersion".into() };
            Err(ApiError::invalid(
                target.key.resource.group(),
                target.key.resource.plural(),
                &target.key.name,
                &[cause],
            ))
        }
        (_, Some(current)) if expected != 0 && expected != current.revision() => {
            Err(super::commit::modified(&target.key))
        }
        _ => Ok(()),
    }
}

impl Intent {
    /// Whether it leaves the stored object's `resourceVersion` in place, without the result showing it.
    fn inherits_version(&self) -> bool {
        match self {
            Intent::Patch(Patch::Merge(body) | Patch::Strategic(body) | Patch::Apply { config: body, .. }) => {
                body["metadata"].get("resourceVersion").is_none()
            }
            _ => false,
        }
    }
}

pub(super) fn nameless(name: &str) -> ApiError {
    ApiError::bad_request(format!(
        "the name of the object ({name} based on URL) was undeterminable: name must be provided"
    ))
}
