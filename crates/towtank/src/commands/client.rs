//! What the commands that talk to a live cluster share.

use std::path::PathBuf;

use anyhow::{anyhow, bail};
use kube::config::{KubeConfigOptions, Kubeconfig};
use towtank_model::names;

#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig of a cluster that `towtank up` serves [default: as for kubectl]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
}

pub struct Cluster {
    pub client: kube::Client,
    pub server: http::Uri,
}

/// Names go into a path as they are.
pub fn check_names(parts: &[&str]) -> anyhow::Result<()> {
    if let Some(part) = parts.iter().find(|part| !names::dns_subdomain(part).is_empty()) {
        bail!("{part:?} is not a valid name");
    }
    Ok(())
}

impl Connection {
    /// Connects, and runs `work` to its end.
    pub fn with_cluster<T>(&self, work: impl AsyncFnOnce(Cluster) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let kubeconfig = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { work(Cluster::connect(kubeconfig).await?).await })
    }
}

impl Cluster {
    pub async fn connect(kubeconfig: Kubeconfig) -> anyhow::Result<Cluster> {
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        // A proxy from the environment could not reach a cluster on loopback.
        config.proxy_url = None;
        let server = config.cluster_url.clone();
        Ok(Cluster { client: config.try_into()?, server })
    }

    /// Asks what only a towtank cluster answers.
    pub async fn why(&self, [namespace, kind, name]: [&str; 3], accepted: &str) -> anyhow::Result<String> {
        check_names(&[namespace, kind, name])?;
        let request = http::Request::get(towtank_server::why_path(namespace, kind, name)).header("accept", accepted);
        self.client.request_text(request.body(Vec::new())?).await.map_err(|error| self.explain(error))
    }

    pub fn explain(&self, error: kube::Error) -> anyhow::Error {
        match error {
            kube::Error::Api(status) if status.code == 404 && status.reason != "NotFound" => {
                anyhow!("{} is not a towtank cluster", self.server)
            }
            kube::Error::Api(status) => anyhow!(status.message),
            error => anyhow!("{error}").context(format!("cannot ask {}", self.server)),
        }
    }
}
