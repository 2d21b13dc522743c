//! The flags that say where a cluster is kept.

use std::path::PathBuf;
use std::time::Duration;

use towtank_server::{EtcdOptions, Fsync, Storage};

use super::audit::duration;
use super::security::read_pem;

const HEADING: &str = "Storage";

#[derive(clap::Args)]
#[group(id = "storage")]
pub struct Arguments {
    /// Keep the cluster in this folder, and carry on from what it holds [default: in memory]
    #[arg(long, value_name = "DIR", conflicts_with = "etcd", help_heading = HEADING)]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    etcd: Etcd,
}

#[derive(clap::Args)]
#[group(id = "etcd", requires = "etcd_servers")]
#[command(next_help_heading = HEADING)]
pub struct Etcd {
    /// Keep the cluster in etcd, where several replicas can serve it
    #[arg(long, value_name = "URLS", value_delimiter = ',')]
    pub etcd_servers: Vec<String>,
    /// Tells apart the clusters of one etcd
    #[arg(long, value_name = "PREFIX", default_value = "/registry")]
    pub etcd_prefix: String,
    /// The authority of etcd's certificates
    #[arg(long, value_name = "FILE")]
    etcd_cafile: Option<PathBuf>,
    /// The certificate to show to etcd
    #[arg(long, value_name = "FILE", requires = "etcd_keyfile")]
    etcd_certfile: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "etcd_certfile")]
    etcd_keyfile: Option<PathBuf>,
    /// How often to compact etcd's history; 0 leaves that to others
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "5m")]
    etcd_compaction_interval: Duration,
    /// How long the other replicas wait for one that ran the components and has gone silent
    #[arg(long, value_name = "DURATION", value_parser = lease_duration, default_value = "15s")]
    leader_elect_lease_duration: Duration,
}

impl Arguments {
    pub fn read(&self) -> anyhow::Result<Storage> {
        match &self.data_dir {
            Some(folder) => Ok(Storage::Disk { folder: folder.clone(), fsync: Fsync::BeforeAnswering }),
            None if self.etcd.etcd_servers.is_empty() => Ok(Storage::Memory),
            None => self.etcd.read(),
        }
    }
}

impl Etcd {
    pub fn read(&self) -> anyhow::Result<Storage> {
        let read_given = |path: &Option<PathBuf>| path.as_ref().map(read_pem).transpose();
        let options = EtcdOptions {
            servers: self.etcd_servers.iter().map(|url| url.trim().into()).collect(),
            prefix: self.etcd_prefix.clone(),
            authority_pem: read_given(&self.etcd_cafile)?,
            identity_pem: read_given(&self.etcd_certfile)?.zip(read_given(&self.etcd_keyfile)?),
            compaction_interval: self.etcd_compaction_interval,
        };
        Ok(Storage::Etcd { options, lease_duration: self.leader_elect_lease_duration })
    }
}

fn lease_duration(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_secs(1)..=Duration::from_secs(86_400);
    Some(duration(text)?).filter(|duration| allowed.contains(duration)).ok_or_else(|| "expected 1s to 24h".into())
}
