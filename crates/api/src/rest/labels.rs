//! How Kubernetes' metrics classify a request.

use http::request::Parts;

use super::route::{Route, Verb};
use crate::Target;

/// Only what is served gets labels of its own, so that clients cannot make the set of them grow.
pub struct RequestLabels {
    pub verb: &'static str,
    /// `None` outside the resources.
    pub target: Option<Target>,
}

pub(super) fn verb(head: &Parts, route: Option<&Route>) -> &'static str {
    match route.map(|route| route.verb) {
        Some(Verb::List) => "LIST",
        Some(Verb::Watch) => "WATCH",
        Some(Verb::Patch) if super::media::content_type(head) == "application/apply-patch+yaml" => "APPLY",
        _ => {
            ["GET", "POST", "PUT", "PATCH", "DELETE"].into_iter().find(|known| head.method == *known).unwrap_or("other")
        }
    }
}
