//! kube-scheduler-simulator's `/api/v1`, over plain HTTP.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::StreamExt;
use http::{Request, Response};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use serde::Serialize;
use towtank_api::rest::LARGEST_BODY_BYTES;
use towtank_model::codec::yaml;
use towtank_model::{ApiError, Object, Reason, Resource, Revision};
use towtank_store::Change;

use super::{Simulator, changes};
use crate::loopback::{self, bounded, json_line};
use crate::reply_body::{ReplyBody, streamed};

pub const LARGEST_SNAPSHOT_BYTES: usize = 256 << 20;

/// The stems of `podsLastResourceVersion` and its like.
static RESUMABLE: [(&str, Resource); 7] = [
    ("pods", Resource::PODS),
    ("nodes", Resource::NODES),
    ("pvs", Resource::PERSISTENT_VOLUMES),
    ("pvcs", Resource::PERSISTENT_VOLUME_CLAIMS),
    ("scs", Resource::STORAGE_CLASSES),
    ("pcs", Resource::PRIORITY_CLASSES),
    ("namespace", Resource::NAMESPACES),
];

pub(crate) struct Routes {
    pub simulator: Arc<Simulator>,
    pub port: u16,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Line<'a> {
    kind: &'a str,
    event_type: &'a str,
    obj: &'a Object,
}

impl Routes {
    pub async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response<ReplyBody> {
        let (code, body) =
            self.route(request).await.unwrap_or_else(|error| (error.reason.code(), whole(&error.to_status())));
        loopback::response(code, "application/json", body)
    }

    async fn route(&self, request: Request<Incoming>) -> Result<(u16, ReplyBody), ApiError> {
        let (head, body) = request.into_parts();
        loopback::check(&head.method, &head.headers, self.port)?;
        let (simulator, accepted) = (self.simulator.clone(), |()| (202, Either::Left(Full::default())));
        match (head.method.as_str(), head.uri.path().strip_prefix("/api/v1/").unwrap_or_default()) {
            ("GET", "schedulerconfiguration") => Ok((200, whole(&simulator.configuration()?))),
            ("POST", "schedulerconfiguration") => {
                let config = yaml::decode(&bounded(body, LARGEST_BODY_BYTES).await?);
                let config = config.map_err(|error| ApiError::bad_request(error.to_string()))?;
                simulator.configure(&config.value).await.map(accepted)
            }
            ("PUT", "reset") => simulator.reset().await.map(accepted),
            ("GET", "export") => Ok((200, whole(&simulator.export()))),
            ("POST", "import") => {
                Ok((200, whole(&simulator.import(&bounded(body, LARGEST_SNAPSHOT_BYTES).await?).await?)))
            }
            ("GET", "listwatchresources") => Ok((200, self.list_and_watch(head.uri.query().unwrap_or_default())?)),
            (method, route @ ("schedulerconfiguration" | "reset" | "export" | "import" | "listwatchresources")) => {
                Err(ApiError::new(Reason::MethodNotAllowed, format!("/api/v1/{route} does not take {method}")))
            }
            _ => Err(ApiError::new(Reason::NotFound, format!("no route is named {}", head.uri.path()))),
        }
    }

    fn list_and_watch(&self, query: &str) -> Result<ReplyBody, ApiError> {
        let since = last_revisions(query)?;
        let changes = changes::list_and_watch(self.simulator.api.store(), move |resource| since.get(resource).copied());
        let changes = changes.map_err(|error| ApiError::new(Reason::Expired, error.to_string()))?;
        Ok(streamed(changes.map(|change| line(&change))))
    }
}

fn last_revisions(query: &str) -> Result<BTreeMap<Resource, Revision>, ApiError> {
    let mut revisions = BTreeMap::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty()) {
        let (_, resource) = (RESUMABLE.iter().find(|(stem, _)| name.strip_suffix("LastResourceVersion") == Some(stem)))
            .ok_or_else(|| ApiError::bad_request(format!("no parameter is named {name:?}")))?;
        let revision: Revision =
            value.parse().map_err(|_| ApiError::bad_request(format!("{name} is {value:?}, not a resourceVersion")))?;
        // As in a watch, "0" asks for everything.
        revisions.extend((revision > 0).then(|| (resource.clone(), revision)));
    }
    Ok(revisions)
}

fn whole(value: &impl Serialize) -> ReplyBody {
    Either::Left(Full::new(json_line(value)))
}

fn line(change: &Change) -> Bytes {
    json_line(&Line { kind: change.key().resource.plural(), event_type: change.event_type(), obj: change.object() })
}
