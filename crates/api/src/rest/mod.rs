//! The API over HTTP, without the sockets: a request's bytes come in, and a reply's go out.

mod access;
mod body;
mod cache;
pub(crate) mod media;
mod options;
mod render;
mod reply;
mod route;
mod verbs;
mod watch;

use bytes::Bytes;
use http::request::Parts;
use towtank_model::{ApiError, Seed};

pub use access::User;
pub(crate) use cache::EncodedCache;
pub(crate) use reply::encode_value;
pub use reply::{Body, Reply};
pub use watch::Watch;

use crate::{Api, Pending, discovery, openapi};
use options::Query;
use route::Route;

/// The largest body that kube-apiserver reads.
pub const LARGEST_BODY_BYTES: usize = 3 << 20;

/// What the driver knows about a request beside its bytes.
pub struct Caller<'a> {
    pub user: User,
    /// Fresh for each request.
    pub seed: Seed,
    pub other_paths: &'a dyn OtherPaths,
}

/// The driver's own paths, such as `why`. Only authorized requests reach them.
pub trait OtherPaths: Sync {
    /// `None` is a 404.
    fn respond<'a>(&'a self, head: &'a Parts) -> Pending<'a, Option<Reply>>;
}

/// For a driver that has none.
impl OtherPaths for () {
    fn respond<'a>(&'a self, _head: &'a Parts) -> Pending<'a, Option<Reply>> {
        Box::pin(std::future::ready(None))
    }
}

impl Api {
    pub async fn handle(&self, head: &Parts, body: Bytes, caller: &Caller<'_>) -> Reply {
        let query = Query::read(head.uri.query().unwrap_or_default());
        let route = Route::read(head, &query);
        if let Err(refusal) = access::authorize(&caller.user, head, route.as_ref()) {
            return refuse(head, &refusal);
        }
        match route {
            Some(route) => {
                self.respond(&verbs::Call { head, query: &query, route: &route, body: &body }, caller.seed).await
            }
            None => self.respond_outside_resources(head, caller).await.unwrap_or_else(reply::page_not_found),
        }
    }

    async fn respond_outside_resources(&self, head: &Parts, caller: &Caller<'_>) -> Option<Reply> {
        if access::is_health_check(head.uri.path()) {
            return Some(reply::text(200, "ok"));
        }
        let catalog = self.catalog();
        match discovery::respond(&catalog, head).or_else(|| openapi::respond(&catalog, head)) {
            Some(document) => Some(document.map(Body::Whole)),
            None => caller.other_paths.respond(head).await,
        }
    }
}

/// An error as a `Status`, in the encoding that the request accepts.
pub fn refuse(head: &Parts, error: &ApiError) -> Reply {
    reply::status(media::encoding_for_status(head), error.reason.code(), &error.to_status())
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
