//! The API over HTTP, without the sockets: a request's bytes come in, and a reply's go out.

mod access;
mod audit;
mod body;
mod cache;
mod eviction;
mod labels;
pub(crate) mod media;
mod options;
mod render;
mod reply;
mod reviews;
mod route;
mod token_request;
mod verbs;
mod watch;

use std::net::IpAddr;
use std::panic::AssertUnwindSafe;

use bytes::Bytes;
use futures_util::FutureExt;
use http::request::Parts;
use towtank_model::{ApiError, Seed};

pub use access::is_health_check;
pub(crate) use cache::EncodedCache;
pub use labels::RequestLabels;
pub(crate) use reply::encode_value;
pub use reply::{Body, Reply};
pub use watch::Watch;

pub use crate::access::User;
use crate::audit::{Level, Trail};
use crate::{Api, Pending, Request, Target, discovery, openapi};
use options::Query;
use route::Route;

/// The largest body that kube-apiserver reads.
pub const LARGEST_BODY_BYTES: usize = 3 << 20;

/// What the driver knows about a request beside its bytes.
pub struct Caller<'a> {
    pub user: User,
    /// The other end of the connection.
    pub address: Option<IpAddr>,
    /// Fresh for each request.
    pub seed: Seed,
    pub other_paths: &'a dyn OtherPaths,
}

/// The driver's own paths, such as `why`. Only authorized requests reach them.
pub trait OtherPaths: Sync {
    /// `None` is a 404.
    fn respond<'a>(&'a self, user: &'a User, head: &'a Parts, body: &'a [u8]) -> Pending<'a, Option<Reply>>;
}

/// For a driver that has none.
impl OtherPaths for () {
    fn respond<'a>(&'a self, _user: &'a User, _head: &'a Parts, _body: &'a [u8]) -> Pending<'a, Option<Reply>> {
        Box::pin(std::future::ready(None))
    }
}

/// A request's body, which may still be on its way.
pub trait ArrivingBody: Future<Output = Result<Bytes, ApiError>> {}

impl<T: Future<Output = Result<Bytes, ApiError>>> ArrivingBody for T {}

/// A request, as far as its head tells.
struct Exchange<'a> {
    head: &'a Parts,
    query: &'a Query<'a>,
    route: Option<&'a Route<'a>>,
    /// What is served there.
    target: Option<&'a Result<Target, ApiError>>,
    caller: &'a Caller<'a>,
}

impl Api {
    /// `body` is not awaited unless the request is allowed. A panic becomes a 500.
    pub async fn handle(&self, head: &Parts, body: impl ArrivingBody, caller: &Caller<'_>) -> (Reply, RequestLabels) {
        let query = Query::read(head.uri.query().unwrap_or_default());
        let route = Route::read(head, &query);
        let target = route.as_ref().map(|route| route.target(&self.catalog()));
        let id = audit::audit_id(head, caller.seed);
        let mut trail = self.trail_of(head, &query, route.as_ref(), caller, &id);
        let mut request = options::new_request(head, caller.seed);
        let exchange = Exchange { head, query: &query, route: route.as_ref(), target: target.as_ref(), caller };
        let outcome =
            AssertUnwindSafe(self.answer(exchange, body, &mut request, trail.as_deref_mut())).catch_unwind().await;
        if let Some(trail) = &mut trail {
            trail.note_annotations(request.annotations);
        }
        let mut reply = match outcome {
            Ok(outcome) => outcome.unwrap_or_else(|refusal| refuse(head, &refusal)),
            Err(panic) => {
                if let Some(trail) = trail.take() {
                    let formatted = panic.downcast_ref::<String>().map(String::as_str);
                    trail.panicked(formatted.or(panic.downcast_ref().copied()).unwrap_or_default()).await;
                }
                refuse(head, &ApiError::internal("towtank panicked; its log says where"))
            }
        };
        if let Some(trail) = trail {
            audit::conclude(trail, route.as_ref(), &caller.user, &mut reply).await;
        }
        if head.method == http::Method::HEAD {
            *reply.body_mut() = Body::Whole(Bytes::new());
        }
        reply.headers_mut().insert(audit::AUDIT_ID, id);
        (reply, RequestLabels { verb: labels::verb(head, route.as_ref()), target: target.and_then(Result::ok) })
    }

    async fn answer(
        &self,
        exchange: Exchange<'_>,
        body: impl ArrivingBody,
        request: &mut Request,
        mut trail: Option<&mut Trail>,
    ) -> Result<Reply, ApiError> {
        request.user = self.let_in(&exchange, trail.as_deref_mut()).await?;
        let Exchange { head, query, route, target, caller } = exchange;
        let body = body.await?;
        let Some((route, target)) = route.zip(target) else {
            return Ok(self
                .respond_outside_resources(&request.user, head, &body, caller)
                .await
                .unwrap_or_else(|| verbs::not_served(head)));
        };
        let logs_reply = trail.as_ref().is_some_and(|trail| trail.level() == Level::RequestResponse);
        Ok(self.respond(&verbs::Call { head, query, route, body: &body, logs_reply }, target, request, trail).await)
    }

    async fn respond_outside_resources(
        &self,
        user: &User,
        head: &Parts,
        body: &[u8],
        caller: &Caller<'_>,
    ) -> Option<Reply> {
        if access::is_health_check(head.uri.path()) {
            return Some(reply::text(200, "ok"));
        }
        let catalog = self.catalog();
        match discovery::respond(&catalog, head).or_else(|| openapi::respond(&catalog, head)) {
            Some(document) => Some(document.map(Body::Whole)),
            None => caller.other_paths.respond(user, head, body).await,
        }
    }
}

/// An error as a `Status`, in the encoding that the request accepts.
pub fn refuse(head: &Parts, error: &ApiError) -> Reply {
    let mut reply = reply::status(media::encoding_for_status(head), error.reason.code(), &error.to_status());
    if let Some(seconds) = error.details["retryAfterSeconds"].as_int() {
        reply.headers_mut().insert(http::header::RETRY_AFTER, seconds.into());
    }
    reply
}

/// A JSON document, for a driver's own paths.
pub fn json_reply(document: &impl serde::Serialize) -> Reply {
    let mut bytes = Vec::new();
    towtank_model::codec::json::encode(document, &mut bytes);
    reply::with_body(200, media::Encoding::Json.media_type(), Body::Whole(bytes.into()))
}

/// Plain text, likewise.
pub fn text_reply(text: String) -> Reply {
    reply::text(200, text)
}
