//! The rows of the catalog that come from the table of facts.

use std::sync::Arc;

use towtank_model::names::split_api_version;
use towtank_model::schema::{GroupVersionFacts, ResourceFacts, facts};
use towtank_model::{Resource, Str};

use super::{GroupVersion, Served, Subresource};
use crate::kinds::{self, KindRules};
use crate::versions::Storage;

pub(super) fn group_version(version: &'static GroupVersionFacts) -> GroupVersion {
    let texts = |words: &[&str]| words.iter().map(|word| Str::from(*word)).collect();
    let served = |row: &ResourceFacts| {
        let resource = Resource::new(row.name, split_api_version(version.api_version).0);
        let subresource = |other: &'static ResourceFacts| {
            Some(subresource_of(other.name.strip_prefix(row.name)?.strip_prefix('/')?, other))
        };
        let rules = kinds::rules(&resource);
        Arc::new(Served {
            rules: KindRules::BuiltIn(rules),
            storage: rules.storage_version().and_then(|api_version| storage(api_version, row.name)),
            resource,
            api_version: row.api_version.into(),
            kind: row.kind.into(),
            list_kind: format!("{}List", row.kind).into(),
            ty: row.ty.clone(),
            list_type: row.list_type.clone(),
            is_namespaced: row.is_namespaced,
            singular: row.singular.into(),
            verbs: row.verbs.clone(),
            short_names: texts(&row.short_names),
            categories: texts(&row.categories),
            storage_version_hash: row.storage_version_hash.into(),
            subresources: version.resources.iter().filter_map(subresource).collect(),
            custom: None,
        })
    };
    let resources = version.resources.iter().filter(|row| !row.name.contains('/')).map(served).collect();
    GroupVersion { api_version: version.api_version.into(), resources }
}

fn storage(api_version: &'static str, plural: &str) -> Option<Storage> {
    let version = facts().group_versions.iter().find(|version| version.api_version == api_version)?;
    let ty = version.resources.iter().find(|row| row.name == plural)?.ty.clone();
    Some(Storage {
        resource: Resource::new(plural, split_api_version(api_version).0),
        api_version: api_version.into(),
        ty,
    })
}

fn subresource_of(name: &'static str, row: &ResourceFacts) -> Subresource {
    Subresource {
        name,
        api_version: row.api_version.into(),
        kind: row.kind.into(),
        ty: row.ty.clone(),
        verbs: row.verbs.clone(),
    }
}
