//! How Kubernetes' metrics classify a request.

use http::request::Parts;

use super::options::Query;
use super::route::{Route, Verb};
use crate::{Api, Target};

/// Only what is served gets labels of its own, so that clients cannot make the set of them grow.
pub struct RequestLabels {
    pub verb: &'static str,
    /// `None` outside the resources.
    pub target: Option<Target>,
}

impl Api {
    pub fn labels_of(&self, head: &Parts) -> RequestLabels {
        let route = Route::read(head, &Query::read(head.uri.query().unwrap_or_default()));
        let verb = match route.as_ref().map(|route| route.verb) {
            Some(Verb::List) => "LIST",
            Some(Verb::Watch) => "WATCH",
            Some(Verb::Patch) if super::media::content_type(head) == "application/apply-patch+yaml" => "APPLY",
            _ => ["GET", "POST", "PUT", "PATCH", "DELETE"]
                .into_iter()
                .find(|known| head.method == *known)
                .unwrap_or("other"),
        };
        RequestLabels { verb, target: route.and_then(|route| route.target(&self.catalog()).ok()) }
    }
}
