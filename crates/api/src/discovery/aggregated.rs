//! The aggregated form of discovery: every resource of many groups on one page.

use towtank_model::names::split_api_version;
use towtank_model::{Value, value};

use super::groups::Group;
use super::legacy::with_aliases;
use crate::catalog::{GroupVersion, Served, Subresource};

pub fn list(groups: &[Group]) -> Value {
    let items: Value = groups.iter().map(group).collect();
    value!({"apiVersion": "apidiscovery.k8s.io/v2", "kind": "APIGroupDiscoveryList", "metadata": {}, "items": items})
}

fn group(group: &Group) -> Value {
    let metadata = if group.name.is_empty() { value!({}) } else { value!({"name": group.name}) };
    let versions: Value = group.versions.iter().copied().map(version).collect();
    value!({"metadata": metadata, "versions": versions})
}

fn version(version: &GroupVersion) -> Value {
    let resources: Value = version.resources.iter().map(|served| resource(served)).collect();
    value!({"version": split_api_version(&version.api_version).1, "freshness": "Current", "resources": resources})
}

fn resource(served: &Served) -> Value {
    let mut entry = value!({
        "resource": served.resource.plural(),
        "singularResource": &served.singular,
        "responseKind": response_kind(served, &served.api_version, &served.kind),
        "scope": if served.is_namespaced { "Namespaced" } else { "Cluster" },
        "verbs": served.verbs.clone(),
    });
    let subresource = |part: &Subresource| {
        let kind = response_kind(served, &part.api_version, &part.kind);
        value!({"subresource": part.name, "responseKind": kind, "verbs": part.verbs.clone()})
    };
    if !served.subresources.is_empty() {
        entry.set("subresources", served.subresources.iter().map(subresource).collect::<Value>());
    }
    with_aliases(entry, served)
}

/// A built-in resource leaves out the group and version that it is listed under.
fn response_kind(served: &Served, api_version: &str, kind: &str) -> Value {
    let is_implied = served.custom.is_none() && served.api_version == api_version;
    let (group, version) = if is_implied { ("", "") } else { split_api_version(api_version) };
    value!({"group": group, "version": version, "kind": kind})
}
