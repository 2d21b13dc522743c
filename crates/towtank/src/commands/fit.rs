//! `towtank fit`

use std::path::PathBuf;
use std::process::ExitCode;

use towtank_server::fit_path;

use super::client::{self, check_names};
use super::why::{Output, kind_and_name};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Pod or a workload in the cluster, such as deployment/NAME
    #[arg(required_unless_present = "filename", conflicts_with = "filename")]
    subject: Option<String>,
    /// A file with one Pod or workload, which is not created; - is standard input
    #[arg(short, long, value_name = "FILE")]
    filename: Option<PathBuf>,
    #[command(flatten)]
    cluster: client::Connection,
    /// The subject's namespace [default: the kubeconfig's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The form of the answer
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { subject, filename, cluster, namespace, output } = arguments;
    let named = subject.as_deref().map(kind_and_name).transpose()?;
    let object = filename.map(|path| towtank_scenario::read(&[path])?.only_workload()).transpose()?;
    let answer = cluster.with_cluster(async |cluster| {
        let namespace = namespace.as_deref().unwrap_or(cluster.client.default_namespace());
        check_names(&[namespace])?;
        let request = match &named {
            Some((kind, name)) => {
                check_names(&[kind, name])?;
                http::Request::get(format!("{}/{kind}/{name}", fit_path(namespace)))
            }
            None => http::Request::post(fit_path(namespace)),
        };
        let body = object.map(|object| object.to_string().into_bytes()).unwrap_or_default();
        let request = request.header("accept", output.media_type()).body(body)?;
        cluster.client.request_text(request).await.map_err(|error| cluster.explain(error))
    })?;
    output.print(answer)
}
