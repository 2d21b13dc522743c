//! Reads a request's body into a tree.

use towtank_model::codec::{Decoded, json, protobuf, yaml};
use towtank_model::schema::{Type, conform, facts};
use towtank_model::{ApiError, Value};

use super::media::{self, Encoding};
use super::options::{forbidden_option, invalid_option};
use super::verbs::Call;
use crate::pipeline::{report_stray_fields, undecodable};
use crate::{Patch, Request, Target};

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
            _ => return Err(media::unsupported(Encoding::offered(has_protobuf))),
        })
    }

    /// The body of a create or an update.
    pub fn object(&self, request: &mut Request, target: &Target) -> Result<Value, ApiError> {
        let decoded =
            self.decode(target.body_type().2, target.has_protobuf())?.map_err(|cause| undecodable(target, &cause))?;
        report_stray_fields(request, "duplicate", &decoded.duplicates).map_err(|cause| undecodable(target, &cause))?;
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
        let mut options = self.decode(&ty, true)?.map_err(ApiError::bad_request)?.value;
        conform(&mut options, &ty, &Value::Null).map_err(|error| ApiError::bad_request(error.message))?;
        Ok(options)
    }

    pub fn patch(&self, request: &mut Request, target: &Target) -> Result<Patch, ApiError> {
        const KIND: &str = "PatchOptions";
        let force = self.query.optional_flag("force");
        let media_type = media::content_type(self.head);
        let is_apply = media_type == "application/apply-patch+yaml";
        let make: fn(Value) -> Patch = match media_type {
            "application/json-patch+json" => Patch::Json,
            "application/merge-patch+json" => Patch::Merge,
            "application/strategic-merge-patch+json" if target.has_protobuf() => Patch::Strategic,
            _ if is_apply && force == Some(true) => |config| Patch::Apply { config, force: true },
            _ if is_apply => |config| Patch::Apply { config, force: false },
            _ => {
                let strategic = if target.has_protobuf() { "application/strategic-merge-patch+json, " } else { "" };
                let offered = format!(
                    "application/json-patch+json, application/merge-patch+json, {strategic}application/apply-patch+yaml"
                );
                return Err(media::unsupported(&offered));
            }
        };
        if is_apply && self.query.text("fieldManager").is_empty() {
            let message = "Required value: is required for apply patch".into();
            return Err(invalid_option(KIND, "fieldManager", "FieldValueRequired", message));
        }
        if !is_apply && force.is_some() {
            return Err(forbidden_option(KIND, "force", "may not be specified for non-apply patch"));
        }
        let (decoded, format) =
            if is_apply { (yaml::decode(self.body), "YAML") } else { (json::decode(self.body), "patch") };
        let unreadable = |cause: String| ApiError::bad_request(format!("error decoding {format}: {cause}"));
        let decoded = decoded.map_err(|error| unreadable(error.to_string()))?;
        report_stray_fields(request, "duplicate", &decoded.duplicates).map_err(unreadable)?;
        match make(decoded.value) {
            Patch::Merge(body) | Patch::Strategic(body) | Patch::Apply { config: body, .. }
                if body.as_map().is_none() =>
            {
                Err(unreadable(format!(
                    "json: cannot unmarshal {} into Go value of type map[string]interface {{}}",
                    body.type_name()
                )))
            }
            patch => Ok(patch),
        }
    }
}

fn decode_protobuf(body: &[u8], ty: &Type) -> Result<Decoded, protobuf::ProtobufError> {
    let envelope = protobuf::open(body)?;
    let mut value = protobuf::decode(envelope.message, ty)?;
    value.set("apiVersion", envelope.api_version);
    value.set("kind", envelope.kind);
    Ok(Decoded { value, duplicates: Vec::new() })
}

impl Target {
    /// Whether the body is a built-in type, with field numbers and merge keys.
    pub(super) fn has_protobuf(&self) -> bool {
        self.served.custom.is_none() || self.subresource == "scale"
    }
}
