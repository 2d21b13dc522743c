//! The library's cluster, as a Rust test uses it.

use std::time::{Duration, SystemTime};

use futures_util::future::try_join_all;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::Api;
use towtank::{Cluster, Error};

const SHOP: &str = "../../examples/shop";

async fn load_text(cluster: &Cluster, text: &str) -> Result<String, Error> {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile()?;
    std::fs::write(&file, text)?;
    cluster.load(file.path()).await
}

async fn running_pods(cluster: &Cluster) -> Result<usize, Error> {
    let running = kube::api::ListParams::default().fields("status.phase=Running");
    Ok(Api::<Pod>::all(cluster.client()).list(&running).await?.items.len())
}

#[tokio::test]
async fn loaded_workloads_have_settled_and_are_explained() -> Result<(), Error> {
    let cluster = Cluster::start().await?;
    cluster.load(format!("{SHOP}/analytics.yaml")).await?;
    assert!(cluster.why("default", "pod", "analytics").await?.contains("pending"));
    assert_eq!(running_pods(&cluster).await?, 0);
    cluster.load(format!("{SHOP}/shop.yaml")).await?;
    assert!(running_pods(&cluster).await? > 0);
    Ok(())
}

#[tokio::test]
async fn each_deadline_on_the_way_is_kept() -> Result<(), Error> {
    let cluster =
        Cluster::builder().starting_at(SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_571_260)).start().await?;
    let cron_job = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: hourly}, spec: {schedule: '@hourly', \
        successfulJobsHistoryLimit: 99, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, \
        containers: [{name: main, image: main}]}}}}}}";
    load_text(&cluster, cron_job).await?;
    let before = cluster.now();
    cluster.advance(Duration::from_secs(24 * 3600)).await;
    assert_eq!(cluster.now().duration_since(before)?.as_secs() / 3600, 24);
    assert_eq!(Api::<Job>::all(cluster.client()).list(&Default::default()).await?.items.len(), 24);
    Ok(())
}

#[tokio::test]
async fn a_dropped_cluster_answers_no_more() -> Result<(), Error> {
    let cluster = Cluster::builder().nodes(1).components(&["none"]).start().await?;
    let nodes = Api::<Node>::all(cluster.client());
    assert_eq!(nodes.list(&Default::default()).await?.items.len(), 1);
    drop(cluster);
    // A request on its way is still answered.
    while nodes.list(&Default::default()).await.is_ok() {}
    Ok(())
}

#[tokio::test]
async fn mistakes_are_named() -> Result<(), Error> {
    let refusal = Cluster::builder().controllers(&["jobs-controller"]).start().await.err().ok_or("it started")?;
    assert!(refusal.to_string().ends_with(r#"did you mean "job-controller"?"#), "{refusal}");
    let refusal = load_text(&Cluster::start().await?, "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspek: {}").await;
    assert!(refusal.unwrap_err().to_string().contains(".yaml:4"));
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hundred_clusters_fit_in_500_mebibytes() -> Result<(), Error> {
    let start = async |_| {
        let cluster = Cluster::start().await?;
        cluster.load(format!("{SHOP}/shop.yaml")).await?;
        assert!(running_pods(&cluster).await? > 0);
        Ok::<_, Error>(cluster)
    };
    let clusters = try_join_all((0..100).map(start)).await?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()).ok_or("no peak")?;
    let mebibytes = peak.parse::<u64>()? / 1024;
    println!("{} clusters: {mebibytes} MiB at the peak", clusters.len());
    assert!(mebibytes < 500);
    Ok(())
}
