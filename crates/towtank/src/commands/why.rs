//! `towtank why`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail};
use kube::config::{KubeConfigOptions, Kubeconfig};
use towtank_model::names;
use towtank_scheduler::PodExplanation;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to explain: pod/NAME
    subject: String,
    /// The kubeconfig of a cluster that `towtank up` serves [default: as for kubectl]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
    /// The subject's namespace [default: the kubeconfig's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The form of the answer
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Text,
    Json,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let explanation = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(ask(&arguments))?;
    let text = match arguments.output {
        Output::Text => explanation.to_string(),
        Output::Json => serde_json::to_string_pretty(&explanation)?,
    };
    writeln!(std::io::stdout(), "{}", text.trim_end())?;
    Ok(ExitCode::SUCCESS)
}

fn pod_name(subject: &str) -> anyhow::Result<&str> {
    match subject.split_once('/') {
        Some((kind, name)) if ["pod", "pods", "po"].contains(&kind.to_lowercase().as_str()) => Ok(name),
        _ => bail!("cannot explain {subject:?}: name a Pod, as in pod/web-0"),
    }
}

async fn ask(arguments: &Arguments) -> anyhow::Result<PodExplanation> {
    let name = pod_name(&arguments.subject)?;
    let kubeconfig = arguments.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    // A proxy from the environment could not reach a cluster on loopback.
    config.proxy_url = None;
    let (server, namespace) =
        (config.cluster_url.clone(), arguments.namespace.clone().unwrap_or(config.default_namespace.clone()));
    for part in [&namespace, name] {
        if !names::dns_subdomain(part).is_empty() {
            bail!("{part:?} cannot be the name of a Pod or a Namespace");
        }
    }
    let request = http::Request::get(towtank_server::why_pod_path(&namespace, name)).body(Vec::new())?;
    match kube::Client::try_from(config)?.request(request).await {
        Ok(explanation) => Ok(explanation),
        Err(kube::Error::Api(status)) if status.code == 404 && !status.message.contains(name) => {
            Err(anyhow!("{server} is not a towtank cluster"))
        }
        Err(kube::Error::Api(status)) => Err(anyhow!(status.message)),
        Err(error) => Err(anyhow!("{error}")).with_context(|| format!("cannot ask {server}")),
    }
}
