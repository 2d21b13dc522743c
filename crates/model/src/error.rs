//! The API's refusals, with the codes, reasons and wording that clients branch on.

use crate::{Key, Resource, Value, value};

/// A `Status` whose `status` is `Failure`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub reason: Reason,
    pub message: String,
    /// The `Status`'s `details`, or null. A `continue` token in it goes to the `Status`'s `metadata`, and a
    /// webhook's `reason` to the `Status` itself.
    pub details: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    NotAcceptable,
    AlreadyExists,
    Conflict,
    Expired,
    RequestEntityTooLarge,
    UnsupportedMediaType,
    Invalid,
    TooManyRequests,
    InternalError,
    /// A 500 for which the real server gives no reason.
    Unknown,
    ServiceUnavailable,
    Timeout,
    /// A webhook's denial, with the code that it chose.
    Given(u16),
}

/// One entry of `details.causes`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// Such as `FieldValueRequired`.
    pub reason: &'static str,
    pub message: String,
    pub field: String,
}

impl Reason {
    pub fn code(self) -> u16 {
        match self {
            Reason::BadRequest => 400,
            Reason::Unauthorized => 401,
            Reason::Forbidden => 403,
            Reason::NotFound => 404,
            Reason::MethodNotAllowed => 405,
            Reason::NotAcceptable => 406,
            Reason::AlreadyExists | Reason::Conflict => 409,
            Reason::Expired => 410,
            Reason::RequestEntityTooLarge => 413,
            Reason::UnsupportedMediaType => 415,
            Reason::Invalid => 422,
            Reason::TooManyRequests => 429,
            Reason::InternalError | Reason::Unknown => 500,
            Reason::ServiceUnavailable => 503,
            Reason::Timeout => 504,
            Reason::Given(code) => code,
        }
    }
}

impl ApiError {
    /// Whether the server failed, rather than refused. The write may have been made, and may succeed if it is repeated.
    pub fn is_of_server(&self) -> bool {
        matches!(self.reason, Reason::InternalError | Reason::ServiceUnavailable | Reason::Timeout)
    }

    pub fn new(reason: Reason, message: impl Into<String>) -> ApiError {
        ApiError { reason, message: message.into(), details: Value::Null }
    }

    pub fn bad_request(message: impl Into<String>) -> ApiError {
        ApiError::new(Reason::BadRequest, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> ApiError {
        ApiError::new(Reason::InternalError, format!("Internal error occurred: {cause}")).with_causes(&[Cause {
            reason: "",
            message: cause.to_string(),
            field: String::new(),
        }])
    }

    pub fn not_found(key: &Key) -> ApiError {
        ApiError::new(Reason::NotFound, format!("{} {:?} not found", key.resource, key.name)).about(key)
    }

    pub fn already_exists(key: &Key) -> ApiError {
        ApiError::new(Reason::AlreadyExists, format!("{} {:?} already exists", key.resource, key.name)).about(key)
    }

    pub fn conflict(key: &Key, cause: &str) -> ApiError {
        let message = format!("Operation cannot be fulfilled on {} {:?}: {cause}", key.resource, key.name);
        ApiError::new(Reason::Conflict, message).about(key)
    }

    /// `name` is empty for a request that names no object.
    pub fn forbidden(resource: &Resource, name: &str, cause: &str) -> ApiError {
        let subject = if name.is_empty() { resource.to_string() } else { format!("{resource} {name:?}") };
        ApiError::new(Reason::Forbidden, format!("{subject} is forbidden: {cause}")).about(&resource.key("", name))
    }

    /// A 422 that lists every bad field.
    pub fn invalid(group: &str, kind: &str, name: &str, causes: &[Cause]) -> ApiError {
        let list = aggregate(causes.iter().map(|cause| format!("{}: {}", cause.field, cause.message)));
        let dot = if group.is_empty() { "" } else { "." };
        let message = format!("{kind}{dot}{group} {name:?} is invalid: {list}");
        let details = without_blanks(value!({"name": name, "group": group, "kind": kind}));
        ApiError { reason: Reason::Invalid, message, details }.with_causes(causes)
    }

    pub fn about(self, key: &Key) -> ApiError {
        let details = value!({"name": &key.name, "group": key.resource.group(), "kind": key.resource.plural()});
        ApiError { details: without_blanks(details), ..self }
    }

    pub fn with_causes(mut self, causes: &[Cause]) -> ApiError {
        let entry = |cause: &Cause| value!({"reason": cause.reason, "message": &cause.message, "field": &cause.field});
        self.details.set("causes", causes.iter().map(entry).map(without_blanks).collect::<Value>());
        self
    }

    pub fn has_cause(&self, reason: &str) -> bool {
        self.details["causes"].items().iter().any(|cause| cause["reason"] == reason)
    }

    pub fn to_status(&self) -> Value {
        let mut status = value!({
            "apiVersion": "v1",
            "kind": "Status",
            "metadata": {},
            "status": "Failure",
            "message": &self.message,
            "code": self.reason.code(),
        });
        let mut details = self.details.clone();
        match self.reason {
            Reason::Unknown => {}
            Reason::Given(_) => {
                status.set("reason", details.remove("reason"));
                details = Some(details).filter(|details| !details.is_zero()).into();
            }
            named => status.set("reason", format!("{named:?}")),
        }
        match self.details.get("continue") {
            Some(token) => status["metadata"].set("continue", token),
            None => status.set("details", details),
        }
        status
    }
}

fn without_blanks(mut map: Value) -> Value {
    map.entries_mut().retain(|_, value| !value.is_zero());
    map
}

/// Several causes of one refusal, as Kubernetes lists them.
pub fn aggregate(causes: impl IntoIterator<Item = String>) -> String {
    let mut seen = rustc_hash::FxHashSet::default();
    let distinct: Vec<String> = causes.into_iter().filter(|cause| seen.insert(cause.clone())).collect();
    if let [only] = &distinct[..] { only.clone() } else { format!("[{}]", distinct.join(", ")) }
}
