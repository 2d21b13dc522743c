//! The `etcd` that envtest starts. It stores nothing: it answers the health check, and tells `kube-apiserver` where its
//! data folder is.

use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Parser;
use http::{Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Limited};
use hyper::server::conn::http1;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;

use super::fixed_flags::{FixedFlags, Table};

pub const NAME: &str = "etcd";

const FOLDER_PATH: &str = "/towtank/data-dir";

const PATIENCE: Duration = Duration::from_secs(10);

/// towtank's stand-in for etcd under envtest. kube-apiserver writes to the data folder itself.
#[derive(Parser)]
#[command(name = NAME, version = concat!("stand-in of towtank ", env!("CARGO_PKG_VERSION")), args_override_self = true)]
struct Arguments {
    /// Where to answer /health
    #[arg(long, value_name = "URLS", value_delimiter = ',', required = true)]
    listen_client_urls: Vec<Uri>,
    /// Where the clusters are kept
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
    let folder = Arc::<Path>::from(std::path::absolute(data_dir)?);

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
    match request.uri().path() {
        FOLDER_PATH => (StatusCode::OK, folder.display().to_string()),
        "/health" => (StatusCode::OK, r#"{"health":"true"}"#.into()),
        _ => (StatusCode::NOT_IMPLEMENTED, "this is towtank's stand-in for etcd, and it stores nothing\n".into()),
    }
}

/// The folder for the cluster at `prefix`, or none if `server` is a real etcd.
pub(super) async fn folder_of(server: &str, prefix: &str) -> anyhow::Result<Option<PathBuf>> {
    if !server.starts_with("http://") {
        return Ok(None);
    }
    let ask = async {
        let client = Client::builder(TokioExecutor::new()).build_http::<String>();
        let (head, body) =
            client.get(format!("{}{FOLDER_PATH}", server.trim_end_matches('/')).parse()?).await?.into_parts();
        let folder = Limited::new(body, 1 << 16).collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes();
        let name = format!("towtank{}", utf8_percent_encode(prefix, NON_ALPHANUMERIC));
        anyhow::Ok(head.status.is_success().then(|| Path::new(&*String::from_utf8_lossy(&folder)).join(name)))
    };
    let answer = tokio::time::timeout(PATIENCE, ask).await.map_err(anyhow::Error::from).flatten();
    answer.with_context(|| format!("cannot reach --etcd-servers {server}"))
}
