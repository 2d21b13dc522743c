//! The paths behind `towtank fit`.

use http::request::Parts;
use towtank_api::Target;
use towtank_api::rest::{self, Reply, User};
use towtank_engine::Sample;
use towtank_model::codec::json;
use towtank_model::{ApiError, Resource, Value};
use towtank_scheduler::explain::Capacity;

use crate::why::{Why, wants_text};

const PREFIX: &str = "/towtank/v1/fit/namespaces/";

/// Takes an object in a POST, or a GET of `/KIND/NAME` below it, and answers as [`why_path`](crate::why_path) does.
pub fn fit_path(namespace: &str) -> String {
    format!("{PREFIX}{namespace}")
}

impl Why {
    pub(crate) async fn respond_to_fit(&self, user: &User, head: &Parts, body: &[u8]) -> Option<Reply> {
        let parts: Vec<_> = head.uri.path().strip_prefix(PREFIX)?.split('/').collect();
        let object = match (head.method.as_str(), &parts[..]) {
            ("GET", [namespace, kind, name]) => {
                self.target(namespace, kind, name).and_then(|target| self.get(user, &target))
            }
            ("POST", [_]) => {
                json::decode(body).map(|read| read.value).map_err(|error| ApiError::bad_request(error.to_string()))
            }
            _ => return None,
        };
        Some(match self.capacity(user, object, parts[0]).await {
            Ok(capacity) if wants_text(head) => rest::text_reply(format!("{capacity}\n")),
            Ok(capacity) => rest::json_reply(&capacity),
            Err(refusal) => rest::refuse(head, &refusal),
        })
    }

    fn get(&self, user: &User, target: &Target) -> Result<Value, ApiError> {
        self.api.require(user, "get", &target.key)?;
        Ok(self.api.store().get(&target.key).ok_or_else(|| ApiError::not_found(&target.key))?.tree().clone())
    }

    async fn capacity(
        &self,
        user: &User,
        object: Result<Value, ApiError>,
        namespace: &str,
    ) -> Result<Capacity, ApiError> {
        let object = object?;
        self.require_sources(user, &Resource::PODS, namespace)?;
        // The sample goes through admission in a dry run.
        let place = Resource::PODS.key(object["metadata"]["namespace"].as_str().unwrap_or(namespace), "");
        self.api.require(user, "create", &place)?;
        let sample = Sample::of(&object, namespace, &self.api).await?;
        let stopped = || ApiError::bad_request("no component runs in this cluster");
        let components = self.components.as_ref().ok_or_else(stopped)?;
        components.require_here()?;
        components.ask(move |engine| engine.capacity(&sample)).await.ok_or_else(stopped)?.map_err(ApiError::bad_request)
    }
}
