//! Reads a request's body into a tree.

use towtank_model::codec::{Decoded, json, protobuf, yaml};
use towtank_model::schema::{FieldPath, Type, conform, facts};
use towtank_model::{ApiError, Reason, Value, value};

use super::media::{self, Encoding};
use super::verbs::Call;
use crate::pipeline::{stray_fields, undecodable};
use crate::{FieldValidation, Patch, Request, Target};

impl Call<'_> {
    fn decode(&self, ty: &Type, has_protobuf: bool) -> Result<Result<Decoded, String>, ApiError> {
        let encoding = match media::content_type(self.head) {
            "" => Some(Encoding::Json),
            media_type => Encoding::named(media_type),
        };
        Ok(match encoding {
            Some(Encoding::Json) => json::decode(self.body).map_err(|error| format!("json parse error: {error}")),
            Some(Encoding::Yaml) => yaml::decode(self.body).map_err(|error| format!("yaml: {error}")),
            Some(Encoding::Protobuf) if has_protobuf => {
                decode_protobuf(self.body, ty).map_err(|error| error.to_string())
            }
            _ => return Err(media::unsupported(Encoding::OFFERED)),
        })
    }

    /// The body of a create or an update.
    pub fn object(&self, request: &mut Request, target: &Target) -> Result<Value, ApiError> {
        let mut decoded =
            self.decode(target.body_type().2, target.has_protobuf())?.map_err(|cause| undecodable(target, &cause))?;
        let mut unknown = Vec::new();
        if !decoded.duplicates.is_empty() {
            unknown = target.conform(&mut decoded.value.clone(), &Value::Null).unwrap_or_default();
        }
        if target.has_protobuf() {
            // A Go type skips an unknown field without reading it.
            let is_within = |path: &str, outer: &str| {
                path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            decoded.duplicates.retain(|path| !unknown.iter().any(|outer| is_within(path, outer)));
        }
        let mut complaints = duplicates(&decoded);
        if request.field_validation == FieldValidation::Strict && !complaints.is_empty() {
            complaints.extend(stray_fields("unknown", &unknown));
        }
        request.validate_fields(complaints).map_err(|cause| undecodable(target, &cause))?;
        if target.served.custom.is_some() && target.subresource != "scale" {
            // No Go type stands behind a custom object to say what it is.
            if let Some(missing) = ["kind", "apiVersion"].into_iter().find(|field| decoded.value[*field].is_zero()) {
                let missing = if missing == "kind" { "Kind" } else { missing };
                let (kind, body) = (&target.served.kind, &decoded.value);
                let cause = format!("Object '{missing}' is missing in '{body}'");
                return Err(ApiError::bad_request(format!(
                    "the object provided is unrecognized (must be of type {kind}): {cause}"
                )));
            }
        }
        Ok(decoded.value)
    }

    pub fn delete_options(&self) -> Result<Value, ApiError> {
        if self.body.is_empty() {
            return self.query.as_delete_options();
        }
        let ty = facts().named("apimachinery.pkg.apis.meta.v1.DeleteOptions");
        // Kubernetes has no status for options that it cannot read.
        let unreadable = |cause: String| ApiError::new(Reason::Unknown, cause);
        let mut options = self.decode(&ty, true)?.map_err(unreadable)?.value;
        let kind = options["kind"].text();
        if !matches!(kind, "" | "DeleteOptions") {
            return Err(unreadable(format!("no kind {kind:?} is registered for version {}", options["apiVersion"])));
        }
        conform(&mut options, &ty, &Value::Null).map_err(|error| unreadable(error.message))?;
        Ok(options)
    }

    pub fn is_apply(&self) -> bool {
        media::content_type(self.head) == "application/apply-patch+yaml"
    }

    pub fn patch(&self, request: &mut Request, target: &Target) -> Result<Patch, ApiError> {
        let media_type = media::content_type(self.head);
        let is_apply = self.is_apply();
        let make: fn(Value) -> Patch = match media_type {
            "application/json-patch+json" => Patch::Json,
            "application/merge-patch+json" => Patch::Merge,
            "application/strategic-merge-patch+json" if target.served.custom.is_none() => Patch::Strategic,
            _ if is_apply && self.query.flag("force") => |config| Patch::Apply { config, force: true },
            _ if is_apply => |config| Patch::Apply { config, force: false },
            _ if target.served.custom.is_none() => {
                let refusal = ApiError::new(Reason::UnsupportedMediaType, "415: Unsupported Media Type");
                return Err(ApiError { details: value!({}), ..refusal });
            }
            _ => {
                return Err(media::unsupported(
                    "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml",
                ));
            }
        };
        self.query.read_patch_options(is_apply, request)?;
        let (decoded, format) =
            if is_apply { (yaml::decode(self.body), "YAML") } else { (json::decode(self.body), "patch") };
        let unreadable = |cause: String| ApiError::bad_request(format!("error decoding {format}: {cause}"));
        let decoded = decoded.map_err(|error| unreadable(error.to_string()))?;
        let mut complaints = duplicates(&decoded);
        let mut patch = make(decoded.value);
        match &mut patch {
            Patch::Json(operations) => {
                complaints.extend(unknown_in_operations(operations));
                complaints.iter_mut().for_each(|complaint| complaint.insert_str(0, "json patch "));
            }
            Patch::Strategic(body @ Value::Null) | Patch::Apply { config: body @ Value::Null, .. } => {
                *body = value!({})
            }
            Patch::Merge(body) | Patch::Strategic(body) | Patch::Apply { config: body, .. } => {
                let cause = || {
                    format!(
                        "json: cannot unmarshal {} into Go value of type map[string]interface {{}}",
                        body.type_name()
                    )
                };
                body.as_map().ok_or_else(|| unreadable(cause()))?;
            }
        }
        if is_apply {
            request.validate_fields(complaints).map_err(unreadable)?;
        } else {
            request.patch_complaints = complaints;
        }
        Ok(patch)
    }
}

/// For a body that is acted on and not stored.
pub(super) fn conform_posted(request: &mut Request, target: &Target, body: &mut Value) -> Result<(), ApiError> {
    let unknown =
        conform(body, target.body_type().2, &Value::Null).map_err(|error| undecodable(target, &error.message))?;
    request.validate_fields(stray_fields("unknown", &unknown).collect()).map_err(|cause| undecodable(target, &cause))
}

/// Kubernetes names a key that YAML repeats by its line, and one that JSON repeats by its path.
fn duplicates(decoded: &Decoded) -> Vec<String> {
    if decoded.duplicate_lines.is_empty() {
        return stray_fields("duplicate", &decoded.duplicates).collect();
    }
    decoded.duplicate_lines.iter().map(|(line, key)| format!("line {line}: key {key:?} already set in map")).collect()
}

fn unknown_in_operations(operations: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    for (index, operation) in operations.items().iter().enumerate() {
        for (key, _) in
            operation.entries().iter().filter(|(key, _)| !["op", "path", "from", "value"].contains(&key.as_str()))
        {
            FieldPath::Root.index(index).field(key).note_in(&mut paths);
        }
    }
    stray_fields("unknown", &paths).collect()
}

fn decode_protobuf(body: &[u8], ty: &Type) -> Result<Decoded, protobuf::ProtobufError> {
    let envelope = protobuf::open(body)?;
    let mut value = protobuf::decode(envelope.message, ty)?;
    value.set("apiVersion", envelope.api_version);
    value.set("kind", envelope.kind);
    Ok(Decoded { value, duplicates: Vec::new(), duplicate_lines: Vec::new() })
}

impl Target {
    /// Whether the body is a built-in type, with field numbers and merge keys.
    pub(super) fn has_protobuf(&self) -> bool {
        self.served.custom.is_none() || self.subresource == "scale"
    }
}
