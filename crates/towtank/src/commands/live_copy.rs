//! `up --from-kubeconfig`: lists a live cluster.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};
use kube::config::Kubeconfig;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use towtank_model::codec::json;
use towtank_model::{Resource, Value};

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

/// A live cluster, which is only read.
pub struct Source {
    pub cluster: Cluster,
    label_selector: String,
}

/// One resource's objects, as of a `resourceVersion`.
pub struct Listed {
    pub path: String,
    pub resource: Resource,
    pub version: String,
    pub objects: Vec<Value>,
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

impl Source {
    pub async fn connect(kubeconfig: &Path, label_selector: &str) -> anyhow::Result<Source> {
        let cluster = Cluster::connect(Kubeconfig::read_from(kubeconfig)?).await?;
        Ok(Source { cluster, label_selector: escaped(label_selector) })
    }

    /// Every request to the source is made here.
    pub fn get(&self, path: &str, query: &str) -> http::Result<http::Request<Vec<u8>>> {
        http::Request::get(format!("{path}?labelSelector={}&{query}", self.label_selector)).body(Vec::new())
    }

    /// Also returns a notice for each kind that may not be listed or is not served.
    pub async fn list_all(&self) -> anyhow::Result<(Vec<Listed>, Vec<String>)> {
        let (mut lists, mut notices) = (Vec::new(), Vec::new());
        for (prefix, plurals) in COPIED {
            let group = prefix.strip_prefix("apis/").and_then(|rest| rest.split('/').next()).unwrap_or_default();
            for plural in plurals.split(' ') {
                let listed = self.list(&format!("/{prefix}/{plural}"), &Resource::new(plural, group)).await;
                let Err(error) = listed.map(|listed| lists.push(listed)) else { continue };
                match error.downcast_ref() {
                    Some(kube::Error::Api(status))
                        if matches!(status.code, 403 | 404) && !matches!(plural, "nodes" | "pods") =>
                    {
                        notices.push(format!("{plural} were not copied: {}", status.message));
                    }
                    Some(kube::Error::Api(status)) => {
                        bail!("cannot copy the {plural} of {}: {}", self.cluster.server, status.message)
                    }
                    _ => bail!("cannot copy the {plural} of {}: {error}", self.cluster.server),
                }
            }
        }
        Ok((lists, notices))
    }

    pub async fn list(&self, path: &str, resource: &Resource) -> anyhow::Result<Listed> {
        let (mut token, mut objects) = (String::new(), Vec::new());
        loop {
            let answer =
                self.cluster.client.request_text(self.get(path, &format!("limit={PAGE_SIZE}&continue={token}"))?);
            let text = tokio::time::timeout(PAGE_TIMEOUT, answer).await.context("no answer in time")??;
            let page = json::decode(text.as_bytes())?.value;
            let kind = page["kind"].text().strip_suffix("List").context("the answer is not a list")?;
            for mut object in page["items"].items().iter().cloned() {
                object.set("apiVersion", &page["apiVersion"]);
                object.set("kind", kind);
                object.share();
                objects.push(object);
            }
            token = escaped(page["metadata"]["continue"].text());
            if token.is_empty() {
                let version = page["metadata"]["resourceVersion"].text().into();
                return Ok(Listed { path: path.into(), resource: resource.clone(), version, objects });
            }
        }
    }
}
