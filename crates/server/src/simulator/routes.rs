//! kube-scheduler-simulator's `/api/v1`, over plain HTTP.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::StreamExt;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{Either, Full};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::Serialize;
use tokio::net::TcpStream;
use towtank_api::rest::LARGEST_BODY_BYTES;
use towtank_model::codec::{json, yaml};
use towtank_model::{ApiError, Object, Reason, Resource, Revision};
use towtank_store::Change;

use super::{Simulator, changes, guard};
use crate::connection::{read_body, too_large};
use crate::reply_body::{ReplyBody, streamed};
use crate::server::Stop;

const LARGEST_SNAPSHOT_BYTES: usize = 256 << 20;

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
    pub stop: Stop,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Line<'a> {
    kind: &'a str,
    event_type: &'a str,
    obj: &'a Object,
}

impl Routes {
    pub async fn serve(self: Arc<Self>, socket: TcpStream) {
        let mut stop = self.stop.clone();
        let service = service_fn(move |request| self.clone().respond(request));
        // With a timer, hyper drops a client that takes too long over its headers.
        let connection = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(socket), service);
        tokio::select! {
            outcome = connection => outcome.unwrap_or_else(|error| tracing::debug!(logger = "simulator", "a connection ended: {error}")),
            () = stop.asked() => {}
        }
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<ReplyBody>, Infallible> {
        let (code, body) =
            self.route(request).await.unwrap_or_else(|error| (error.reason.code(), whole(&error.to_status())));
        let mut response = Response::new(body);
        *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let headers =
            [(CONTENT_TYPE, "application/json"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
        response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        Ok(response)
    }

    async fn route(&self, request: Request<Incoming>) -> Result<(u16, ReplyBody), ApiError> {
        let (head, body) = request.into_parts();
        guard::check(&head.method, &head.headers, self.port)?;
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

/// A body that announces too many bytes is refused unread.
async fn bounded(body: Incoming, most_bytes: usize) -> Result<Bytes, ApiError> {
    if body.size_hint().lower() > most_bytes as u64 {
        return Err(too_large(most_bytes));
    }
    read_body(body, most_bytes).await
}

fn json_line(value: &impl Serialize) -> Bytes {
    let mut bytes = Vec::new();
    json::encode(value, &mut bytes);
    bytes.push(b'\n');
    bytes.into()
}

fn whole(value: &impl Serialize) -> ReplyBody {
    Either::Left(Full::new(json_line(value)))
}

fn line(change: &Change) -> Bytes {
    json_line(&Line { kind: change.key().resource.plural(), event_type: change.event_type(), obj: change.object() })
}
