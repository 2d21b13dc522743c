//! The paths behind `towtank why`.

use std::sync::Arc;

use http::request::Parts;
use towtank_api::rest::{self, OtherPaths, Reply, User};
use towtank_api::{Api, Pending, Target};
use towtank_engine::{Engine, Explanation};
use towtank_model::{ApiError, Key, Reason, Resource};

use crate::components::Components;

const PREFIX: &str = "/towtank/v1/why/namespaces/";

/// Where an object's explanation is served: as JSON, or as text to a client that accepts `text/plain`. `kind` is
/// anything that kubectl would take, and the namespace is ignored for a kind that has none.
pub fn why_path(namespace: &str, kind: &str, name: &str) -> String {
    format!("{PREFIX}{namespace}/{kind}/{name}")
}

pub(crate) struct Why {
    pub api: Arc<Api>,
    /// `None` in a cluster where none runs.
    pub components: Option<Components>,
}

/// What an answer can name. The `view` role lists all of these.
const NAMESPACED_SOURCES: &[Resource] = &[
    Resource::PODS,
    Resource::CRON_JOBS,
    Resource::DAEMON_SETS,
    Resource::DEPLOYMENTS,
    Resource::ENDPOINT_SLICES,
    Resource::JOBS,
    Resource::LIMIT_RANGES,
    Resource::PERSISTENT_VOLUME_CLAIMS,
    Resource::POD_DISRUPTION_BUDGETS,
    Resource::REPLICATION_CONTROLLERS,
    Resource::REPLICA_SETS,
    Resource::RESOURCE_QUOTAS,
    Resource::SERVICES,
    Resource::STATEFUL_SETS,
];

/// What an answer about placement or zones can name as well.
const CLUSTER_SOURCES: &[Resource] = &[Resource::NODES, Resource::PERSISTENT_VOLUMES, Resource::STORAGE_CLASSES];

/// The collections on which an answer about an object draws. Only a few kinds' answers keep to one namespace.
fn sources(subject: &Resource, namespace: &str) -> impl Iterator<Item = Key> {
    let is_local = matches!(
        subject.plural(),
        "cronjobs"
            | "deployments"
            | "horizontalpodautoscalers"
            | "poddisruptionbudgets"
            | "replicasets"
            | "replicationcontrollers"
    );
    let (namespace, others) = if is_local { (namespace, &[][..]) } else { ("", CLUSTER_SOURCES) };
    NAMESPACED_SOURCES.iter().chain(others).map(move |resource| resource.key(namespace, ""))
}

fn nobody_knows(key: &Key) -> ApiError {
    ApiError::new(Reason::BadRequest, format!("no component that runs in this cluster explains {}", key.resource))
}

fn explain(engine: &Engine, key: &Key) -> Result<Explanation, ApiError> {
    engine.why(engine.mirror().get(key).ok_or_else(|| ApiError::not_found(key))?).ok_or_else(|| nobody_knows(key))
}

pub(crate) fn wants_text(head: &Parts) -> bool {
    head.headers.get(http::header::ACCEPT).is_some_and(|accepted| accepted == "text/plain")
}

impl Why {
    pub fn target(&self, namespace: &str, kind: &str, name: &str) -> Result<Target, ApiError> {
        let catalog = self.api.catalog();
        let served =
            catalog.by_name(kind).ok_or_else(|| ApiError::bad_request(format!("no kind is named {kind:?}")))?;
        Ok(Target::new(served, namespace, name))
    }

    /// An answer can name any of its sources, so the user must be free to list them all.
    pub fn require_sources(&self, user: &User, subject: &Resource, namespace: &str) -> Result<(), ApiError> {
        sources(subject, namespace).try_for_each(|collection| self.api.require(user, "list", &collection))
    }

    pub async fn ask(&self, user: &User, namespace: &str, kind: &str, name: &str) -> Result<Explanation, ApiError> {
        let key = self.target(namespace, kind, name)?.key;
        self.api.require(user, "get", &key)?;
        self.require_sources(user, &key.resource, &key.namespace)?;
        let unanswered = nobody_knows(&key);
        let Some(components) = &self.components else { return Err(unanswered) };
        components.require_here()?;
        components.ask(move |engine| explain(engine, &key)).await.unwrap_or(Err(unanswered))
    }
}

impl OtherPaths for Why {
    fn respond<'a>(&'a self, user: &'a User, head: &'a Parts, body: &'a [u8]) -> Pending<'a, Option<Reply>> {
        Box::pin(async move {
            if let Some(reply) = self.respond_to_fit(user, head, body).await {
                return Some(reply);
            }
            let subject = head.uri.path().strip_prefix(PREFIX).filter(|_| head.method == "GET")?;
            let [namespace, kind, name] = subject.split('/').collect::<Vec<_>>()[..] else { return None };
            Some(match self.ask(user, namespace, kind, name).await {
                Ok(explanation) if wants_text(head) => rest::text_reply(explanation.text + "\n"),
                Ok(explanation) => rest::json_reply(&explanation.fields),
                Err(refusal) => rest::refuse(head, &refusal),
            })
        })
    }
}
