//! The flags of kube-apiserver that `towtank up` and envtest's `kube-apiserver` share.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;

use anyhow::anyhow;
use towtank_api::admission::Admission;
use towtank_api::kinds::{NodePortRange, ServiceRanges};
use towtank_api::{Config, RuntimeConfig};
use towtank_engine::Selection;
use towtank_server::{Limits, Options};

use super::{audit, feature_gates, security};

#[derive(clap::Args)]
#[group(id = "api")]
#[command(next_help_heading = "API server, as in kube-apiserver")]
pub struct Arguments {
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    pub bind_address: IpAddr,
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "PORT", default_value_t = 0)]
    secure_port: u16,
    /// Plugins to run beside the default ones, such as OwnerReferencesPermissionEnforcement
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    enable_admission_plugins: Vec<String>,
    /// Plugins to leave out, such as ServiceAccount,TaintNodesByCondition
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    disable_admission_plugins: Vec<String>,
    /// Pairs such as WatchList=true; one that would change the API's answers is refused
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    feature_gates: Vec<String>,
    /// APIs to switch off, such as batch/v1=false or batch/v1/cronjobs=false
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    runtime_config: Vec<String>,
    /// The range of Services' addresses, or one of each IP family [default: 10.96.0.0/16]
    #[arg(long, value_name = "CIDR[,CIDR]")]
    service_cluster_ip_range: Option<ServiceRanges>,
    /// The range of Services' node ports
    #[arg(long, value_name = "FIRST-LAST", default_value_t)]
    service_node_port_range: NodePortRange,
    /// How many objects one delete-collection works on at once
    #[arg(long, value_name = "N", default_value = "1")]
    delete_collection_workers: NonZeroUsize,
    /// Added to the next, how many requests are worked on at once; 0 lifts the limit
    #[arg(long, value_name = "N", default_value_t = 400)]
    max_requests_inflight: usize,
    /// Reads and writes share the sum, as under priority and fairness
    #[arg(long, value_name = "N", default_value_t = 200)]
    max_mutating_requests_inflight: usize,
    /// How many watches, and lists still being sent, may be open
    #[arg(long, value_name = "N", default_value_t = Limits::default().open_streams)]
    max_open_streams: usize,
    /// How many objects of one kind the cluster may hold
    #[arg(long, value_name = "N", default_value_t = Config::default().most_objects)]
    max_objects_per_resource: usize,
    #[command(flatten)]
    security: security::Arguments,
    #[command(flatten)]
    pub audit: audit::Arguments,
}

impl Arguments {
    /// All but the audit log, whose backends have to be started.
    pub fn options(&self, selection: Selection) -> anyhow::Result<Options> {
        let gates = switches(&self.feature_gates, None);
        let checked =
            gates.and_then(|gates| gates.iter().try_for_each(|(name, is_on)| feature_gates::check(name, *is_on)));
        checked.map_err(|cause| anyhow!("--feature-gates: {cause}"))?;
        let runtime = switches(&self.runtime_config, Some(true)).and_then(|switches| RuntimeConfig::new(&switches));
        let (enabled, disabled) = (entries(&self.enable_admission_plugins), entries(&self.disable_admission_plugins));
        let config = Config {
            admission: Admission::choose(&enabled, &disabled).map_err(|cause| anyhow!(cause))?,
            runtime: runtime.map_err(|cause| anyhow!("--runtime-config: {cause}"))?,
            service_ranges: self
                .service_cluster_ip_range
                .clone()
                .unwrap_or_default()
                .with_node_ports(self.service_node_port_range),
            delete_collection_workers: self.delete_collection_workers,
            most_objects: self.max_objects_per_resource,
            ..Config::default()
        };
        let address = SocketAddr::new(self.bind_address, self.secure_port);
        let requests_in_flight = match (self.max_requests_inflight, self.max_mutating_requests_inflight) {
            (0, _) | (_, 0) => usize::MAX,
            (reads, writes) => reads.saturating_add(writes),
        };
        let limits = Limits { requests_in_flight, open_streams: self.max_open_streams };
        Ok(Options { address, config, selection, limits, security: self.security.read()?, ..Options::default() })
    }
}

/// `--flag=` is an empty list, not a list of one empty name.
fn entries(list: &[String]) -> Vec<String> {
    list.iter().map(|entry| entry.trim().to_owned()).filter(|entry| !entry.is_empty()).collect()
}

/// Reads `NAME=BOOL` pairs, of which the last for each name counts. `bare` is the value of a name alone.
fn switches(list: &[String], bare: Option<bool>) -> Result<Vec<(String, bool)>, String> {
    let mut switches: Vec<(String, bool)> = Vec::new();
    for entry in entries(list) {
        let (name, value) = entry.split_once('=').unwrap_or((&entry, ""));
        let is_on = if value.is_empty() { bare } else { towtank_model::names::go_bool(value.trim()) };
        let is_on = is_on.ok_or_else(|| format!("expected {name}=true or {name}=false, not {entry:?}"))?;
        switches.retain(|(earlier, _)| earlier != name.trim());
        switches.push((name.trim().into(), is_on));
    }
    Ok(switches)
}
