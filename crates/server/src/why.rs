//! The paths behind `towtank why`.

use http::request::Parts;
use towtank_api::Pending;
use towtank_api::rest::{self, OtherPaths, Reply};
use towtank_engine::Engine;
use towtank_model::{ApiError, Key, Reason, Resource};
use towtank_scheduler::PodExplanation;

use crate::components::Components;

const PREFIX: &str = "/towtank/v1/why/namespaces/";

/// Where a Pod's explanation is served, as JSON.
pub fn why_pod_path(namespace: &str, name: &str) -> String {
    format!("{PREFIX}{namespace}/pods/{name}")
}

/// `None` stands for a cluster in which no component runs.
pub(crate) struct Why(pub Option<Components>);

fn no_scheduler() -> ApiError {
    ApiError::new(Reason::ServiceUnavailable, "the scheduler does not run in this cluster: see --components")
}

fn explain(engine: &Engine, pod: &Key) -> Result<PodExplanation, ApiError> {
    engine.why_pod(engine.mirror().get(pod).ok_or_else(|| ApiError::not_found(pod))?).ok_or_else(no_scheduler)
}

impl OtherPaths for Why {
    fn respond<'a>(&'a self, head: &'a Parts) -> Pending<'a, Option<Reply>> {
        Box::pin(async move {
            let (namespace, name) =
                head.uri.path().strip_prefix(PREFIX).filter(|_| head.method == "GET")?.split_once("/pods/")?;
            let pod = Resource::PODS.key(namespace, name);
            let answer = match &self.0 {
                Some(components) => components.ask(move |engine| explain(engine, &pod)).await,
                None => None,
            };
            Some(match answer.unwrap_or_else(|| Err(no_scheduler())) {
                Ok(explanation) => rest::json_reply(&explanation),
                Err(refusal) => rest::refuse(head, &refusal),
            })
        })
    }
}
