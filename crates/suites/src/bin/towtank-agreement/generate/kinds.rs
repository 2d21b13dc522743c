//! A kind that objects are generated for: its row in the table of facts, and its recipe from `kinds.yaml`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use towtank_model::Seed;
use towtank_model::schema::{ResourceFacts, Struct, facts};

use super::collection_path;
use super::routes::{FieldName, METADATA, Route, SCHEMA, routes, struct_in};
use super::tree::pick;
use super::values::data;

/// `kinds.yaml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Recipe {
    api_version: Option<String>,
    pub base: Value,
    pub status: Value,
    namespace: Option<String>,
    pub alone: bool,
    pub rarely: Vec<String>,
    pub dry_if: Option<String>,
    pub until: Option<String>,
    pub subresources: BTreeMap<String, String>,
    pub before: String,
    pub request: Option<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipes {
    pub setup: String,
    pub kinds: BTreeMap<String, Recipe>,
}

/// For each field of one part of a kind, the routes to it.
#[derive(Default)]
pub struct Fields(Vec<Vec<Route>>);

impl Fields {
    /// Successive turns go through all of the fields.
    pub fn in_turn(&self, turn: usize, seed: Seed) -> Option<&Route> {
        pick(self.0.get(turn.checked_rem(self.0.len())?)?, seed.with("route"))
    }

    pub fn any(&self, seed: Seed) -> Option<&Route> {
        pick(pick(&self.0, seed)?, seed.with("route"))
    }
}

pub struct Kind {
    pub row: String,
    pub recipe: Recipe,
    pub resource: &'static ResourceFacts,
    pub root: &'static Struct,
    pub collection: String,
    pub metadata: Fields,
    pub status: Fields,
    pub others: Fields,
    /// All but those inside metadata, which the kinds cover between them.
    pub own_fields: BTreeSet<FieldName>,
}

/// No create may have these fields.
pub fn is_set_later(route: &Route) -> bool {
    route.iter().any(|step| step.1.name == "ephemeralContainers")
}

impl Recipes {
    pub fn read() -> Self {
        data(include_str!("../../../../agreement/kinds.yaml"))
    }
}

impl Kind {
    pub fn new(row: String, recipe: Recipe, seed: Seed) -> Self {
        let all = || facts().group_versions.iter().flat_map(|version| &version.resources);
        let is_wanted = |resource: &&ResourceFacts| {
            Some(resource.kind) == row.split('.').next()
                && recipe.api_version.as_ref().is_none_or(|version| version == resource.api_version)
        };
        let resource = all().find(is_wanted).unwrap_or_else(|| panic!("no kind is named {row}"));
        let root = struct_in(&resource.ty).expect("a kind is a struct");
        let has_status = all().any(|other| other.name == format!("{}/status", resource.name));
        let namespace = resource.is_namespaced.then(|| recipe.namespace.as_deref().unwrap_or("default"));
        let collection = collection_path(resource.api_version, namespace, resource.name);

        let mut routes: Vec<_> = routes(root).into_iter().collect();
        routes.sort_by_key(|((owner, field), _)| seed.with(owner).with(field).0);
        for (_, routes) in routes.iter_mut().filter(|(_, routes)| !routes.iter().all(is_set_later)) {
            routes.retain(|route| !is_set_later(route));
        }
        let passes = |route: &Route, name| route.iter().any(|step| step.0.name == name);
        let part = |keep: &dyn Fn(&Route) -> bool| {
            let kept = routes.iter().map(|(_, routes)| routes.iter().filter(|route| keep(route)).cloned().collect());
            Fields(kept.filter(|routes: &Vec<_>| !routes.is_empty()).collect())
        };
        let in_status = |route: &Route| has_status && route[0].1.name == "status";
        let own = routes.iter().filter(|(_, routes)| routes.iter().any(|route| !passes(route, METADATA)));
        Self {
            metadata: part(&|route| passes(route, METADATA)),
            status: part(&|route| in_status(route)),
            // Schemas are grown from `schemas.yaml`.
            others: part(&|route| !in_status(route) && !passes(route, METADATA) && !passes(route, SCHEMA)),
            own_fields: own.map(|(name, _)| *name).collect(),
            row,
            recipe,
            resource,
            root,
            collection,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_resource_that_can_be_created_has_a_recipe() {
        let kinds = Recipes::read().kinds.into_iter().map(|(row, recipe)| Kind::new(row, recipe, Seed(1)));
        let covered: BTreeSet<_> = kinds.map(|kind| (kind.resource.api_version, kind.resource.kind)).collect();
        for resource in facts().group_versions.iter().flat_map(|version| &version.resources) {
            if resource.verbs.contains(&"create") && !resource.kind.ends_with("Options") {
                assert!(covered.contains(&(resource.api_version, resource.kind)), "{}", resource.name);
            }
        }
    }
}
