//! What is served, in the forms that clients ask for.

mod aggregated;
pub(crate) mod document;
mod groups;
mod legacy;
#[cfg(test)]
pub(crate) mod tests;

use bytes::Bytes;
use http::request::Parts;
use http::{Response, header};
use towtank_model::schema::{Type, facts};
use towtank_model::{ApiError, Reason, Value, value};

use crate::catalog::Catalog;
use crate::rest::encode_value;
use crate::rest::media::{Encoding, without_parameters};
use document::{Document, JSON, PROTOBUF, YAML, negotiate, refusal, refuse_writes};
use groups::Group;

const AGGREGATED_JSON: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const AGGREGATED_YAML: &str = "application/yaml;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const AGGREGATED_PROTOBUF: &str =
    "application/vnd.kubernetes.protobuf;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

#[derive(Clone, Copy)]
enum Page<'a> {
    Version,
    CoreRoot,
    GroupsRoot,
    Group(&'a str),
    Resources(&'a str),
}

/// `None` if the path is not a page of discovery, or names a group or a version that is not served.
pub(crate) fn respond(catalog: &Catalog, request: &Parts) -> Option<Response<Bytes>> {
    let path = request.uri.path();
    let path = path.strip_suffix('/').unwrap_or(path);
    let page = Page::find(catalog, path)?;
    Some(page.answer(catalog, path, request).unwrap_or_else(|error| refusal(&error)))
}

impl<'a> Page<'a> {
    fn find(catalog: &Catalog, path: &'a str) -> Option<Page<'a>> {
        match path {
            "/version" => return Some(Page::Version),
            "/api" => return Some(Page::CoreRoot),
            "/api/v1" => return Some(Page::Resources("v1")),
            "/apis" => return Some(Page::GroupsRoot),
            _ => {}
        }
        let name = path.strip_prefix("/apis/").filter(|name| !name.is_empty())?;
        match name.matches('/').count() {
            0 => Group::named(catalog, name).map(|_| Page::Group(name)),
            1 if !catalog.resources(name).is_empty() => Some(Page::Resources(name)),
            _ => None,
        }
    }

    fn media_types(self) -> &'static [&'static str] {
        match self {
            Page::Version => &[JSON],
            Page::Group(_) | Page::Resources(_) => &[JSON, YAML, PROTOBUF],
            _ => &[JSON, YAML, PROTOBUF, AGGREGATED_JSON, AGGREGATED_YAML, AGGREGATED_PROTOBUF],
        }
    }

    fn answer(self, catalog: &Catalog, path: &str, request: &Parts) -> Result<Response<Bytes>, ApiError> {
        refuse_writes(request)?;
        let media_type = negotiate(request, self.media_types()).ok_or_else(|| {
            let plain: Vec<&str> = self.media_types().iter().copied().filter(|name| !name.contains(';')).collect();
            let message = format!("only the following media types are accepted: {}", plain.join(", "));
            ApiError::new(Reason::NotAcceptable, message)
        })?;
        let is_aggregated = media_type.contains(';');
        let build = || encode(&self.tree(catalog, is_aggregated, request), media_type);
        let document = match self {
            // It names the address that this client used.
            Page::CoreRoot if !is_aggregated => Document::new(build()),
            _ => catalog.published.get_or_build(path, media_type, build),
        };
        Ok(document.respond(request, media_type))
    }

    fn tree(self, catalog: &Catalog, is_aggregated: bool, request: &Parts) -> Value {
        match self {
            Page::Version => version(),
            Page::CoreRoot if is_aggregated => aggregated::list(Group::named(catalog, "").as_slice()),
            Page::CoreRoot => legacy::core_versions(host(request)),
            Page::GroupsRoot if is_aggregated => aggregated::list(&Group::all_but_core(catalog)),
            Page::GroupsRoot => legacy::group_list(&Group::all_but_core(catalog)),
            Page::Group(name) => Group::named(catalog, name).as_ref().map(legacy::group).into(),
            Page::Resources(api_version) => legacy::resource_list(api_version, catalog.resources(api_version)),
        }
    }
}

fn host(request: &Parts) -> &str {
    let from_header = || request.headers.get(header::HOST)?.to_str().ok();
    request.uri.authority().map(http::uri::Authority::as_str).or_else(from_header).unwrap_or_default()
}

fn encode(tree: &Value, media_type: &str) -> Vec<u8> {
    let encoding = Encoding::named(without_parameters(media_type)).unwrap_or(Encoding::Json);
    let package = if media_type.contains(';') { "api.apidiscovery.v2" } else { "apimachinery.pkg.apis.meta.v1" };
    let ty = if encoding == Encoding::Protobuf {
        facts().named(&format!("{package}.{}", tree["kind"].text()))
    } else {
        Type::Any
    };
    let mut body = Vec::new();
    encode_value(encoding, tree, &ty, &mut body);
    body
}

/// The major and the minor number of the Kubernetes release that towtank answers as.
pub(crate) fn release() -> (&'static str, u32) {
    let mut numbers = facts().kubernetes_version.trim_start_matches('v').split('.');
    (numbers.next().unwrap_or_default(), numbers.next().and_then(|minor| minor.parse().ok()).unwrap_or_default())
}

/// Python's client requires the fields about Kubernetes' own build, so they are there, empty.
fn version() -> Value {
    let (major, minor) = release();
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    value!({
        "major": major,
        "minor": minor.to_string(),
        "emulationMajor": major,
        "emulationMinor": minor.to_string(),
        "minCompatibilityMajor": major,
        "minCompatibilityMinor": minor.saturating_sub(1).to_string(),
        "gitVersion": facts().kubernetes_version,
        "gitCommit": "",
        "gitTreeState": "",
        "buildDate": "",
        "goVersion": "",
        "compiler": "rustc",
        "platform": format!("{}/{architecture}", std::env::consts::OS),
    })
}
