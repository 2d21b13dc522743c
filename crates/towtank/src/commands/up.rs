//! `towtank up`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use towtank_engine::Selection;
use towtank_scenario::Import;
use towtank_server::{Options, PageOptions, Server, SimulatorOptions};

use super::feed::{self, Feed};
use super::{api_flags, autoscaler_flags, follow, loading, serving, storage};
use crate::kubeconfig::KubeconfigFile;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the kubeconfig once the cluster is ready [default: a temporary file]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
    /// Load a file, a folder or - for standard input; repeatable
    #[arg(short, long = "filename", value_name = "PATH")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    feed: feed::Arguments,
    /// Start with this many ready Nodes, over three zones
    #[arg(long, value_name = "N")]
    nodes: Option<usize>,
    /// Node groups for the autoscaler: a list like a scenario's nodeGroups
    #[arg(long, value_name = "FILE")]
    node_groups: Option<PathBuf>,
    /// Any of scheduler, controllers, nodes and autoscaler, or none [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    components: Option<Vec<String>>,
    /// As in kube-controller-manager, such as '*,-deployment-controller' [default: *]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    controllers: Option<Vec<String>>,
    /// A KubeSchedulerConfiguration; its clientConnection and leaderElection are ignored
    #[arg(long, value_name = "FILE")]
    scheduler_config: Option<PathBuf>,
    /// Write each scheduling attempt onto its Pod, in kube-scheduler-simulator's annotations
    #[arg(long)]
    scheduler_annotations: bool,
    /// Serve kube-scheduler-simulator's /api/v1 on this port of 127.0.0.1, without credentials; 0 takes a free one
    #[arg(long, value_name = "PORT")]
    simulator_port: Option<u16>,
    /// Serve the live page on this port of 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "PORT")]
    page_port: Option<u16>,
    /// Serve no live page
    #[arg(long, conflicts_with = "page_port")]
    no_page: bool,
    #[command(flatten)]
    storage: storage::Arguments,
    #[command(flatten)]
    api: api_flags::Arguments,
    #[command(flatten)]
    autoscaler: autoscaler_flags::Arguments,
}

impl Arguments {
    /// What is to be loaded, if anything is, what follows it, and the notices about them.
    async fn import(&self) -> anyhow::Result<(Option<Import>, Feed, Vec<String>)> {
        let mut import = towtank_scenario::read(&self.files)?;
        let (feed, notices) = self.feed.open(&mut import, self.kubeconfig.as_deref()).await?;
        Ok(((!self.files.is_empty() || self.feed.from_kubeconfig.is_some()).then_some(import), feed, notices))
    }

    fn autoscaler(
        &self,
        import: Option<&mut Import>,
        notices: &mut Vec<String>,
    ) -> anyhow::Result<towtank_autoscaler::Settings> {
        let mut declared =
            self.node_groups.as_deref().map(towtank_scenario::read_node_groups).transpose()?.unwrap_or_default();
        declared.extend(self.nodes.into_iter().flat_map(towtank_scenario::default_node_groups));
        let flags = self.autoscaler.read(notices)?;
        let groups = towtank_scenario::settle_node_groups(declared, flags.is_some(), import, notices)?;
        Ok(towtank_autoscaler::Settings { groups, flags: flags.unwrap_or_default(), runs_every_loop: false })
    }

    fn options(&self, import: Option<&mut Import>) -> anyhow::Result<Options> {
        let mut selection = Selection::default();
        if let Some(names) = &self.components {
            selection = selection.with_components(names)?;
        }
        if let Some(names) = &self.controllers {
            selection = selection.with_controllers(names)?;
        } else if self.feed.follow && self.components.iter().all(|names| names.iter().any(|name| name == "controllers"))
        {
            selection = selection.with_controllers(&follow::CONTROLLERS)?;
        }
        let mut scheduler = match (&self.scheduler_config, import) {
            (Some(path), _) => Some(towtank_scenario::read_scheduler_config(path)?),
            (None, Some(import)) => import.take_scheduler_config()?,
            (None, None) => None,
        };
        if self.scheduler_annotations {
            scheduler.get_or_insert_default().annotates = true;
        }
        if let Some(settings) = scheduler {
            selection = selection.with_scheduler(settings);
        }
        Ok(Options { storage: self.storage.read()?, ..self.api.options(selection)? })
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    serving::until_stopped(async {
        let (mut import, feed, notices) = arguments.import().await?;
        let options = arguments.options(import.as_mut())?;
        arguments
            .api
            .audit
            .around(options, async |options| serve(&arguments, options, import, feed, notices).await)
            .await
    })
}

async fn serve(
    arguments: &Arguments,
    mut options: Options,
    mut import: Option<Import>,
    feed: Feed,
    mut notices: Vec<String>,
) -> anyhow::Result<()> {
    let autoscaler = arguments.autoscaler(import.as_mut(), &mut notices)?;
    let groups = autoscaler.groups.clone();
    options.selection = options.selection.with_autoscaler(autoscaler);
    notices.extend(options.selection.notices());
    let file = KubeconfigFile::prepare(arguments.kubeconfig.clone())?;

    let mut server = Server::bind(options).await?;
    let mut routes = String::new();
    if let Some(port) = arguments.simulator_port {
        let address = server.bind_simulator(SimulatorOptions { port, follows: arguments.feed.follow }).await?;
        routes = format!("\n\nkube-scheduler-simulator's routes are at http://{address}/api/v1");
    }
    if !arguments.no_page {
        let page = PageOptions {
            port: arguments.page_port.unwrap_or(0),
            groups: groups.clone(),
            follows: arguments.feed.follow,
        };
        routes += &format!("\n\nSee it in a browser at {}", server.bind_page(page).await?);
    }
    if let Some(import) = import {
        file.rehearse()?;
        notices.extend(loading::load_once(&server, import, arguments.feed.follow).await?);
    }
    loading::create_nodes_once(&server, &groups).await?;
    notices.iter().for_each(output::notice);

    let stop_signal = serving::stop_signal()?;
    let (kubeconfig, address) = (server.kubeconfig(), server.address());
    let feeding = feed.run(server.api().clone());
    let running = server.start().await?;
    let (path, _removed_at_exit) = file.write(&kubeconfig)?;
    let quoted = path.to_string_lossy().replace('\'', r"'\''");
    // The cluster goes on even if nobody reads its output.
    let _ = writeln!(
        std::io::stdout(),
        "towtank is ready at https://{address}. Point kubectl at it with:\n\n  export KUBECONFIG='{quoted}'{routes}"
    );

    tokio::select! {
        stopped = running.stop_when(stop_signal) => Ok(stopped?),
        // In a task of its own, so that a long run of changes does not keep signals waiting.
        refused = tokio::spawn(feeding) => refused?,
    }
}
