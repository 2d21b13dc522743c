//! A cluster in the process of a Rust test.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio::runtime::Runtime;
use towtank_engine::Selection;
use towtank_model::Timestamp;
use towtank_server::{Clock, Controls, Options, Running, Server};

/// Why a cluster could not start, or could not do what was asked.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// A Kubernetes control plane with simulated Nodes, on a free loopback port. It stops when it is dropped.
///
/// ```
/// # use k8s_openapi::api::core::v1::Node;
/// # #[tokio::main] async fn main() -> Result<(), towtank::Error> {
/// let cluster = towtank::Cluster::start().await?;
/// let nodes = kube::Api::<Node>::all(cluster.client()).list(&Default::default()).await?;
/// assert_eq!(nodes.items.len(), 3);
/// # Ok(()) }
/// ```
pub struct Cluster {
    client: kube::Client,
    kubeconfig: Kubeconfig,
    controls: Controls,
    _running: Running,
}

/// How a [`Cluster`] differs from the usual one, which has three Nodes and runs everything on the present time.
#[derive(Clone, Debug)]
#[must_use]
pub struct ClusterBuilder {
    nodes: usize,
    components: Option<Vec<String>>,
    controllers: Option<Vec<String>>,
    start: Option<SystemTime>,
}

impl ClusterBuilder {
    /// So many ready Nodes, over three zones.
    pub fn nodes(self, nodes: usize) -> Self {
        ClusterBuilder { nodes, ..self }
    }

    /// As `up --components`: any of `scheduler`, `controllers` and `nodes`, or `none` for the API alone.
    pub fn components(self, names: &[&str]) -> Self {
        ClusterBuilder { components: Some(names.iter().map(|name| name.to_string()).collect()), ..self }
    }

    /// As `up --controllers`, such as `["*", "-job-controller"]`.
    pub fn controllers(self, names: &[&str]) -> Self {
        ClusterBuilder { controllers: Some(names.iter().map(|name| name.to_string()).collect()), ..self }
    }

    /// The cluster's clock runs on from this time, so that a schedule falls alike in every run of a test.
    pub fn starting_at(self, time: impl Into<SystemTime>) -> Self {
        ClusterBuilder { start: Some(time.into()), ..self }
    }

    /// Starts the cluster. The client needs a Tokio runtime; the cluster has threads of its own.
    ///
    /// # Errors
    ///
    /// If a component or a controller is unknown or would not run, or if no port can be bound.
    pub async fn start(self) -> Result<Cluster, Error> {
        let (running, kubeconfig) = on_own_threads(self.serve()).await?;
        let mut config =
            kube::Config::from_custom_kubeconfig(kubeconfig.clone(), &KubeConfigOptions::default()).await?;
        config.proxy_url = None;
        Ok(Cluster { client: config.try_into()?, kubeconfig, controls: running.controls().clone(), _running: running })
    }

    async fn serve(self) -> Result<(Running, Kubeconfig), Error> {
        let mut selection = Selection::default();
        if let Some(names) = &self.components {
            selection = selection.with_components(names)?;
        }
        if let Some(names) = &self.controllers {
            selection = selection.with_controllers(names)?;
        }
        if let Some(notice) = selection.notices().pop() {
            return Err(notice.into());
        }
        let clock = self.start.map(Timestamp::try_from).transpose()?.map(Clock::starting_at).unwrap_or_default();
        let server = Server::bind(Options { selection, clock, ..Options::default() }).await?;
        let groups = towtank_scenario::default_node_groups(self.nodes);
        let groups = towtank_scenario::settle_node_groups(groups, false, None, &mut Vec::new())?;
        towtank_scenario::create_nodes(&groups, server.api()).await?;
        let kubeconfig = serde_json::from_value(serde_json::to_value(server.kubeconfig())?)?;
        Ok((server.start().await?, kubeconfig))
    }
}

impl Cluster {
    /// Starts the usual cluster: three Nodes, the scheduler and every controller.
    pub async fn start() -> Result<Cluster, Error> {
        Cluster::builder().start().await
    }

    /// For a cluster that differs from the usual one.
    pub fn builder() -> ClusterBuilder {
        ClusterBuilder { nodes: 3, components: None, controllers: None, start: None }
    }

    /// An administrator's client.
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// The same credentials, for a client of your own or another program.
    pub fn kubeconfig(&self) -> &Kubeconfig {
        &self.kubeconfig
    }

    /// Loads a file or a folder of manifests or exports, as `up -f` does, and settles. Returns the summary that `up`
    /// prints, which names whatever was left out.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or a manifest is refused. What was loaded before the refusal stays.
    pub async fn load(&self, path: impl Into<PathBuf>) -> Result<String, Error> {
        let (path, controls) = (path.into(), self.controls.clone());
        on_own_threads(async move {
            let summary = towtank_scenario::read(&[path])?.load(controls.api()).await?;
            controls.settle().await;
            Ok(summary.to_string())
        })
        .await
    }

    /// Waits until the cluster's own components have done all that is due now. It does not wait for your operator.
    pub async fn settle(&self) {
        self.controls.settle().await;
    }

    /// Moves the cluster's clock forward. Whatever falls due on the way happens in order, at its own time.
    ///
    /// The clock is the cluster's alone: your operator's timers do not move.
    pub async fn advance(&self, span: Duration) {
        self.controls.advance(span.try_into().unwrap_or(towtank_model::Duration::MAX)).await;
    }

    /// The cluster's time, which its objects' timestamps follow.
    pub fn now(&self) -> SystemTime {
        self.controls.api().now().into()
    }

    /// What `towtank why KIND/NAME -n NAMESPACE` prints, such as why a Pod is pending.
    ///
    /// # Errors
    ///
    /// If there is no such object, or no component has anything to say about it.
    pub async fn why(&self, namespace: &str, kind: &str, name: &str) -> Result<String, Error> {
        Ok(self.controls.why(namespace, kind, name).await?)
    }
}

/// A test's own threads have too little stack for the deepest objects. All clusters of a process share these.
async fn on_own_threads<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(towtank_server::runtime);
    RUNTIME.as_ref().map_err(|error| format!("cannot start the cluster's threads: {error}"))?.spawn(work).await?
}
