//! A request's options, from its query and, for a deletion, its body.

use std::borrow::Cow;

use http::request::Parts;
use towtank_model::selector::SelectorError;
use towtank_model::{ApiError, Cause, Propagation, Revision, Seed, Value, value};

use crate::audit::Writer;
use crate::{DeleteOptions, FieldValidation, ListOptions, Request, Selection};

const LONGEST_MANAGER: usize = 128;

pub(super) struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

/// The 422 for a bad option. `kind` is such as `ListOptions`.
pub(super) fn invalid_option(kind: &str, field: &str, reason: &'static str, message: String) -> ApiError {
    ApiError::invalid("meta.k8s.io", kind, "", &[Cause { reason, message, field: field.into() }])
}

pub(super) fn forbidden_option(kind: &str, field: &str, why: &str) -> ApiError {
    invalid_option(kind, field, "FieldValueForbidden", format!("Forbidden: {why}"))
}

fn unsupported_option(kind: &str, field: &str, given: impl Into<Value>, supported: &[&str]) -> ApiError {
    let supported: Vec<String> = supported.iter().map(|choice| format!("{choice:?}")).collect();
    let message = format!("Unsupported value: {}: supported values: {}", given.into(), supported.join(", "));
    invalid_option(kind, field, "FieldValueNotSupported", message)
}

fn is_dry_run(kind: &str, stages: &Value) -> Result<bool, ApiError> {
    if stages.items().iter().any(|stage| *stage != "All") {
        return Err(unsupported_option(kind, "dryRun", stages, &["All"]));
    }
    Ok(!stages.is_zero())
}

impl<'a> Query<'a> {
    pub fn read(query: &'a str) -> Query<'a> {
        Query(form_urlencoded::parse(query.as_bytes()).collect())
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| &**value)
    }

    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// As in Kubernetes, anything but `0` and `false` is true.
    pub fn optional_flag(&self, name: &str) -> Option<bool> {
        self.all(name).next().map(|text| text != "0" && !text.eq_ignore_ascii_case("false"))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.optional_flag(name).unwrap_or(false)
    }

    pub fn number(&self, name: &str) -> Result<Option<i64>, ApiError> {
        let unreadable = |text| ApiError::bad_request(format!("strconv.ParseInt: parsing {text:?}: invalid syntax"));
        self.all(name).next().map(|text| text.parse().map_err(|_| unreadable(text))).transpose()
    }

    /// Zero if there is none.
    pub fn revision(&self) -> Result<Revision, ApiError> {
        match self.text("resourceVersion") {
            "" => Ok(0),
            text => text.parse().map_err(|_| {
                let cause = format!(
                    "resourceVersion: Invalid value: {text:?}: strconv.ParseUint: parsing {text:?}: invalid syntax"
                );
                ApiError::bad_request(format!("invalid resource version: {cause}"))
            }),
        }
    }

    pub fn selection(&self) -> Result<Selection, ApiError> {
        let unreadable = |error: SelectorError| ApiError::bad_request(error.0);
        Ok(Selection {
            labels: self.text("labelSelector").parse().map_err(unreadable)?,
            fields: self.text("fieldSelector").parse().map_err(unreadable)?,
        })
    }

    pub fn list_options(&self) -> Result<ListOptions, ApiError> {
        let (revision, continue_token) = (self.revision()?, self.text("continue").to_owned());
        let limit = self.number("limit")?.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(0);
        let forbidden = |why| Err(forbidden_option("ListOptions", "resourceVersionMatch", why));
        let is_exact = match self.text("resourceVersionMatch") {
            "" => limit > 0,
            _ if self.text("resourceVersion").is_empty() => {
                return forbidden("resourceVersionMatch is forbidden unless resourceVersion is provided");
            }
            _ if !continue_token.is_empty() => {
                return forbidden("resourceVersionMatch is forbidden when continue is provided");
            }
            "Exact" if revision == 0 => {
                return forbidden("resourceVersionMatch \"exact\" is forbidden for resourceVersion \"0\"");
            }
            "Exact" => true,
            "NotOlderThan" => false,
            other => {
                return Err(unsupported_option(
                    "ListOptions",
                    "resourceVersionMatch",
                    other,
                    &["Exact", "NotOlderThan", ""],
                ));
            }
        };
        if self.optional_flag("sendInitialEvents").is_some() {
            return Err(forbidden_option(
                "ListOptions",
                "sendInitialEvents",
                "sendInitialEvents is forbidden for list",
            ));
        }
        if revision != 0 && !continue_token.is_empty() {
            return Err(ApiError::bad_request("specifying resource version is not allowed when using continue"));
        }
        Ok(ListOptions { selection: self.selection()?, revision, is_exact, limit, continue_token })
    }

    /// Fills in the options of a create, an update or a patch. `kind` is such as `CreateOptions`.
    pub fn read_write_options(&self, kind: &str, request: &mut Request) -> Result<(), ApiError> {
        match self.text("fieldManager") {
            "" => {}
            manager if manager.len() > LONGEST_MANAGER => {
                let message = format!("Too long: may not be more than {LONGEST_MANAGER} bytes");
                return Err(invalid_option(kind, "fieldManager", "FieldValueTooLong", message));
            }
            manager if manager.contains(char::is_control) => {
                let message = format!("Invalid value: {manager:?}: invalid character");
                return Err(invalid_option(kind, "fieldManager", "FieldValueInvalid", message));
            }
            manager => request.manager = towtank_model::intern(manager),
        }
        request.is_dry_run = is_dry_run(kind, &self.all("dryRun").collect())?;
        request.field_validation = match self.text("fieldValidation") {
            "" | "Warn" => FieldValidation::Warn,
            "Strict" => FieldValidation::Strict,
            "Ignore" => FieldValidation::Ignore,
            other => return Err(unsupported_option(kind, "fieldValidation", other, &["", "Ignore", "Strict", "Warn"])),
        };
        for option in ["fieldManager", "fieldValidation"].into_iter().filter(|option| !self.text(option).is_empty()) {
            request.options.set(option, self.text(option));
        }
        if request.is_dry_run {
            request.options.set("dryRun", vec!["All"]);
        }
        Ok(())
    }

    /// What a deletion without a body says, in the form of a body.
    pub fn as_delete_options(&self) -> Result<Value, ApiError> {
        Ok(value!({
            "gracePeriodSeconds": self.number("gracePeriodSeconds")?,
            "propagationPolicy": self.all("propagationPolicy").next(),
            "orphanDependents": self.optional_flag("orphanDependents"),
            "dryRun": self.all("dryRun").collect::<Value>(),
            "preconditions": {"uid": self.all("uid").next(), "resourceVersion": self.all("resourceVersion").next()},
        }))
    }
}

/// Until `fieldManager` says otherwise, the manager is the program named in `User-Agent`.
pub(super) fn new_request(head: &Parts, seed: Seed) -> Request {
    let agent = head.headers.get(http::header::USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
    let program = agent.split('/').next().unwrap_or_default();
    Request { writer: Writer::Audited, ..Request::new(&program[..program.len().min(LONGEST_MANAGER)], seed) }
}

pub(super) fn read_delete_options(body: &Value, request: &mut Request) -> Result<DeleteOptions, ApiError> {
    const KIND: &str = "DeleteOptions";
    request.is_dry_run = is_dry_run(KIND, &body["dryRun"])?;
    request.options = body.clone();
    let propagation = match (body["propagationPolicy"].as_str(), body["orphanDependents"].as_bool()) {
        (Some(policy), Some(_)) => {
            let message =
                format!("Invalid value: {policy:?}: orphanDependents and deletionPropagation cannot be both set");
            return Err(invalid_option(KIND, "propagationPolicy", "FieldValueInvalid", message));
        }
        (Some("Orphan"), _) | (_, Some(true)) => Some(Propagation::Orphan),
        (Some("Background"), _) | (_, Some(false)) => Some(Propagation::Background),
        (Some("Foreground"), _) => Some(Propagation::Foreground),
        (Some(other), _) => {
            return Err(unsupported_option(
                KIND,
                "propagationPolicy",
                other,
                &["Foreground", "Background", "Orphan", "nil"],
            ));
        }
        (None, None) => None,
    };
    let preconditions = &body["preconditions"];
    Ok(DeleteOptions {
        grace_seconds: body["gracePeriodSeconds"].as_int(),
        propagation,
        uid: preconditions["uid"].as_str().map(Into::into),
        // No stored object has revision 0, so a version that is no number fails as it should.
        revision: preconditions["resourceVersion"].as_str().map(|version| version.parse().unwrap_or(0)),
    })
}
