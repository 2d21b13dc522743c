//! Brings objects of API versions that Kubernetes has removed into the versions that took their place.

mod extensions;
mod networking;
mod workloads;

use std::sync::Arc;

use towtank_api::catalog::{Catalog, Served};
use towtank_model::Value;
use towtank_model::names::split_api_version;

/// Fields that older versions of Kubernetes had. Unlike a misspelt field, one of these is dropped from a manifest.
pub const REMOVED_FIELDS: [&str; 6] = [
    "metadata.clusterName",
    "metadata.initializers",
    "spec.topologyKeys",
    "spec.ipFamily",
    "spec.rollbackTo",
    "spec.templateGeneration",
];

/// Whether Kubernetes dropped the kind without a successor.
pub fn was_removed(api_version: &str, kind: &str) -> bool {
    is_prerelease(api_version) && matches!(kind, "PodSecurityPolicy" | "PodPreset" | "AuditSink")
}

fn is_prerelease(api_version: &str) -> bool {
    let (_, version) = split_api_version(api_version);
    version.contains("beta") || version.contains("alpha")
}

/// The built-in resource that took over from a version that is no longer served.
pub fn successor<'a>(catalog: &'a Catalog, api_version: &str, kind: &str) -> Option<&'a Arc<Served>> {
    let (group, _) = split_api_version(api_version);
    let mut all = catalog.group_versions.iter().flat_map(|version| &version.resources);
    let succeeds = |served: &&Arc<Served>| {
        let inherits = |heirs: [&str; 2]| group == "extensions" && heirs.contains(&served.resource.group());
        served.kind == kind
            && served.custom.is_none()
            && (served.resource.group() == group || inherits(["apps", "networking.k8s.io"]))
    };
    all.find(succeeds).filter(|_| is_prerelease(api_version))
}

/// Rewrites `tree` so that it means in the successor what it meant in its own version, old defaults included.
pub fn convert(tree: &mut Value, successor: &Served) {
    let old = tree["apiVersion"].to_str();
    match successor.kind.as_str() {
        "Deployment" | "DaemonSet" | "ReplicaSet" | "StatefulSet" => workloads::convert_controller(tree, &old),
        "PodDisruptionBudget" => workloads::convert_budget(tree),
        "HorizontalPodAutoscaler" if old == "autoscaling/v2beta1" => workloads::convert_metrics(tree),
        "Ingress" => networking::convert_ingress(tree),
        "EndpointSlice" => networking::convert_endpoint_slice(tree),
        "CustomResourceDefinition" => extensions::convert_definition(tree),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => extensions::convert_webhooks(tree),
        "PriorityLevelConfiguration" => tree.edit("spec", |spec| {
            spec.edit("limited", |limited| rename(limited, "assuredConcurrencyShares", "nominalConcurrencyShares"));
        }),
        "CertificateSigningRequest" => default(&mut tree["spec"], "signerName", "kubernetes.io/legacy-unknown"),
        _ => {}
    }
    tree.set("apiVersion", &successor.api_version);
    // They name fields of the old version.
    tree.edit("metadata", |metadata| metadata.set("managedFields", Value::Null));
}

/// Points owner references at the versions that their owners are converted to.
pub fn convert_owners(tree: &mut Value, catalog: &Catalog) {
    let convert_owner = |owner: &mut Value| {
        let (api_version, kind) = (owner["apiVersion"].text(), owner["kind"].text());
        if catalog.by_kind(api_version, kind).is_none()
            && let Some(served) = successor(catalog, api_version, kind)
        {
            owner.set("apiVersion", &served.api_version);
        }
    };
    tree.edit("metadata", |metadata| metadata.edit("ownerReferences", |owners| owners.edit_items(convert_owner)));
}

fn default(holder: &mut Value, field: &str, value: impl Into<Value>) {
    if holder[field].is_null() {
        holder.set(field, value);
    }
}

fn rename(holder: &mut Value, old: &str, new: &str) {
    if let Some(value) = holder.remove(old) {
        holder.set(new, value);
    }
}
