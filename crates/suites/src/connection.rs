//! One HTTP/2 connection, with nothing on top that would cost more than the server does.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::request::Builder;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::{Access, PATIENCE};

pub const JSON: &str = "application/json";
pub const APPLY_PATCH: &str = "application/apply-patch+yaml";
pub const MERGE_PATCH: &str = "application/merge-patch+json";
pub const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";

/// Its clones share the connection.
#[derive(Clone)]
pub struct Connection {
    /// Sent with every request.
    pub headers: HeaderMap,
    access: Access,
    sender: http2::SendRequest<Full<Bytes>>,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Connection {
    pub async fn open(access: &Access) -> Result<Self> {
        let host = access.server.host().unwrap_or_default().trim_matches(['[', ']']);
        let handshake = async {
            let stream = TcpStream::connect((host, access.server.port_u16().unwrap_or(443))).await?;
            stream.set_nodelay(true)?;
            let stream = TlsConnector::from(access.tls.clone()).connect(host.to_owned().try_into()?, stream).await?;
            anyhow::Ok(http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?)
        };
        let connected = timeout(PATIENCE, handshake).await?;
        let (sender, connection) = connected.with_context(|| format!("connecting to {}", access.server))?;
        tokio::spawn(connection);
        Ok(Self { headers: HeaderMap::new(), access: access.clone(), sender })
    }

    /// Sends a request, and reads the whole reply. The reply is asked for in the type of the body, or else as JSON.
    pub async fn send(&mut self, method: Method, path: &str, media_type: &str, body: Bytes) -> Result<Reply> {
        let exchange = async {
            let (head, body) = self.request(method, path, media_type, body).await?.into_parts();
            Ok(Reply { status: head.status, headers: head.headers, body: body.collect().await?.to_bytes() })
        };
        timeout(PATIENCE, exchange).await.with_context(|| format!("no reply for {path}"))?
    }

    /// Sends a request that has no body and must succeed.
    pub async fn call(&mut self, method: Method, path: &str) -> Result<Bytes> {
        let reply = self.send(method, path, JSON, Bytes::new()).await?;
        reply.expect(StatusCode::OK).with_context(|| path.to_owned())
    }

    /// Returns as soon as the reply begins.
    pub async fn request(
        &mut self,
        method: Method,
        path: &str,
        media_type: &str,
        body: Bytes,
    ) -> Result<Response<Incoming>> {
        let accepted = if method == Method::PATCH { JSON } else { media_type };
        let request = Request::builder().method(method).header(ACCEPT, accepted).header(CONTENT_TYPE, media_type);
        self.request_with(request, path, body).await
    }

    /// As [`request`](Self::request), with the method and headers of `head` and no media type but theirs.
    pub async fn request_with(&mut self, head: Builder, path: &str, body: Bytes) -> Result<Response<Incoming>> {
        let uri = Uri::builder().scheme("https").authority(self.authority()).path_and_query(path).build()?;
        let request = self.headers.iter().fold(head.uri(uri), |request, (name, value)| request.header(name, value));
        let mut request = request.body(Full::new(body))?;
        request.headers_mut().entry(USER_AGENT).or_insert(HeaderValue::from_static("towtank-suites"));
        if let Some(authorization) = &self.access.authorization {
            request.headers_mut().entry(AUTHORIZATION).or_insert(authorization.clone());
        }
        Ok(self.sender.send_request(request).await?)
    }

    fn authority(&self) -> &str {
        self.access.server.authority().map_or("", |authority| authority.as_str())
    }
}

impl Reply {
    /// The body, or an error that quotes it if the status is another.
    pub fn expect(self, status: StatusCode) -> Result<Bytes> {
        ensure!(self.status == status, "the reply was {}: {}", self.status, String::from_utf8_lossy(&self.body));
        Ok(self.body)
    }
}

/// One GET on a new connection.
#[tokio::main(flavor = "current_thread")]
pub async fn probe(access: &Access, path: &str) -> Result<Bytes> {
    Connection::open(access).await?.call(Method::GET, path).await
}
