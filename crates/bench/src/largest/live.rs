//! The estate in `towtank up`, with every component on.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use http::{Method, StatusCode};
use towtank_model::Value;
use towtank_suites::{Access, Connection, JSON, Towtank};

use super::Estate;
use crate::encoding::Encoding;
use crate::report::Figure;
use crate::usage::Processes;
use crate::watch::Watch;

const DEPLOYMENTS: &str = "/apis/apps/v1/deployments";
const RUNNING_PODS: &str = "/api/v1/pods?fieldSelector=status.phase%3DRunning";

#[tokio::main(flavor = "current_thread")]
pub async fn measure(estate: Estate) -> Result<Vec<Figure>> {
    let towtank = Towtank::start(&["--nodes", &estate.nodes.to_string()])?;
    let processes = Processes::new(vec![towtank.process_id()]);
    let mut client = Connection::open(&Access::read(&towtank.kubeconfig())?).await?;
    let name = |quantity: &str| format!("{}: {quantity}", estate.name());

    let (cpu, wall_time) = processes.cpu_for(fill(&mut client, estate)).await?;
    let mut figures = vec![
        Figure::seconds(name("wall time until all run"), wall_time),
        Figure::seconds(name("server CPU until all run"), cpu),
    ];
    for encoding in [Encoding::Json, Encoding::Protobuf] {
        let list = client.send(Method::GET, RUNNING_PODS, encoding.media_type(), Bytes::new());
        let (cpu, reply) = processes.cpu_for(list).await?;
        let list = reply.expect(StatusCode::OK)?;
        let count = encoding.count_pods(&list)?;
        ensure!(count == estate.pods() as usize, "{count} Pods are listed as running");
        figures.push(Figure::mebibytes(name(&format!("a full list in {}", encoding.name())), list.len() as u64));
        figures.push(Figure::seconds(name(&format!("server CPU for it in {}", encoding.name())), cpu));
    }
    figures.push(Figure::mebibytes(name("peak memory"), processes.peak_bytes()?));
    Ok(figures)
}

/// Returns the time until every Deployment is available in full.
async fn fill(client: &mut Connection, estate: Estate) -> Result<Duration> {
    let mut watch = Watch::open(client.clone(), DEPLOYMENTS.into()).await?;
    let mut post = async |path: &str, object: Value| {
        client.send(Method::POST, path, JSON, object.to_string().into()).await?.expect(StatusCode::CREATED)
    };
    for namespace in estate.namespaces() {
        post("/api/v1/namespaces", namespace).await?;
    }
    let (manifests, start) = (estate.manifests()?, Instant::now());
    for manifest in manifests {
        let path = format!("/apis/apps/v1/namespaces/{}/deployments", manifest["metadata"]["namespace"].text());
        post(&path, manifest).await?;
    }
    let mut available = std::collections::BTreeSet::new();
    while available.len() < estate.deployments as usize {
        let seen = watch.next().await?;
        if seen["status"]["availableReplicas"] == seen["spec"]["replicas"] {
            available.insert(seen["metadata"]["name"].to_str());
        }
    }
    Ok(start.elapsed())
}
