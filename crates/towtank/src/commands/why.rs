//! `towtank why`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail};
use kube::config::{KubeConfigOptions, Kubeconfig};
use towtank_model::names;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to explain, such as pod/NAME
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
    let answer = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(ask(&arguments))?;
    let text = match arguments.output {
        Output::Text => answer,
        Output::Json => serde_json::to_string_pretty(&answer.parse::<serde_json::Value>()?)?,
    };
    writeln!(std::io::stdout(), "{}", text.trim_end())?;
    Ok(ExitCode::SUCCESS)
}

async fn ask(arguments: &Arguments) -> anyhow::Result<String> {
    let Some((kind, name)) = arguments.subject.split_once('/') else {
        bail!("cannot explain {:?}: give a kind and a name, as in pod/web-0", arguments.subject);
    };
    let kind = kind.to_lowercase();
    let kubeconfig = arguments.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    // A proxy from the environment could not reach a cluster on loopback.
    config.proxy_url = None;
    let (server, namespace) =
        (config.cluster_url.clone(), arguments.namespace.clone().unwrap_or(config.default_namespace.clone()));
    for part in [&namespace, &kind, name] {
        if !names::dns_subdomain(part).is_empty() {
            bail!("{part:?} is not a valid name");
        }
    }
    let accepted = if let Output::Text = arguments.output { "text/plain" } else { "application/json" };
    let request = http::Request::get(towtank_server::why_path(&namespace, &kind, name)).header("accept", accepted);
    match kube::Client::try_from(config)?.request_text(request.body(Vec::new())?).await {
        Ok(answer) => Ok(answer),
        Err(kube::Error::Api(status)) if status.code == 404 && status.reason != "NotFound" => {
            Err(anyhow!("{server} is not a towtank cluster"))
        }
        Err(kube::Error::Api(status)) => Err(anyhow!(status.message)),
        Err(error) => Err(anyhow!("{error}")).with_context(|| format!("cannot ask {server}")),
    }
}
