//! Which resources are served, and in which versions: the table of facts, plus the CRDs.

mod built_in;
mod custom;

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use towtank_model::schema::{Type, facts};
use towtank_model::views::Condition;
use towtank_model::{Object, Resource, Revision, Str, Value};
use towtank_store::Snapshot;

use crate::RuntimeConfig;
use crate::kinds::{CustomKind, KindRules};
use crate::openapi::Published;
use crate::versions::Storage;
use crate::webhook::Webhook;

/// Immutable: a change to a CRD makes a new one.
pub struct Catalog {
    /// Built-in versions in discovery's order, then custom ones in the order of their CRDs' names.
    pub group_versions: Vec<GroupVersion>,
    /// The revision of the last change to a CRD.
    pub revision: Revision,
    preferred: FxHashMap<Resource, Arc<Served>>,
    pub(crate) published: Published,
}

#[derive(Clone)]
pub struct GroupVersion {
    pub api_version: Str,
    pub resources: Vec<Arc<Served>>,
}

/// One resource in one version.
pub struct Served {
    pub resource: Resource,
    pub api_version: Str,
    pub kind: Str,
    pub list_kind: Str,
    pub ty: Type,
    /// `None` for a custom kind, and for a kind that cannot be listed.
    pub list_type: Option<Type>,
    pub is_namespaced: bool,
    pub singular: Str,
    pub verbs: Vec<&'static str>,
    pub short_names: Vec<Str>,
    pub categories: Vec<Str>,
    pub storage_version_hash: Str,
    pub subresources: Vec<Subresource>,
    /// `None` for a built-in kind.
    pub custom: Option<Custom>,
    pub(crate) rules: KindRules,
    pub(crate) storage: Option<Storage>,
}

pub struct Subresource {
    pub name: &'static str,
    pub api_version: Str,
    pub kind: Str,
    pub ty: Type,
    pub verbs: Vec<&'static str>,
}

/// Where a custom kind comes from.
pub struct Custom {
    pub definition: Object,
    /// This version's entry in the definition's `spec.versions`.
    pub version: Value,
    pub(crate) conversion: Option<Arc<Webhook>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Alpha,
    Beta,
    Stable,
}

/// `None`, which is the least, for a name that is not like `v1`, `v2beta1` or `v1alpha3`.
pub(crate) fn maturity(version: &str) -> Option<(Stage, u64, u64)> {
    let numbers = version.strip_prefix('v')?;
    let (stage, (major, minor)) = match (numbers.split_once("alpha"), numbers.split_once("beta")) {
        (Some(parts), _) => (Stage::Alpha, parts),
        (_, Some(parts)) => (Stage::Beta, parts),
        _ => (Stage::Stable, (numbers, "0")),
    };
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}

impl Served {
    pub fn subresource(&self, name: &str) -> Option<&Subresource> {
        self.subresources.iter().find(|subresource| subresource.name == name)
    }

    pub fn has_status(&self) -> bool {
        self.subresource("status").is_some()
    }

    /// Whether objects of it are kept, unlike reviews and Bindings, which are only ever posted.
    pub fn is_stored(&self) -> bool {
        self.verbs.contains(&"watch")
    }
}

impl Catalog {
    /// The built-in resources alone.
    pub fn built_in() -> Catalog {
        static BUILT_IN: LazyLock<Vec<GroupVersion>> =
            LazyLock::new(|| facts().group_versions.iter().map(built_in::group_version).collect());
        Catalog::new(BUILT_IN.clone(), 0)
    }

    /// A definition that has not changed keeps its compiled schemas.
    pub(crate) fn with_definitions(&self, definitions: &Snapshot, revision: Revision) -> Catalog {
        let mut group_versions = Catalog::built_in().group_versions;
        let is_established = |definition: &&Object| Condition::holds(definition.tree(), "Established");
        for definition in definitions.list("").filter(is_established) {
            for served in self.versions_of(definition) {
                match group_versions.iter_mut().find(|known| known.api_version == served.api_version) {
                    Some(known) => known.resources.push(served),
                    None => group_versions
                        .push(GroupVersion { api_version: served.api_version.clone(), resources: vec![served] }),
                }
            }
        }
        Catalog::new(group_versions, revision)
    }

    /// Hides from clients the built-in resources that are switched off. The cluster's own writers still find them.
    pub(crate) fn narrowed(mut self, runtime: &RuntimeConfig) -> Catalog {
        if !runtime.is_default() {
            self.group_versions.retain_mut(|GroupVersion { api_version, resources }| {
                resources
                    .retain(|served| served.custom.is_some() || runtime.serves(api_version, served.resource.plural()));
                !resources.is_empty()
            });
        }
        self
    }

    fn versions_of(&self, definition: &Object) -> Vec<Arc<Served>> {
        let spec = &definition.tree()["spec"];
        let is_served = |version: &Value| version["served"] == Value::Bool(true);
        let known = |version: &Value| {
            let peers = self.resources(&format!("{}/{}", spec["group"].text(), version["name"].text()));
            let is_same = |custom: &Custom| custom.definition.tree().is_same(definition.tree());
            peers.iter().find(|served| served.custom.as_ref().is_some_and(is_same)).cloned()
        };
        let known: Option<_> =
            spec["versions"].items().iter().filter(|version| is_served(version)).map(known).collect();
        known.unwrap_or_else(|| {
            let versions = CustomKind::versions_of(spec).filter(|(version, _)| is_served(version));
            versions.map(|(version, kind)| custom::served(definition, version, kind)).collect()
        })
    }

    fn new(group_versions: Vec<GroupVersion>, revision: Revision) -> Catalog {
        let all = group_versions.iter().flat_map(|version| &version.resources);
        let preferred = all.rev().map(|served| (served.resource.clone(), served.clone())).collect();
        Catalog { group_versions, revision, preferred, published: Published::default() }
    }

    /// The resources of one group and version.
    pub fn resources(&self, api_version: &str) -> &[Arc<Served>] {
        let found = self.group_versions.iter().find(|version| version.api_version == api_version);
        found.map_or(&[], |version| &version.resources)
    }

    pub fn by_kind(&self, api_version: &str, kind: &str) -> Option<&Arc<Served>> {
        self.resources(api_version).iter().find(|served| served.kind == kind)
    }

    /// A resource in the first version that serves it.
    pub fn preferred(&self, resource: &Resource) -> Option<&Arc<Served>> {
        self.preferred.get(resource)
    }

    /// Reads a name as kubectl does: a kind, a plural or a short name, in any case, perhaps followed by `.group`.
    pub fn by_name(&self, name: &str) -> Option<&Arc<Served>> {
        let name = name.to_lowercase();
        let (name, group) = name.split_once('.').map_or((name.as_str(), None), |(name, group)| (name, Some(group)));
        self.group_versions.iter().flat_map(|version| &version.resources).find(|served| {
            let is_named = served.resource.plural() == name
                || served.singular == name
                || served.kind.eq_ignore_ascii_case(name)
                || served.short_names.iter().any(|short| short == name);
            is_named && group.is_none_or(|group| served.resource.group() == group)
        })
    }
}
