//! The older form of discovery: one page for each group and for each version.

use std::sync::Arc;

use towtank_model::names::split_api_version;
use towtank_model::{Value, value};

use super::groups::Group;
use crate::catalog::{GroupVersion, Served, Subresource};

pub fn core_versions(address: &str) -> Value {
    let addresses = value!([{"clientCIDR": "0.0.0.0/0", "serverAddress": address}]);
    value!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": addresses})
}

pub fn group_list(groups: &[Group]) -> Value {
    let groups: Value = groups.iter().map(group_entry).collect();
    value!({"apiVersion": "v1", "kind": "APIGroupList", "groups": groups})
}

pub fn group(group: &Group) -> Value {
    let mut page = group_entry(group);
    page.set("apiVersion", "v1");
    page.set("kind", "APIGroup");
    page
}

fn group_entry(group: &Group) -> Value {
    let version = |version: &&GroupVersion| {
        let name = split_api_version(&version.api_version).1;
        value!({"groupVersion": &version.api_version, "version": name})
    };
    let versions: Value = group.versions.iter().map(version).collect();
    value!({"name": group.name, "preferredVersion": &versions[0], "versions": versions})
}

pub fn resource_list(api_version: &str, resources: &[Arc<Served>]) -> Value {
    let mut entries = Vec::new();
    for served in resources {
        entries.push(resource(served));
        entries.extend(served.subresources.iter().map(|part| subresource(served, part)));
    }
    let mut page = value!({"kind": "APIResourceList", "groupVersion": api_version, "resources": entries});
    page.set("apiVersion", (api_version != "v1").then_some("v1"));
    page
}

fn resource(served: &Served) -> Value {
    let mut entry = value!({
        "name": served.resource.plural(),
        "singularName": &served.singular,
        "namespaced": served.is_namespaced,
        "kind": &served.kind,
        "verbs": served.verbs.clone(),
    });
    entry.set("storageVersionHash", Some(&served.storage_version_hash).filter(|hash| !hash.is_empty()));
    with_aliases(entry, served)
}

/// Adds the other names that a resource answers to, which both forms of discovery give alike.
pub fn with_aliases(mut entry: Value, served: &Served) -> Value {
    for (key, names) in [("shortNames", &served.short_names), ("categories", &served.categories)] {
        entry.set(key, (!names.is_empty()).then(|| names.clone()));
    }
    entry
}

fn subresource(served: &Served, part: &Subresource) -> Value {
    let mut entry = value!({
        "name": format!("{}/{}", served.resource.plural(), part.name),
        "singularName": "",
        "namespaced": served.is_namespaced,
        "kind": &part.kind,
        "verbs": part.verbs.clone(),
    });
    if part.api_version != served.api_version {
        let (group, version) = split_api_version(&part.api_version);
        entry.set("group", group);
        entry.set("version", version);
    }
    entry
}
