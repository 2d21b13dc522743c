//! `towtank why`

use std::process::ExitCode;

use anyhow::bail;

use super::client;
use crate::output;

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
pub enum Output {
    Text,
    Json,
}

impl Output {
    pub fn media_type(self) -> &'static str {
        if let Output::Text = self { "text/plain" } else { "application/json" }
    }

    pub fn print(self, answer: String) -> anyhow::Result<ExitCode> {
        let text = match self {
            Output::Text => answer,
            Output::Json => serde_json::to_string_pretty(&answer.parse::<serde_json::Value>()?)?,
        };
        output::print(|out| writeln!(out, "{}", text.trim_end()))?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn kind_and_name(subject: &str) -> anyhow::Result<(String, &str)> {
    let Some((kind, name)) = subject.split_once('/') else {
        bail!("cannot explain {subject:?}: give a kind and a name, as in pod/web-0");
    };
    Ok((kind.to_lowercase(), name))
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (kind, name) = kind_and_name(&arguments.subject)?;
    let answer = arguments.cluster.with_cluster(async |cluster| {
        let namespace = arguments.namespace.as_deref().unwrap_or(cluster.client.default_namespace());
        cluster.why([namespace, &kind, name], arguments.output.media_type()).await
    })?;
    arguments.output.print(answer)
}
