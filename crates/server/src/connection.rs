//! One client's connection: TLS, then HTTP/1.1 or HTTP/2.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::TcpStream;
use tokio::task::JoinError;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use towtank_api::Api;
use towtank_api::rest::{self, Body, Caller, LARGEST_BODY_BYTES, User};
use towtank_model::{ApiError, Reason, Seed};

use crate::client_certificates::Certified;
use crate::credentials::Credentials;
use crate::limits::Seats;
use crate::metrics::Metrics;
use crate::reply_body::{self, ReplyBody};
use crate::server::Stop;
use crate::why::Why;

/// kube-apiserver's limits.
const LARGEST_HEAD_BYTES: u32 = 1 << 20;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(32);
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_STREAMS: u32 = 1_000;

/// How much of a body that is too large is read and dropped, so that its sender gets to read the refusal.
const MOST_DISCARDED_BYTES: usize = 64 << 20;

/// What all connections share.
pub(crate) struct Front {
    pub api: Arc<Api>,
    pub credentials: Credentials,
    pub metrics: Metrics,
    pub why: Why,
    pub seed: Seed,
    pub requests_seen: AtomicU64,
    pub seats: Seats,
    pub commits_take_time: bool,
    pub stop: Stop,
}

impl Front {
    pub async fn serve(self: Arc<Self>, socket: TcpStream) {
        if let Err(error) = self.try_serve(socket).await {
            tracing::debug!(logger = "server", "a connection ended: {error}");
        }
    }

    async fn try_serve(self: Arc<Self>, socket: TcpStream) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        socket.set_nodelay(true)?;
        let peer = socket.peer_addr()?;
        let mut stop = self.stop.clone();
        let stream =
            timeout(HANDSHAKE_TIMEOUT, TlsAcceptor::from(self.credentials.tls.clone()).accept(socket)).await??;
        let certified = match (&self.credentials.client_authorities, stream.get_ref().1.peer_certificates()) {
            (Some(authorities), Some(chain)) => authorities.certify(chain),
            _ => Certified::NOBODY,
        };
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(LARGEST_HEAD_BYTES as usize);
        builder.http2().max_header_list_size(LARGEST_HEAD_BYTES).max_concurrent_streams(MOST_STREAMS);
        // The future is large, and hyper would copy it several times on its way into a task.
        let service = service_fn(move |request| Box::pin(self.clone().respond(request, peer, certified.user_now())));
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            outcome = &mut connection => return outcome,
            () = stop.asked() => connection.as_mut().graceful_shutdown(),
        }
        connection.await
    }

    async fn respond(
        self: Arc<Self>,
        request: http::Request<Incoming>,
        peer: SocketAddr,
        certified: User,
    ) -> Result<http::Response<ReplyBody>, JoinError> {
        // Some writes take several commits, and must not stop between them because their client has left.
        if self.commits_take_time && !request.method().is_safe() {
            return tokio::spawn(Box::pin(self.answer(request, peer, certified))).await;
        }
        Ok(self.answer(request, peer, certified).await)
    }

    async fn answer(
        self: Arc<Self>,
        request: http::Request<Incoming>,
        peer: SocketAddr,
        certified: User,
    ) -> http::Response<ReplyBody> {
        let started = Instant::now();
        let (head, body) = request.into_parts();
        let path = head.uri.path();
        // First of all, as another replica may just have changed who the user is, or what they may do.
        if !path.starts_with("/livez")
            && let Err(refusal) = self.api.catch_up().await
        {
            return rest::refuse(&head, &refusal).map(|body| reply_body::convert(body, &self.stop, None));
        }
        let user = self.api.authenticate(certified, &head.headers);
        let seed = self.seed.with_number(self.requests_seen.fetch_add(1, Ordering::Relaxed));
        let mut _seat = None;
        // Awaited only once the request is allowed, so strangers take no seats.
        let body = async {
            if !rest::is_health_check(path) {
                _seat = Some(self.seats.for_request().await?);
            }
            read_body(body, LARGEST_BODY_BYTES).await
        };
        let (mut reply, labels) =
            self.api.handle(&head, body, &Caller { user, address: Some(peer.ip()), seed, other_paths: &*self }).await;
        let is_long_read = head.method.is_safe() && !matches!(reply.body(), Body::Whole(_));
        let stream_seat = is_long_read.then(|| self.seats.for_stream()).transpose().unwrap_or_else(|refusal| {
            reply = rest::refuse(&head, &refusal);
            None
        });
        self.metrics.count_request(&labels, reply.status(), started.elapsed());
        tracing::debug!(logger = "server", method = %head.method, uri = %head.uri, status = reply.status().as_u16());
        reply.map(|body| reply_body::convert(body, &self.stop, stream_seat))
    }
}

pub(crate) async fn read_body(body: Incoming, most_bytes: usize) -> Result<Bytes, ApiError> {
    let too_slow = |_| ApiError::new(Reason::Timeout, "Timeout: the request's body did not arrive in time");
    timeout(BODY_TIMEOUT, collect(body, most_bytes)).await.map_err(too_slow)?
}

pub(crate) fn too_large(most_bytes: usize) -> ApiError {
    ApiError::new(Reason::RequestEntityTooLarge, format!("Request entity too large: limit is {most_bytes}"))
}

async fn collect(mut body: Incoming, most_bytes: usize) -> Result<Bytes, ApiError> {
    match Limited::new(&mut body, most_bytes).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            let mut rest = Limited::new(body, MOST_DISCARDED_BYTES);
            while let Some(Ok(_)) = rest.frame().await {}
            Err(too_large(most_bytes))
        }
        Err(error) => Err(ApiError::bad_request(format!("the request's body cannot be read: {error}"))),
    }
}
