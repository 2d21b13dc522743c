//! A live cluster's life: bind, load, run, stop.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use towtank_api::access::Mode;
use towtank_api::{Api, Config};
use towtank_engine::Selection;
use towtank_model::{STACK_BYTES, Seed, Value};

use crate::components::Components;
use crate::connection::Front;
use crate::credentials::{Credentials, random_bytes};
use crate::election::{Candidate, Standing};
use crate::limits::Seats;
use crate::listening::{accept, listen, listen_as_before};
use crate::metrics::Metrics;
use crate::networked::Networked;
use crate::page::{Door, Page, PageOptions};
use crate::simulator::{Routes, Simulator, SimulatorOptions};
use crate::storage::{Backend, Stored};
use crate::why::Why;
use crate::{Clock, Controls, Limits, Security, ServerError, Storage, loopback};

/// How long requests in flight may take to end once the server stops.
const STOP_GRACE: Duration = Duration::from_millis(500);

pub struct Options {
    /// Port 0 takes a free one.
    pub address: SocketAddr,
    pub config: Config,
    pub selection: Selection,
    /// Replaces what `config` says of credentials and rights.
    pub security: Security,
    pub storage: Storage,
    pub limits: Limits,
    pub clock: Clock,
    /// How long a write holds back the next webhook call, or the removal of the Pod that it marked, so that caches hear of it.
    pub watchers_head_start: Duration,
}

impl Default for Options {
    fn default() -> Options {
        let address = (Ipv4Addr::LOCALHOST, 0).into();
        let (config, selection, security, storage, limits, clock, watchers_head_start) = Default::default();
        Options { address, config, selection, security, storage, limits, clock, watchers_head_start }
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
    backend: Backend,
    limits: Limits,
    api: Arc<Api>,
    selection: Selection,
    seed: Seed,
    clock: Clock,
    simulator: Option<(TcpListener, SimulatorOptions)>,
    page: Option<(TcpListener, Door)>,
}

/// Dropping it ends the cluster at once; [`Running::stop_when`] does so gently.
pub struct Running {
    tasks: JoinSet<()>,
    stop: watch::Sender<()>,
    controls: Controls,
    backend: Backend,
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

/// Most of a start's time, in two parts of about the same cost.
async fn create_own_objects(api: &Arc<Api>, has_roles: bool) -> Result<(), ServerError> {
    let for_flows = api.clone();
    let flows = tokio::spawn(async move { for_flows.create_flow_control().await });
    api.create_initial_objects().await?;
    if has_roles {
        api.create_default_roles().await?;
    }
    Ok(flows.await??)
}

impl Server {
    pub async fn bind(options: Options) -> Result<Server, ServerError> {
        let backend = Backend::open(options.storage).await?;
        let (listener, mut address) = listen_as_before(options.address, &backend, "port").await?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let seed = Seed(u64::from_le_bytes(random_bytes()?));
        let effects = Stored { backend: backend.clone(), clock: options.clock.clone(), term: None };
        let effects = Networked::new(effects, options.watchers_head_start);
        for endpoint in options.selection.endpoints() {
            effects
                .client(endpoint)
                .await
                .map_err(|cause| ServerError::Endpoint { url: endpoint.url.clone(), cause })?;
        }
        let credentials = Credentials::new(&options.security, address.ip(), &backend).await?;
        let config = Config { secure_port: address.port(), ..options.config };
        let config = options.security.configure(config, &credentials.token, &backend).await?;
        let api = Arc::new(Api::new(Arc::new(effects), config, seed));
        create_own_objects(&api, options.security.authorization.contains(&Mode::Rbac)).await?;
        api.resume_definitions().await?;
        let selection = options.selection.with_root_certificate(&credentials.authority_pem);
        Ok(Server {
            listener,
            address,
            credentials,
            metrics: Metrics::new()?,
            backend,
            limits: options.limits,
            api,
            selection,
            seed,
            clock: options.clock,
            simulator: None,
            page: None,
        })
    }

    /// Takes a loopback port for kube-scheduler-simulator's routes.
    pub async fn bind_simulator(&mut self, options: SimulatorOptions) -> Result<SocketAddr, ServerError> {
        let (listener, address) = listen((Ipv4Addr::LOCALHOST, options.port).into()).await?;
        self.simulator = Some((listener, SimulatorOptions { port: address.port(), ..options }));
        Ok(address)
    }

    /// Takes a loopback port for the live page, and returns its link.
    pub async fn bind_page(&mut self, options: PageOptions) -> Result<String, ServerError> {
        Ok(self.page.insert(Door::open(options, &self.backend).await?).1.link())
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

    /// Whether the cluster outlives this process.
    pub fn is_durable(&self) -> bool {
        self.backend.is_durable()
    }

    /// Does `work` unless an earlier start of this cluster did, and says whether it was done now. Replicas that start
    /// at the same moment may each do it.
    pub async fn once<E: From<ServerError>>(
        &self,
        name: &str,
        work: impl Future<Output = Result<(), E>>,
    ) -> Result<bool, E> {
        let note = format!("done/{name}");
        let is_new = self.backend.note(&note).await?.is_none();
        if is_new {
            work.await?;
            self.backend.keep(&note, || Ok(self.api.now().to_string())).await?;
        }
        Ok(is_new)
    }

    /// Only among replicas, and only if there is something to run.
    fn candidate(&self) -> Option<impl FnOnce(Components) -> Candidate + use<>> {
        let Backend::Etcd(etcd, duration) = self.backend.clone() else { return None };
        let (api, backend, clock, seed) = (self.api.clone(), self.backend.clone(), self.clock.clone(), self.seed);
        let clients_api = api.clone();
        let api_for = Box::new(move |term| {
            let effects = Stored { backend: backend.clone(), clock: clock.clone(), term: Some(term) };
            clients_api.with_effects(Arc::new(Networked::new(effects, Duration::ZERO)), seed.with(&format!("{term:?}")))
        });
        let identity = format!("{}_{}", self.address, seed.with("identity").uid());
        let candidate = move |components| Candidate { api, etcd, components, api_for, identity, duration, seed };
        (!self.selection.is_empty()).then_some(candidate)
    }

    /// Saves what was loaded, starts the components and then answers clients.
    pub async fn start(self) -> Result<Running, ServerError> {
        self.backend.begin().await?;
        let (mut tasks, (stop, stop_asked)) = (JoinSet::new(), watch::channel(()));
        let candidate = self.candidate();
        let (components, task) =
            Components::new(self.api.clone(), self.selection.clone(), self.seed, candidate.is_some());
        let follows = self.page.as_ref().map(|(_, door)| door.follows);
        let follows = follows.or(self.simulator.as_ref().map(|(_, options)| options.follows));
        let simulator = follows.map(|follows| {
            Arc::new(Simulator::new(self.api.clone(), components.clone(), &self.selection, self.seed, follows))
        });
        tasks.spawn(task);
        if let Some(candidate) = candidate {
            let (candidate, mut standing) = (candidate(components.clone()), Standing::default());
            candidate.round(&mut standing).await;
            tasks.spawn(candidate.run(standing, Stop(stop_asked.clone())));
        }
        components.first_round().await;
        if let Some(((listener, door), simulator)) = self.page.zip(simulator.clone()) {
            let page = Arc::new(Page::new(door, simulator, components.clone(), self.seed));
            tasks.spawn(page.clone().count_nodes());
            tasks.spawn(loopback::serve(listener, Stop(stop_asked.clone()), page, Page::respond));
        }
        let controls = Controls { api: self.api.clone(), clock: self.clock.clone(), components: components.clone() };
        let components = (!self.selection.is_empty()).then_some(components);

        let Server { api, credentials, metrics, seed, listener, backend, limits, .. } = self;
        let why = Why { api: api.clone(), components };
        let front = Front {
            api,
            credentials,
            metrics,
            why,
            seed,
            requests_seen: 0.into(),
            seats: Seats::new(limits),
            commits_take_time: backend.is_durable(),
            stop: Stop(stop_asked),
        };
        if let Some(((listener, SimulatorOptions { port, .. }), simulator)) = self.simulator.zip(simulator) {
            tasks.spawn(loopback::serve(
                listener,
                front.stop.clone(),
                Arc::new(Routes { simulator, port }),
                Routes::respond,
            ));
        }
        let front = Arc::new(front);
        tasks.spawn(accept(listener, front.stop.clone(), move |socket| front.clone().serve(socket)));
        Ok(Running { tasks, stop, controls, backend })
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
            failure = self.backend.failure() => return Err(failure),
            Some(Err(crash)) = self.tasks.join_next() => return Err(crash.into()),
        }
        self.stop.send_replace(());
        let _ = timeout(STOP_GRACE, self.stop.closed()).await;
        self.tasks.abort_all();
        self.backend.close().await
    }
}
