//! The `kube-apiserver` that envtest starts: the whole cluster, with no component unless the environment asks for it.

use std::env::{self, VarError};
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::{Parser, ValueEnum};
use towtank_engine::Selection;
use towtank_server::{Fsync, Options, Server, Storage};

use super::fixed_flags::{FixedFlags, Table};
use super::{etcd, own_objects};
use crate::commands::security::read_pem;
use crate::commands::{api_flags, loading, storage};
use crate::logging;
use crate::output;

pub const NAME: &str = "kube-apiserver";

/// From a range for documentation. Endpoints cannot hold a loopback address, so kube-apiserver names one of the
/// machine's others, where it does not listen either.
const STAND_IN_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));

/// Suites create an object, and at once another whose webhook looks for the first in its cache. Or they delete a Pod
/// that has no Node, and expect a controller to find it terminating. They pass only because kube-apiserver is slow enough.
const WATCHERS_HEAD_START: Duration = Duration::from_millis(10);

/// towtank's stand-in for kube-apiserver under envtest.
#[derive(Parser)]
#[command(name = NAME, args_override_self = true)]
#[command(mut_arg("authorization_mode", |flag| flag.default_value("AlwaysAllow")))]
#[command(
    after_help = "TOWTANK_COMPONENTS, TOWTANK_CONTROLLERS and TOWTANK_NODES do what the flags of those names do for `towtank up`."
)]
struct Arguments {
    /// Where apiserver.crt and apiserver.key are, unless --tls-cert-file is given
    #[arg(long, value_name = "DIR", default_value = "/var/run/kubernetes")]
    cert_dir: PathBuf,
    /// The address in the Endpoints of the `kubernetes` Service
    #[arg(long, value_name = "IP")]
    advertise_address: Option<IpAddr>,
    /// With none, that Service has no Endpoints
    #[arg(long, value_name = "TYPE", value_enum, default_value_t = Reconciler::Lease)]
    endpoint_reconciler_type: Reconciler,
    /// Print the version of Kubernetes
    #[arg(long)]
    version: bool,
    #[command(flatten)]
    logging: logging::Flags,
    #[command(flatten)]
    etcd: storage::Etcd,
    #[command(flatten)]
    api: api_flags::Arguments,
    #[command(flatten)]
    _fixed: FixedFlags<KubeApiserver>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Reconciler {
    Lease,
    MasterCount,
    None,
}

struct KubeApiserver;

impl Table for KubeApiserver {
    const WITHOUT_EFFECT: &str = "aggregator-reject-forwarding-redirect allow-metric-labels contention-profiling \
        default-watch-cache-size disabled-metrics enable-aggregator-routing enable-priority-and-fairness \
        etcd-count-metric-poll-period etcd-db-metric-poll-interval etcd-healthcheck-timeout \
        etcd-readycheck-timeout external-hostname goaway-chance http2-max-streams-per-connection \
        kubelet-certificate-authority kubelet-client-certificate kubelet-client-key kubelet-preferred-address-types \
        kubelet-timeout lease-reuse-duration-seconds livez-grace-period log-flush-frequency log-json-info-buffer-size \
        log-json-split-stream log-text-info-buffer-size log-text-split-stream max-connection-bytes-per-sec \
        min-request-timeout permit-address-sharing profiling \
        proxy-client-cert-file proxy-client-key-file request-timeout show-hidden-metrics-for-version \
        shutdown-delay-duration shutdown-send-retry-after shutdown-watch-termination-grace-period storage-backend \
        storage-initialization-timeout storage-media-type vmodule watch-cache watch-cache-sizes";
    const FIXED: &[(&str, &[&str])] = &[
        ("allow-privileged", &["true"]),
        ("audit-log-compress", &["false"]),
        ("audit-log-format", &["json"]),
        ("audit-log-truncate-enabled", &["false"]),
        ("audit-log-version", &["audit.k8s.io/v1"]),
        ("audit-webhook-truncate-enabled", &["false"]),
        ("audit-webhook-version", &["audit.k8s.io/v1"]),
        ("default-not-ready-toleration-seconds", &["300"]),
        ("default-unreachable-toleration-seconds", &["300"]),
        ("disable-http2-serving", &["false"]),
        ("emulated-version", &["1.34", "kube=1.34"]),
        ("emulation-forward-compatible", &["false"]),
        ("enable-bootstrap-token-auth", &["false"]),
        ("enable-garbage-collector", &["true"]),
        ("enable-logs-handler", &["false"]),
        ("event-ttl", &["1h", "1h0m0s", "60m"]),
        ("kubernetes-service-node-port", &["0"]),
        ("permit-port-sharing", &["false"]),
        ("runtime-config-emulation-forward-compatible", &["false"]),
        ("service-account-extend-token-expiration", &["true"]),
        ("service-account-lookup", &["true"]),
        ("service-account-max-token-expiration", &["0", "0s"]),
        ("tls-min-version", &["VersionTLS12"]),
    ];
}

pub fn run() -> anyhow::Result<ExitCode> {
    let arguments = Arguments::parse_from(super::command_line());
    if arguments.version {
        output::print(|out| writeln!(out, "Kubernetes {}", towtank_model::schema::facts().kubernetes_version))?;
        return Ok(ExitCode::SUCCESS);
    }
    arguments.logging.start();
    crate::commands::serving::until_stopped(async {
        let options = Options { storage: arguments.storage().await?, ..arguments.options()? };
        arguments.api.audit.around(options, async |options| arguments.serve(options).await).await
    })
}

impl Arguments {
    fn options(&self) -> anyhow::Result<Options> {
        let mut options = Options { watchers_head_start: WATCHERS_HEAD_START, ..self.api.options(selection()?)? };
        if options.security.serving.is_none() {
            let read = |name| read_pem(&self.cert_dir.join(name));
            options.security.serving = Some((read("apiserver.crt")?, read("apiserver.key")?));
        }
        Ok(options)
    }

    /// envtest runs the real etcd without fsync, and the stand-in's folder is written as loosely.
    async fn storage(&self) -> anyhow::Result<Storage> {
        let [server, others @ ..] = &self.etcd.etcd_servers[..] else { bail!("--etcd-servers must be specified") };
        let folder = if others.is_empty() { etcd::folder_of(server, &self.etcd.etcd_prefix).await? } else { None };
        folder.map_or_else(|| self.etcd.read(), |folder| Ok(Storage::Disk { folder, fsync: Fsync::Later }))
    }

    fn advertised(&self) -> Option<IpAddr> {
        let is_routable = |address: &IpAddr| !address.is_loopback() && !address.is_unspecified();
        let address = [self.advertise_address, Some(self.api.bind_address)].into_iter().flatten().find(is_routable);
        (self.endpoint_reconciler_type != Reconciler::None).then(|| address.unwrap_or(STAND_IN_ADDRESS))
    }

    async fn serve(&self, options: Options) -> anyhow::Result<()> {
        let stop = super::stop_signal()?;
        let nodes =
            variable("TOWTANK_NODES")?.map(|count| count.trim().parse().context("TOWTANK_NODES must be a count"));
        let declared = nodes.transpose()?.map(towtank_scenario::default_node_groups).unwrap_or_default();
        let mut notices = options.selection.notices();
        let groups = towtank_scenario::settle_node_groups(declared, false, None, &mut notices)?;
        notices.iter().for_each(output::notice);

        let client_authority = options.security.client_authority_pem.clone();
        let server = Server::bind(options).await?;
        let endpoint = self.advertised().map(|address| (address, server.address().port()).into());
        own_objects::create(server.api(), endpoint, client_authority).await?;
        loading::create_nodes_once(&server, &groups).await?;
        Ok(server.start().await?.stop_when(stop).await?)
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> anyhow::Result<Option<String>> {
    match env::var(name) {
        Err(VarError::NotUnicode(_)) => bail!("{name} is not UTF-8"),
        value => Ok(value.ok().filter(|value| !value.trim().is_empty())),
    }
}

/// Naming controllers is enough to run them.
fn selection() -> anyhow::Result<Selection> {
    let controllers = variable("TOWTANK_CONTROLLERS")?;
    let components = variable("TOWTANK_COMPONENTS")?;
    let components = components.as_deref().unwrap_or(if controllers.is_some() { "controllers" } else { "none" });
    let selection = Selection::default().with_components(&Vec::from_iter(components.split(',')));
    let selection = selection.context("TOWTANK_COMPONENTS")?;
    match controllers {
        Some(names) => selection.with_controllers(&Vec::from_iter(names.split(','))).context("TOWTANK_CONTROLLERS"),
        None => Ok(selection),
    }
}
