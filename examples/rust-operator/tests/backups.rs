use std::time::Duration;

use backup_operator::{Backup, BackupSpec};
use k8s_openapi::api::batch::v1::{CronJob, Job};
use kube::Api;
use kube::runtime::wait::await_condition;
use towtank::{Cluster, Error};

const HOUR: Duration = Duration::from_secs(3600);

/// It is midnight, and the operator has made the CronJob for a backup at two.
async fn cluster_with_backup() -> Result<Cluster, Error> {
    let cluster = Cluster::builder().starting_at("2026-01-05T00:00:00Z".parse::<jiff::Timestamp>()?).start().await?;
    cluster.load("crd.yaml").await?;
    tokio::spawn(backup_operator::run(cluster.client()));

    let backup = Backup::new("nightly", BackupSpec { hour: 2 });
    Api::default_namespaced(cluster.client()).create(&Default::default(), &backup).await?;
    await_cron_job(&cluster, |cron_job| cron_job.is_some()).await?;
    Ok(cluster)
}

/// The cluster cannot know when the operator has finished, so a test waits for the outcome.
async fn await_cron_job(cluster: &Cluster, condition: fn(Option<&CronJob>) -> bool) -> Result<Option<CronJob>, Error> {
    let outcome = await_condition(Api::default_namespaced(cluster.client()), "nightly", condition);
    Ok(tokio::time::timeout(Duration::from_secs(30), outcome).await??)
}

#[tokio::test]
async fn a_backup_runs_at_its_hour_and_its_job_expires() -> Result<(), Error> {
    let cluster = cluster_with_backup().await?;
    let jobs = Api::<Job>::default_namespaced(cluster.client());

    cluster.advance(HOUR * 5 / 2).await;
    let job = jobs.list(&Default::default()).await?.items.remove(0);
    assert_eq!(job.status.and_then(|status| status.succeeded), Some(1));

    cluster.advance(HOUR).await;
    assert_eq!(jobs.list(&Default::default()).await?.items, []);
    Ok(())
}

#[tokio::test]
async fn a_deleted_backup_takes_its_cron_job_along() -> Result<(), Error> {
    let cluster = cluster_with_backup().await?;
    Api::<Backup>::default_namespaced(cluster.client()).delete("nightly", &Default::default()).await?;
    assert_eq!(await_cron_job(&cluster, |cron_job| cron_job.is_none()).await?, None);
    Ok(())
}

#[tokio::test]
async fn the_schema_refuses_an_hour_that_no_day_has() -> Result<(), Error> {
    let cluster = cluster_with_backup().await?;
    let backup = Backup::new("late", BackupSpec { hour: 24 });
    let refusal = Api::default_namespaced(cluster.client()).create(&Default::default(), &backup).await.unwrap_err();
    assert!(refusal.to_string().contains("spec.hour in body should be less than or equal to 23"), "{refusal}");
    Ok(())
}
