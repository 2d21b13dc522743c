//! `up --from-kubeconfig`: reads a live cluster once. Its only request is a list.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};
use kube::config::Kubeconfig;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use towtank_model::codec::json;
use towtank_scenario::Import;

use super::client::Cluster;

/// What placement and the workload controllers depend on. Secrets and ConfigMaps stay where they are, and so do
/// webhooks' configurations, which would make the copy call the cluster's services.
const COPIED: [(&str, &str); 7] = [
    (
        "api/v1",
        "nodes pods namespaces services serviceaccounts replicationcontrollers persistentvolumes \
         persistentvolumeclaims limitranges resourcequotas",
    ),
    ("apis/apps/v1", "deployments replicasets statefulsets daemonsets controllerrevisions"),
    ("apis/batch/v1", "jobs cronjobs"),
    ("apis/policy/v1", "poddisruptionbudgets"),
    ("apis/scheduling.k8s.io/v1", "priorityclasses"),
    ("apis/node.k8s.io/v1", "runtimeclasses"),
    ("apis/storage.k8s.io/v1", "storageclasses csinodes csidrivers csistoragecapacities volumeattachments"),
];

const PAGE_SIZE: usize = 500;
const PAGE_TIMEOUT: Duration = Duration::from_secs(90);

/// Adds the cluster's objects to `import`. Returns a notice for each kind that may not be listed or is not served.
pub async fn read(kubeconfig: &Path, import: &mut Import) -> anyhow::Result<Vec<String>> {
    let cluster = Cluster::connect(Kubeconfig::read_from(kubeconfig)?).await?;
    let mut notices = Vec::new();
    for (group, resources) in COPIED {
        for resource in resources.split(' ') {
            let Err(error) = read_list(&cluster, &format!("/{group}/{resource}"), import).await else { continue };
            match error.downcast_ref() {
                Some(kube::Error::Api(status))
                    if matches!(status.code, 403 | 404) && !matches!(resource, "nodes" | "pods") =>
                {
                    notices.push(format!("{resource} were not copied: {}", status.message));
                }
                _ => bail!("cannot copy the {resource} of {}: {error}", cluster.server),
            }
        }
    }
    Ok(notices)
}

async fn read_list(cluster: &Cluster, path: &str, import: &mut Import) -> anyhow::Result<()> {
    let mut token = String::new();
    loop {
        let query = format!("{path}?limit={PAGE_SIZE}&continue={}", utf8_percent_encode(&token, NON_ALPHANUMERIC));
        let answer = cluster.client.request_text(http::Request::get(query).body(Vec::new())?);
        let page = tokio::time::timeout(PAGE_TIMEOUT, answer).await.context("no answer in time")??;
        token = json::decode(page.as_bytes())?.value["metadata"]["continue"].text().into();
        import.read_bytes(path, page.as_bytes())?;
        if token.is_empty() {
            return Ok(());
        }
    }
}
