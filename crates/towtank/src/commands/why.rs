//! `towtank why`

use std::io::Write;
use std::process::ExitCode;

use anyhow::bail;

use super::client;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to explain, such as pod/NAME
    subject: String,
    #[command(flatten)]
    cluster: client::Connection,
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
    let answer = ask(&arguments)?;
    let text = match arguments.output {
        Output::Text => answer,
        Output::Json => serde_json::to_string_pretty(&answer.parse::<serde_json::Value>()?)?,
    };
    writeln!(std::io::stdout(), "{}", text.trim_end())?;
    Ok(ExitCode::SUCCESS)
}

fn ask(arguments: &Arguments) -> anyhow::Result<String> {
    let Some((kind, name)) = arguments.subject.split_once('/') else {
        bail!("cannot explain {:?}: give a kind and a name, as in pod/web-0", arguments.subject);
    };
    let accepted = if let Output::Text = arguments.output { "text/plain" } else { "application/json" };
    arguments.cluster.with_cluster(async |cluster| {
        let namespace = arguments.namespace.as_deref().unwrap_or(cluster.client.default_namespace());
        cluster.why([namespace, &kind.to_lowercase(), name], accepted).await
    })
}
