//! Who may ask what.

use http::request::Parts;
use towtank_model::{ApiError, Reason, Resource};

use super::route::Route;
use crate::audit::UserInfo;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum User {
    /// Sent no credentials.
    Anonymous,
    /// A member of `system:masters`.
    Admin,
    /// Sent credentials that are wrong.
    Rejected,
}

impl User {
    /// Whether every request is allowed.
    pub(crate) fn is_admin(&self) -> bool {
        *self == User::Admin
    }

    pub(crate) fn info(&self) -> UserInfo {
        match self {
            User::Anonymous => UserInfo {
                name: "system:anonymous".into(),
                groups: vec!["system:unauthenticated".into()],
                ..UserInfo::default()
            },
            User::Admin => UserInfo { uid: "admin".into(), ..UserInfo::authenticated("admin", &["system:masters"]) },
            User::Rejected => UserInfo::default(),
        }
    }
}

pub(super) fn is_health_check(path: &str) -> bool {
    let path = path.strip_suffix("/ping").unwrap_or(path.trim_end_matches('/'));
    matches!(path, "/healthz" | "/livez" | "/readyz")
}

pub(super) fn authorize(user: &User, head: &Parts, route: Option<&Route>) -> Result<(), ApiError> {
    let path = head.uri.path();
    let is_public =
        head.method == http::Method::GET && (is_health_check(path) || matches!(path, "/version" | "/version/"));
    match (user, route) {
        (User::Rejected, _) => Err(ApiError::new(Reason::Unauthorized, "Unauthorized")),
        // Acting as another user must not quietly keep the admin's rights.
        (User::Admin, _) if head.headers.contains_key("impersonate-user") => {
            Err(ApiError::new(Reason::Forbidden, "towtank does not support impersonation"))
        }
        (User::Admin, _) => Ok(()),
        (User::Anonymous, None) if is_public => Ok(()),
        (User::Anonymous, None) => {
            let verb = head.method.as_str().to_lowercase();
            let message = format!("forbidden: User \"system:anonymous\" cannot {verb} path {path:?}");
            Err(ApiError { details: towtank_model::value!({}), ..ApiError::new(Reason::Forbidden, message) })
        }
        (User::Anonymous, Some(route)) => {
            let slash = if route.subresource.is_empty() { "" } else { "/" };
            let resource = format!("{}{slash}{}", route.resource, route.subresource);
            let scope = match &*route.namespace {
                "" => "at the cluster scope".into(),
                namespace => format!("in the namespace {namespace:?}"),
            };
            let (verb, group) = (route.verb.name(), route.group());
            let cause =
                format!("User \"system:anonymous\" cannot {verb} resource {resource:?} in API group {group:?} {scope}");
            Err(ApiError::forbidden(&Resource::new(&route.resource, group), &route.name, &cause))
        }
    }
}
