//! Plain HTTP on 127.0.0.1, for the live page and the simulator's routes.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::Serialize;
use tokio::net::{TcpListener, TcpStream};
use towtank_model::codec::json;
use towtank_model::{ApiError, Reason};

use crate::connection::{read_body, too_large};
use crate::listening::accept;
use crate::reply_body::ReplyBody;
use crate::server::Stop;

/// No form can send these, and a script must first ask leave, which is never given.
const BODY_TYPES: [&str; 2] = ["application/json", "application/yaml"];

pub async fn serve<T: Send + Sync + 'static, F: Future<Output = Response<ReplyBody>> + Send + 'static>(
    listener: TcpListener,
    stop: Stop,
    routes: Arc<T>,
    respond: fn(Arc<T>, Request<Incoming>) -> F,
) {
    let converse = |socket: TcpStream| {
        let (routes, mut stop) = (routes.clone(), stop.clone());
        let service = service_fn(move |request| respond(routes.clone(), request).map(Ok::<_, Infallible>));
        // With a timer, hyper drops a client that takes too long over its headers.
        let connection = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(socket), service);
        async move {
            tokio::select! {
                outcome = connection => outcome.unwrap_or_else(|error| tracing::debug!(logger = "server", "a connection ended: {error}")),
                () = stop.asked() => {}
            }
        }
    };
    accept(listener, stop.clone(), converse).await;
}

pub fn response(code: u16, content_type: &'static str, body: ReplyBody) -> Response<ReplyBody> {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = [(CONTENT_TYPE, content_type), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// A body that announces too many bytes is refused unread.
pub async fn bounded(body: Incoming, most_bytes: usize) -> Result<Bytes, ApiError> {
    if body.size_hint().lower() > most_bytes as u64 {
        return Err(too_large(most_bytes));
    }
    read_body(body, most_bytes).await
}

pub fn json_line(value: &impl Serialize) -> Bytes {
    let mut bytes = Vec::new();
    json::encode(value, &mut bytes);
    bytes.push(b'\n');
    bytes.into()
}

/// Keeps other web pages from driving the port.
pub fn check(method: &Method, headers: &HeaderMap, port: u16) -> Result<(), ApiError> {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default().to_ascii_lowercase());
    // A page can have its own name resolve to this machine, but its requests still carry that name.
    let host = header(HOST.as_str()).unwrap_or_default();
    if !["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{port}") || port == 80 && host == *name) {
        return Err(ApiError::new(Reason::Forbidden, format!("the Host must be 127.0.0.1:{port} or localhost:{port}")));
    }
    let is_foreign = header(ORIGIN.as_str()).is_some_and(|origin| origin != format!("http://{host}"))
        || header("sec-fetch-site").is_some_and(|site| !matches!(site.as_str(), "none" | "same-origin"));
    if is_foreign {
        return Err(ApiError::new(Reason::Forbidden, "requests from other web pages are refused"));
    }
    let content_type = header(CONTENT_TYPE.as_str()).unwrap_or_default();
    if method == Method::POST && !BODY_TYPES.contains(&content_type.split(';').next().unwrap_or_default().trim()) {
        let message = format!("the Content-Type must be {}", BODY_TYPES.join(" or "));
        return Err(ApiError::new(Reason::UnsupportedMediaType, message));
    }
    Ok(())
}
