//! The row of the catalog that one version of a CRD makes.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use towtank_model::schema::{Type, facts};
use towtank_model::{Object, Resource, Str, Value};

use super::{Custom, Served, Subresource};
use crate::conversion;
use crate::kinds::{CustomKind, KindRules};
use crate::versions::Storage;

pub(super) fn served(definition: &Object, version: &Value, kind: CustomKind) -> Arc<Served> {
    let (spec, names) = (&definition.tree()["spec"], &definition.tree()["status"]["acceptedNames"]);
    let api_version = Str::from(format!("{}/{}", spec["group"].text(), version["name"].text()));
    let texts = |list: &Value| list.items().iter().map(Value::to_str).collect();
    let ty = Type::schemaless_object();
    let subresources = [
        ("status", api_version.clone(), names["kind"].to_str(), ty.clone()),
        ("scale", "autoscaling/v1".into(), "Scale".into(), facts().named("api.autoscaling.v1.Scale")),
    ];
    let subresources = (subresources.into_iter()).filter(|(name, ..)| !version["subresources"][*name].is_null()).map(
        |(name, api_version, kind, ty)| Subresource {
            name,
            api_version,
            kind,
            ty,
            verbs: vec!["get", "patch", "update"],
        },
    );
    let resource = Resource::new(names["plural"].text(), spec["group"].text());
    let stored = spec["versions"].items().iter().find(|version| !version["storage"].is_zero()).unwrap_or(version);
    let stored = format!("{}/{}", spec["group"].text(), stored["name"].text());
    let digest =
        ring::digest::digest(&ring::digest::SHA256, format!("{stored}/{}", spec["names"]["kind"].text()).as_bytes());
    Arc::new(Served {
        storage: Some(Storage { resource: resource.clone(), api_version: stored.into(), ty: ty.clone() }),
        resource,
        subresources: subresources.collect(),
        api_version,
        kind: names["kind"].to_str(),
        list_kind: names["listKind"].to_str(),
        ty,
        list_type: None,
        is_namespaced: spec["scope"] == "Namespaced",
        singular: names["singular"].to_str(),
        verbs: vec!["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"],
        short_names: texts(&names["shortNames"]),
        categories: texts(&names["categories"]),
        storage_version_hash: BASE64_STANDARD.encode(&digest.as_ref()[..8]).into(),
        custom: Some(Custom {
            definition: definition.clone(),
            version: version.clone(),
            conversion: conversion::webhook_of(definition.tree()).map(Arc::new),
        }),
        rules: KindRules::Custom(kind.into()),
    })
}
