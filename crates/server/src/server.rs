//! A live cluster's life: bind, load, run, stop.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use towtank_api::access::Mode;
use towtank_api::{Api, Config, InMemory};
use towtank_engine::{Engine, Selection};
use towtank_model::{ApiError, STACK_BYTES, Seed, Value};
use towtank_store::{HistoryLimit, Store};

use crate::components::Components;
use crate::connection::Front;
use crate::credentials::{Credentials, random_bytes};
use crate::metrics::Metrics;
use crate::outbound::Networked;
use crate::simulator::{Routes, Simulator, SimulatorOptions};
use crate::why::Why;
use crate::{Clock, Controls, Security};

/// How long requests in flight may take to end once the server stops.
const STOP_GRACE: Duration = Duration::from_millis(500);

/// The pause after a failed `accept`, such as when file descriptors run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub struct Options {
    /// Port 0 takes a free one.
    pub address: SocketAddr,
    pub config: Config,
    pub selection: Selection,
    /// Replaces what `config` says of credentials and rights.
    pub security: Security,
    pub clock: Clock,
    /// How long after a write a webhook's call is held back, so that the webhook's own cache can hear of the write.
    pub watchers_head_start: Duration,
}

impl Default for Options {
    fn default() -> Options {
        let (config, selection, security, clock, watchers_head_start) = Default::default();
        Options { address: (Ipv4Addr::LOCALHOST, 0).into(), config, selection, security, clock, watchers_head_start }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot set up calls to {url}: {cause}")]
    Endpoint { url: String, cause: String },
    #[error("cannot use {what}: {cause}")]
    Unusable { what: String, cause: String },
    #[error("the system gave no random bytes")]
    Randomness,
    #[error("cannot set up the metrics: {0}")]
    Metrics(#[from] prometheus::Error),
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot create the cluster's first objects: {0}")]
    InitialObjects(#[from] ApiError),
    #[error("a part of the cluster has stopped: {0}")]
    Crashed(#[from] tokio::task::JoinError),
}

impl ServerError {
    pub(crate) fn unusable<Cause: ToString>(what: &str) -> impl FnOnce(Cause) -> ServerError {
        move |cause| ServerError::Unusable { what: what.into(), cause: cause.to_string() }
    }
}

/// A runtime whose threads can walk the deepest object that the API accepts.
pub fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()
}

/// Holds its port and its API, but neither answers clients nor runs components yet: the time to load files.
pub struct Server {
    listener: TcpListener,
    /// As a client on this machine reaches it.
    address: SocketAddr,
    credentials: Credentials,
    metrics: Metrics,
    api: Arc<Api>,
    selection: Selection,
    seed: Seed,
    clock: Clock,
    simulator: Option<(TcpListener, SimulatorOptions)>,
}

/// Dropping it ends the cluster at once; [`Running::stop_when`] does so gently.
pub struct Running {
    tasks: JoinSet<()>,
    stop: watch::Sender<()>,
    controls: Controls,
}

/// Held by whatever should end gently. The server has stopped when the last one is dropped.
#[derive(Clone)]
pub(crate) struct Stop(watch::Receiver<()>);

impl Stop {
    pub async fn asked(&mut self) {
        // A dropped sender means the same as a message.
        let _ = self.0.changed().await;
    }
}

impl Server {
    pub async fn bind(options: Options) -> Result<Server, ServerError> {
        let (listener, mut address) = listen(options.address).await?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let seed = Seed(u64::from_le_bytes(random_bytes()?));
        let clock = options.clock.clone();
        let effects = InMemory { store: Arc::new(Store::new(HistoryLimit::default())), clock: move || clock.now() };
        let effects = Networked::new(effects, options.watchers_head_start);
        for endpoint in options.selection.endpoints() {
            effects
                .client(endpoint)
                .await
                .map_err(|cause| ServerError::Endpoint { url: endpoint.url.clone(), cause })?;
        }
        let credentials = Credentials::new(&options.security, address.ip())?;
        let config =
            options.security.configure(Config { secure_port: address.port(), ..options.config }, &credentials.token)?;
        let api = Arc::new(Api::new(Arc::new(effects), config, seed));
        // The roles take about as long as all the rest, so they get a thread of their own.
        let roles = options.security.authorization.contains(&Mode::Rbac).then(|| {
            let api = api.clone();
            tokio::spawn(async move { api.create_default_roles().await })
        });
        api.create_initial_objects().await?;
        if let Some(roles) = roles {
            roles.await??;
        }
        let selection = options.selection.with_root_certificate(&credentials.authority_pem);
        Ok(Server {
            listener,
            address,
            credentials,
            metrics: Metrics::new()?,
            api,
            selection,
            seed,
            clock: options.clock,
            simulator: None,
        })
    }

    /// Takes a loopback port for kube-scheduler-simulator's routes.
    pub async fn bind_simulator(&mut self, options: SimulatorOptions) -> Result<SocketAddr, ServerError> {
        let (listener, address) = listen((Ipv4Addr::LOCALHOST, options.port).into()).await?;
        self.simulator = Some((listener, SimulatorOptions { port: address.port(), ..options }));
        Ok(address)
    }

    pub fn api(&self) -> &Arc<Api> {
        &self.api
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// One cluster and one admin user, with the credentials inline.
    pub fn kubeconfig(&self) -> Value {
        self.credentials.kubeconfig(self.address)
    }

    /// Starts the components and then answers clients.
    pub async fn start(self) -> Running {
        let mut tasks = JoinSet::new();
        // Even with no components, as Events expire.
        let (components, task) = Components::new(Engine::new(self.api.clone(), &self.selection, self.seed));
        let simulator = self.simulator.map(|(listener, SimulatorOptions { port, follows })| {
            (listener, port, Simulator::new(self.api.clone(), components.clone(), &self.selection, self.seed, follows))
        });
        tasks.spawn(task);
        components.first_round().await;
        let controls = Controls { api: self.api.clone(), clock: self.clock.clone(), components: components.clone() };
        let components = (!self.selection.is_empty()).then_some(components);

        let (stop, stop_asked) = watch::channel(());
        let Server { api, credentials, metrics, seed, listener, .. } = self;
        let why = Why { api: api.clone(), components };
        let front = Front { api, credentials, metrics, why, seed, requests_seen: 0.into(), stop: Stop(stop_asked) };
        if let Some((listener, port, simulator)) = simulator {
            let routes = Arc::new(Routes { simulator: Arc::new(simulator), port, stop: front.stop.clone() });
            tasks.spawn(accept(listener, front.stop.clone(), move |socket| routes.clone().serve(socket)));
        }
        let front = Arc::new(front);
        tasks.spawn(accept(listener, front.stop.clone(), move |socket| front.clone().serve(socket)));
        Running { tasks, stop, controls }
    }
}

async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr), ServerError> {
    let cannot_listen = |cause| ServerError::Listen { address, cause };
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let bound = listener.local_addr().map_err(cannot_listen)?;
    Ok((listener, bound))
}

async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    mut stop: Stop,
    serve: impl Fn(TcpStream) -> F,
) {
    loop {
        tokio::select! {
            () = stop.asked() => return,
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => drop(tokio::spawn(serve(socket))),
                Err(error) => {
                    tracing::warn!(logger = "server", "cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
}

impl Running {
    pub fn controls(&self) -> &Controls {
        &self.controls
    }

    /// Serves until `signal`, then ends the watches and lets other requests finish. A cluster whose components have
    /// crashed does not go on without them.
    pub async fn stop_when(mut self, signal: impl Future<Output = ()>) -> Result<(), ServerError> {
        tokio::select! {
            () = signal => {}
            Some(Err(crash)) = self.tasks.join_next() => return Err(crash.into()),
        }
        self.stop.send_replace(());
        let _ = timeout(STOP_GRACE, self.stop.closed()).await;
        Ok(())
    }
}
