//! `towtank fail` and `towtank restore`

use std::process::ExitCode;

use anyhow::{Context, anyhow, bail, ensure};
use k8s_openapi::api::core::v1::Node;
use kube::api::{ListParams, Patch, PatchParams};
use towtank_controllers::Outage;
use towtank_model::codec::json;
use towtank_model::{Value, names, views};

use super::client::{self, Cluster};
use crate::output;

const NEEDS_NODES: &str = "this needs a towtank cluster that runs the component \"nodes\"";

#[derive(clap::Args)]
pub struct Arguments {
    /// node/NAME, or zone/NAME for every Node of a zone
    subject: String,
    #[command(flatten)]
    cluster: client::Connection,
}

pub fn run(arguments: Arguments, fails: bool) -> anyhow::Result<ExitCode> {
    let Arguments { subject, cluster } = arguments;
    let outage: Outage = subject.parse().map_err(|expected| anyhow!("expected {expected}, not {subject:?}"))?;
    let patch = Patch::Merge(Outage::patch(fails).to_string().parse::<serde_json::Value>()?);
    cluster.with_cluster(async |cluster| {
        let covered = covered_nodes(&outage, &cluster).await?;
        // Anywhere else, the annotation would be stored and nothing would follow.
        let answer = cluster.why(["default", "node", &covered[0]], "application/json").await.context(NEEDS_NODES)?;
        ensure!(!json::decode(answer.as_bytes())?.value["health"].is_null(), NEEDS_NODES);
        let (nodes, parameters) = (kube::Api::<Node>::all(cluster.client.clone()), PatchParams::default());
        for name in covered {
            nodes.patch_metadata(&name, &parameters, &patch).await.map_err(|error| cluster.explain(error))?;
            output::print(|out| writeln!(out, "node/{name} {}", if fails { "failed" } else { "restored" }))?;
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// At least one.
async fn covered_nodes(outage: &Outage, cluster: &Cluster) -> anyhow::Result<Vec<String>> {
    let request = kube::core::Request::new("/api/v1/nodes").list_metadata(&ListParams::default())?;
    let list = cluster.client.request_text(request).await.map_err(|error| cluster.explain(error))?;
    let list: Value = json::decode(list.as_bytes())?.value;
    let nodes = list["items"].items().iter().map(views::Node);
    let covered: Vec<String> =
        nodes.clone().filter(|node| outage.covers(*node)).map(|node| node.meta().name().into()).collect();
    if covered.is_empty() {
        let nearest = names::nearest(outage.parts().1, nodes.filter_map(|node| outage.name_for(node)));
        let hint = nearest.map(|(name, _)| format!("; did you mean {name:?}?")).unwrap_or_default();
        bail!("there is no {outage}{hint}");
    }
    Ok(covered)
}
