//! OpenAPI documents: version 3 for each group and version, and version 2 for all at once.

mod custom;
mod gnostic;
mod operations;
mod paths;
mod schemas;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use bytes::Bytes;
use http::request::Parts;
use http::{Response, StatusCode, header};
use towtank_model::codec::json;
use towtank_model::names::split_api_version;
use towtank_model::schema::facts;
use towtank_model::{Map, Value, value};

use crate::catalog::{Catalog, GroupVersion, Served};
pub use crate::discovery::document::Published;
use crate::discovery::document::{JSON, empty, fingerprint, negotiate, refusal, refuse_writes};
use crate::discovery::release;
use schemas::Schemas;

const V2_PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

/// What clients ask for. The `@` is not allowed in a media type, so the reply never has it.
const V2_PROTOBUF_AS_ASKED: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    V2,
    V3,
}

/// `None` if the path names no document.
pub(crate) fn respond(catalog: &Catalog, request: &Parts) -> Option<Response<Bytes>> {
    let path = request.uri.path().strip_prefix("/openapi/")?;
    if let Err(error) = refuse_writes(request) {
        return Some(refusal(&error));
    }
    Some(match path {
        "v2" => version_2(catalog, request),
        "v3" | "v3/" => serve_json(catalog, request, || index(catalog)),
        _ => {
            let name = path.strip_prefix("v3/")?;
            let version = catalog.group_versions.iter().find(|version| root(&version.api_version) == name)?;
            version_3(catalog, request, version)
        }
    })
}

fn serve_json(catalog: &Catalog, request: &Parts, build: impl FnOnce() -> Value) -> Response<Bytes> {
    if negotiate(request, &[JSON]).is_none() {
        return empty(StatusCode::NOT_ACCEPTABLE);
    }
    let encode = || {
        let mut body = Vec::new();
        json::encode(&build(), &mut body);
        body
    };
    catalog.published.get_or_build(request.uri.path(), JSON, encode).respond(request, JSON)
}

fn version_2(catalog: &Catalog, request: &Parts) -> Response<Bytes> {
    let build = || document(Dialect::V2, catalog.group_versions.iter().flat_map(|version| &version.resources));
    if negotiate(request, &[JSON, V2_PROTOBUF, V2_PROTOBUF_AS_ASKED]).is_none_or(|chosen| chosen == JSON) {
        return serve_json(catalog, request, build);
    }
    let encode = || gnostic::encode(&build());
    catalog.published.get_or_build(request.uri.path(), V2_PROTOBUF, encode).respond(request, V2_PROTOBUF)
}

fn version_3(catalog: &Catalog, request: &Parts, version: &GroupVersion) -> Response<Bytes> {
    let mut query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    if query.any(|(name, asked)| name == "hash" && asked != hash(version)) {
        let mut moved = empty(StatusCode::MOVED_PERMANENTLY);
        moved.headers_mut().extend(address(version).try_into().ok().map(|address| (header::LOCATION, address)));
        return moved;
    }
    serve_json(catalog, request, || document(Dialect::V3, version.resources.iter()))
}

fn index(catalog: &Catalog) -> Value {
    let entry = |version: &GroupVersion| {
        let name = root(&version.api_version);
        (name.into(), value!({"serverRelativeURL": address(version)}))
    };
    value!({"paths": (catalog.group_versions.iter().map(entry).collect::<Map>())})
}

/// Where a group and version is served, without the leading slash.
fn root(api_version: &str) -> String {
    format!("{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

fn address(version: &GroupVersion) -> String {
    format!("/openapi/v3/{}?hash={}", root(&version.api_version), hash(version))
}

/// Taken over what a document is built from, so that the index needs none of them built.
fn hash(version: &GroupVersion) -> String {
    let mut sources = [env!("CARGO_PKG_VERSION"), facts().kubernetes_version].concat().into_bytes();
    for custom in version.resources.iter().filter_map(|served| served.custom.as_ref()) {
        let definition = custom.definition.tree();
        json::encode(&(&definition["status"]["acceptedNames"], &definition["spec"]["scope"]), &mut sources);
        json::encode(&custom.version, &mut sources);
    }
    fingerprint(&sources)
}

fn document<'a>(dialect: Dialect, resources: impl Iterator<Item = &'a Arc<Served>>) -> Value {
    let mut schemas = Schemas::new(dialect);
    let paths: Map = resources.flat_map(|served| paths::of(served, &mut schemas)).collect();
    let (major, minor) = release();
    let info = value!({"title": "Kubernetes", "version": format!("{major}.{minor}")});
    let schemas = schemas.finish();
    match dialect {
        Dialect::V2 => value!({"swagger": "2.0", "info": info, "paths": paths, "definitions": schemas}),
        Dialect::V3 => value!({"openapi": "3.0.0", "info": info, "paths": paths, "components": {"schemas": schemas}}),
    }
}

/// The tag by which clients find a kind's schema and its operations.
const KIND_TAG: &str = "x-kubernetes-group-version-kind";

fn kind_tag(api_version: &str, kind: &str) -> Value {
    let (group, version) = split_api_version(api_version);
    value!({"group": group, "version": version, "kind": kind})
}
