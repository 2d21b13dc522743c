//! The `etcd` that envtest starts. It stores no objects: it answers the health check, and notices when a second
//! `kube-apiserver` expects to find the objects of a first.

use std::convert::Infallible;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use clap::Parser;
use http::{Method, Request, Response, StatusCode, Uri};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;
use towtank_api::Api;
use towtank_model::outbound::{Endpoint, Tls};

use super::fixed_flags::{FixedFlags, Table};

pub const NAME: &str = "etcd";

/// Followed by a cluster's `--etcd-prefix`.
const CLAIM_PATH: &str = "/towtank/claim/";

/// towtank's stand-in for etcd under envtest. The objects stay in kube-apiserver's memory.
#[derive(Parser)]
#[command(name = NAME, version = concat!("stand-in of towtank ", env!("CARGO_PKG_VERSION")), args_override_self = true)]
struct Arguments {
    /// Where to answer /health
    #[arg(long, value_name = "URLS", value_delimiter = ',', required = true)]
    listen_client_urls: Vec<Uri>,
    /// Where to note that a cluster has run
    #[arg(long, value_name = "DIR")]
    data_dir: PathBuf,
    #[command(flatten)]
    _fixed: FixedFlags<Etcd>,
}

struct Etcd;

impl Table for Etcd {
    const WITHOUT_EFFECT: &str = "advertise-client-urls auto-compaction-mode auto-compaction-retention \
        backend-batch-interval backend-batch-limit debug election-timeout enable-pprof \
        experimental-watch-progress-notify-interval grpc-keepalive-interval grpc-keepalive-min-time \
        grpc-keepalive-timeout heartbeat-interval initial-advertise-peer-urls initial-cluster initial-cluster-state \
        initial-cluster-token listen-peer-urls log-format log-level log-outputs logger max-snapshots max-txn-ops \
        max-wals name quota-backend-bytes snapshot-count unsafe-no-fsync wal-dir watch-progress-notify-interval";
    const FIXED: &[(&str, &[&str])] = &[("max-request-bytes", &["1572864"])];
}

pub fn run() -> anyhow::Result<ExitCode> {
    let Arguments { listen_client_urls, data_dir, .. } = Arguments::parse_from(super::command_line());
    ensure!(
        !data_dir.join("member").exists(),
        "{} holds a real etcd's data, which towtank cannot read",
        data_dir.display()
    );
    fs::create_dir_all(&data_dir).with_context(|| format!("cannot make the folder {}", data_dir.display()))?;
    let folder = Arc::<Path>::from(data_dir);

    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let stop = super::stop_signal()?;
        let mut serving = Vec::new();
        for url in &listen_client_urls {
            serving.push(serve(listen(url).await?, folder.clone()));
        }
        tokio::select! {
            () = stop => Ok(ExitCode::SUCCESS),
            Err(error) = futures_util::future::try_join_all(serving) => Err(error.into()),
        }
    })
}

async fn listen(url: &Uri) -> anyhow::Result<TcpListener> {
    let (Some("http"), Some(address)) = (url.scheme_str(), url.authority()) else {
        bail!("--listen-client-urls supports only http://HOST:PORT, not {url}");
    };
    TcpListener::bind(address.as_str()).await.with_context(|| format!("cannot listen on {address}"))
}

async fn serve(listener: TcpListener, folder: Arc<Path>) -> std::io::Result<()> {
    loop {
        let (socket, folder) = (listener.accept().await?.0, folder.clone());
        let service = hyper::service::service_fn(move |request| {
            let (status, text) = answer(&request, &folder);
            let mut response = Response::new(text);
            *response.status_mut() = status;
            std::future::ready(Ok::<_, Infallible>(response))
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

fn answer<Body>(request: &Request<Body>, folder: &Path) -> (StatusCode, String) {
    let path = request.uri().path();
    match path.strip_prefix(CLAIM_PATH) {
        Some(prefix) if request.method() == Method::POST => {
            let note =
                folder.join(format!("towtank-{}", prefix.replace(|letter: char| !letter.is_alphanumeric(), "-")));
            match File::create_new(&note) {
                Ok(_) => (StatusCode::CREATED, String::new()),
                Err(_) if note.exists() => (
                    StatusCode::CONFLICT,
                    format!(
                        "a cluster has already run on this etcd, and towtank keeps its objects in memory: a restart \
                         on a kept data folder, or a second API server, is not supported. To start empty, delete {}",
                        note.display()
                    ),
                ),
                Err(error) => (StatusCode::CONFLICT, format!("etcd cannot write {}: {error}", note.display())),
            }
        }
        _ if path == "/health" => (StatusCode::OK, r#"{"health":"true"}"#.into()),
        _ => (StatusCode::NOT_IMPLEMENTED, "this is towtank's stand-in for etcd, and it stores nothing\n".into()),
    }
}

/// Fails if a cluster has used this etcd before, as its objects are gone.
pub(super) async fn claim(api: &Api, server: &str, prefix: &str) -> anyhow::Result<()> {
    let url = format!("{}{CLAIM_PATH}{}", server.trim_end_matches('/'), utf8_percent_encode(prefix, NON_ALPHANUMERIC));
    let endpoint = Endpoint { url, tls: Tls::default(), timeout: towtank_model::Duration::from_secs(10) };
    let reply =
        api.post(&endpoint, Vec::new()).await.map_err(|cause| anyhow!("cannot reach --etcd-servers: {cause}"))?;
    match StatusCode::from_u16(reply.status) {
        Ok(StatusCode::CREATED) => Ok(()),
        Ok(StatusCode::CONFLICT) => bail!("{}", String::from_utf8_lossy(&reply.body)),
        _ => bail!("--etcd-servers: {server} is not the etcd of `towtank envtest`, and a real etcd is not supported"),
    }
}
