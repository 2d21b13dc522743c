//! A server that does no work, for what TLS and HTTP alone cost. It is this program again, in a process of its own.

use std::convert::Infallible;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::try_join_all;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::PrivateKeyDer;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio_rustls::server::TlsStream;
use tokio_rustls::{TlsAcceptor, TlsConnector};
use towtank_model::value;
use towtank_suites::{Access, Connection, JSON, Process};

use crate::usage::Processes;

const KUBECONFIG: &str = "kubeconfig";

pub struct Floor {
    access: Access,
    processes: Processes,
    _process: Process,
    _folder: TempDir,
}

impl Floor {
    pub fn launch() -> Result<Floor> {
        let folder = TempDir::new()?;
        let mut process =
            Process::spawn(Command::new(std::env::current_exe()?).arg("--serve-floor").arg(folder.path()))?;
        let access = process.wait_for("its kubeconfig", |_| Access::read(&folder.path().join(KUBECONFIG)))?;
        Ok(Floor { access, processes: Processes::new(vec![process.id()]), _process: process, _folder: folder })
    }

    /// The CPU for each of `count` requests over HTTP/2, whose replies are bytes that lie ready.
    pub async fn exchange(&self, clients: usize, count: usize, body: &Bytes, reply_bytes: usize) -> Result<Duration> {
        let mut connections = try_join_all((0..clients).map(|_| Connection::open(&self.access))).await?;
        let path = format!("/reply/{reply_bytes}");
        let mut send = async |each: usize| {
            let send_all = async |connection: &mut Connection| {
                for _ in 0..each {
                    let reply = connection.send(Method::POST, &path, JSON, body.clone()).await?;
                    ensure!(reply.expect(StatusCode::OK)?.len() == reply_bytes, "the floor's reply is not whole");
                }
                Ok(())
            };
            try_join_all(connections.iter_mut().map(&send_all)).await
        };
        send(1).await?;
        let each = count.div_ceil(clients);
        Ok(self.processes.cpu_for(send(each)).await?.0 / (each * clients) as u32)
    }

    /// The CPU for each of `count` messages, written to every listener over TLS with no HTTP at all.
    pub async fn broadcast(&self, listeners: usize, count: u32, bytes: usize) -> Result<Duration> {
        let mut tls = (*self.access.tls).clone();
        tls.alpn_protocols.clear();
        let connector = TlsConnector::from(Arc::new(tls));
        let mut streams = Vec::new();
        for _ in 0..listeners {
            let socket = TcpStream::connect(("127.0.0.1", self.access.server.port_u16().unwrap_or(443))).await?;
            let mut stream = connector.connect("127.0.0.1".try_into()?, socket).await?;
            stream.read_u8().await?;
            streams.push(stream);
        }
        let mut connection = Connection::open(&self.access).await?;
        let (path, mut message) = (format!("/broadcast/{bytes}"), vec![0; bytes]);
        let hear_all = async {
            for _ in 0..count {
                connection.call(Method::GET, &path).await?;
                for stream in &mut streams {
                    stream.read_exact(&mut message).await?;
                }
            }
            Ok(())
        };
        Ok(self.processes.cpu_for(hear_all).await?.0 / count)
    }
}

#[derive(Default)]
struct Server {
    listeners: Mutex<Vec<TlsStream<TcpStream>>>,
    ready_bytes: Mutex<Bytes>,
}

/// One thread is the cheapest: no work is handed over.
#[tokio::main(flavor = "current_thread")]
pub async fn serve(folder: &Path) -> Result<()> {
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is the workspace's one provider")]
    let builder = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let key = PrivateKeyDer::Pkcs8(pair.signing_key.serialize_der().into());
    let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
    let mut tls = builder.with_single_cert(vec![pair.cert.der().clone()], key)?;
    tls.alpn_protocols = vec![b"h2".to_vec()];
    let (acceptor, socket) = (TlsAcceptor::from(Arc::new(tls)), TcpListener::bind("127.0.0.1:0").await?);
    let cluster = value!({"server": format!("https://{}", socket.local_addr()?), "certificate-authority": "ca.crt"});
    let kubeconfig = value!({
        "clusters": [{"name": "floor", "cluster": cluster}],
        "users": [{"name": "floor", "user": {"token": "unread"}}],
        "contexts": [{"name": "floor", "context": {"cluster": "floor", "user": "floor"}}],
        "current-context": "floor"
    });
    std::fs::write(folder.join("ca.crt"), pair.cert.pem())?;
    std::fs::write(folder.join(KUBECONFIG), kubeconfig.to_string())?;
    let server = Arc::new(Server::default());
    loop {
        let (stream, _) = socket.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(server.clone().take(acceptor.accept(stream).await?));
    }
}

impl Server {
    async fn take(self: Arc<Self>, mut stream: TlsStream<TcpStream>) -> Result<()> {
        if stream.get_ref().1.alpn_protocol().is_none() {
            let mut listeners = self.listeners.lock().await;
            stream.write_u8(0).await?;
            listeners.push(stream);
            return Ok(());
        }
        let service = service_fn(move |request| {
            let server = self.clone();
            async move {
                let reply = server.answer(request).await;
                let status = if reply.is_ok() { StatusCode::OK } else { StatusCode::INTERNAL_SERVER_ERROR };
                let mut response = Response::new(Full::new(reply.unwrap_or_else(|error| error.to_string().into())));
                *response.status_mut() = status;
                Ok::<_, Infallible>(response)
            }
        });
        Ok(http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await?)
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Bytes> {
        let (head, body) = request.into_parts();
        body.collect().await?;
        let (action, length) = head.uri.path().rsplit_once('/').unwrap_or_default();
        let (length, mut ready) = (length.parse()?, self.ready_bytes.lock().await);
        if ready.len() != length {
            *ready = vec![b'x'; length].into();
        }
        if action == "/reply" {
            return Ok(ready.clone());
        }
        for listener in self.listeners.lock().await.iter_mut() {
            listener.write_all(&ready).await?;
            listener.flush().await?;
        }
        Ok(Bytes::new())
    }
}
