//! Keeps a CronJob for each Backup.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::batch::v1::CronJob;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::{Api, Client, CustomResource, Resource, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Debug, CustomResource, Deserialize, Serialize)]
#[kube(group = "example.com", version = "v1", kind = "Backup", namespaced, schema = "disabled")]
pub struct BackupSpec {
    /// Each day, in UTC.
    pub hour: u8,
}

pub async fn run(client: Client) {
    let retry = |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(1));
    Controller::new(Api::<Backup>::all(client.clone()), Default::default())
        .owns(Api::<CronJob>::all(client.clone()), Default::default())
        .run(reconcile, retry, Arc::new(client))
        .for_each(async |_| ())
        .await;
}

async fn reconcile(backup: Arc<Backup>, client: Arc<Client>) -> Result<Action, kube::Error> {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "backup", "image": "backup"}]});
    let cron_job = json!({
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "metadata": {"name": backup.name_any(), "ownerReferences": [backup.controller_owner_ref(&())]},
        "spec": {
            "schedule": format!("0 {} * * *", backup.spec.hour),
            "jobTemplate": {"spec": {"ttlSecondsAfterFinished": 3600, "template": {"spec": pod}}},
        },
    });
    let cron_jobs = Api::<CronJob>::namespaced(Client::clone(&client), &backup.namespace().unwrap_or_default());
    cron_jobs.patch(&backup.name_any(), &PatchParams::apply("backup-operator"), &Patch::Apply(cron_job)).await?;
    Ok(Action::await_change())
}
