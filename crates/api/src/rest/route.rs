//! What a method and a path ask for, read without knowing what is served.

use std::borrow::Cow;

use http::Method;
use http::request::Parts;
use percent_encoding::percent_decode_str;
use towtank_model::names::split_api_version;
use towtank_model::{ApiError, Reason, Resource, names, value};

use super::options::Query;
use crate::Target;
use crate::api::{method_not_allowed, unknown_resource};
use crate::catalog::Catalog;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
    DeleteCollection,
    Unknown,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Verb::Get => "get",
            Verb::List => "list",
            Verb::Watch => "watch",
            Verb::Create => "create",
            Verb::Update => "update",
            Verb::Patch => "patch",
            Verb::Delete => "delete",
            Verb::DeleteCollection => "deletecollection",
            Verb::Unknown => "",
        }
    }
}

/// Parts that the path lacks are empty.
#[derive(Debug)]
pub(super) struct Route<'a> {
    pub verb: Verb,
    pub api_version: &'a str,
    pub namespace: Cow<'a, str>,
    pub resource: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub subresource: Cow<'a, str>,
    has_more: bool,
    is_head: bool,
}

impl<'a> Route<'a> {
    /// `None` for a path that names no resource.
    pub fn read(head: &'a Parts, query: &Query) -> Option<Route<'a>> {
        let path = head.uri.path().trim_end_matches('/');
        let (versioned, version_segments) = match path.strip_prefix("/apis/") {
            Some(rest) => (rest, 2),
            None => (path.strip_prefix("/api/")?, 1),
        };
        let (api_version, rest) = versioned.split_at(versioned.match_indices('/').nth(version_segments - 1)?.0);
        let (is_watch_path, rest) = rest.strip_prefix("/watch/").map_or((false, &rest[1..]), |rest| (true, rest));
        let segments: Vec<&str> = rest.split('/').collect();
        let (namespace, segments) = match &segments[..] {
            ["namespaces", name] | ["namespaces", name, "status" | "finalize"] => (*name, &segments[..]),
            ["namespaces", namespace, inside @ ..] => (*namespace, inside),
            all => ("", all),
        };
        let decode = |segment: &'a str| percent_decode_str(segment).decode_utf8_lossy();
        let segment = |index: usize| decode(segments.get(index).copied().unwrap_or_default());
        let is_collection = segments.len() == 1;
        let verb = match head.method {
            Method::GET | Method::HEAD if is_watch_path || is_collection && query.flag("watch") => Verb::Watch,
            Method::GET | Method::HEAD if is_collection => Verb::List,
            Method::GET | Method::HEAD => Verb::Get,
            Method::POST => Verb::Create,
            Method::PUT => Verb::Update,
            Method::PATCH => Verb::Patch,
            Method::DELETE if is_collection => Verb::DeleteCollection,
            Method::DELETE => Verb::Delete,
            _ => Verb::Unknown,
        };
        let (resource, name, subresource) = (segment(0), segment(1), segment(2));
        let has_more = segments.len() > 3 && subresource != "proxy" || segments.contains(&"") || name.contains('/');
        let is_head = head.method == Method::HEAD;
        Some(Route { verb, api_version, namespace: decode(namespace), resource, name, subresource, has_more, is_head })
    }

    pub fn group(&self) -> &str {
        split_api_version(self.api_version).0
    }

    /// A list or a watch that selects one name counts as a request for it.
    pub fn name_asked(&self, query: &Query) -> String {
        let selected = || {
            let mut terms = query.selection().ok()?.fields.0.into_iter();
            let name = terms.find(|term| term.field == "metadata.name" && term.wants_equal)?.value;
            names::path_segment(&name).is_empty().then_some(name)
        };
        let is_selecting = self.name.is_empty() && matches!(self.verb, Verb::List | Verb::Watch);
        is_selecting.then(selected).flatten().unwrap_or_else(|| self.name.to_string())
    }

    pub fn is_long_running(&self) -> bool {
        self.verb == Verb::Watch || matches!(&*self.subresource, "attach" | "exec" | "log" | "portforward" | "proxy")
    }

    fn unsupported_on(&self, resource: &Resource) -> ApiError {
        let message = format!("{} is not supported on resources of kind \"{resource}\"", self.verb.name());
        let details = value!({"group": resource.group(), "kind": resource.plural()});
        ApiError { details, ..ApiError::new(Reason::MethodNotAllowed, message) }
    }

    pub fn target(&self, catalog: &Catalog) -> Result<Target, ApiError> {
        let mut resources = catalog.resources(self.api_version).iter();
        let served = resources.find(|served| served.resource.plural() == self.resource).ok_or_else(unknown_resource)?;
        let is_namespace = self.api_version == "v1" && self.resource == "namespaces";
        let is_custom = served.custom.is_some();
        let missing = || match is_custom {
            true => ApiError::not_found(&served.resource.key(&self.namespace, &self.name)),
            false => unknown_resource(),
        };
        let spans_namespaces = served.is_namespaced && self.namespace.is_empty();
        if self.has_more
            || !served.is_namespaced && !is_namespace && !self.namespace.is_empty()
            || spans_namespaces && !self.name.is_empty()
            || spans_namespaces && is_custom && !matches!(self.verb, Verb::List | Verb::Watch)
        {
            return Err(unknown_resource());
        }
        let (subresource, verbs) = match &*self.subresource {
            "" => ("", &served.verbs),
            name => served.subresource(name).map(|found| (found.name, &found.verbs)).ok_or_else(missing)?,
        };
        let fits_path = match self.verb {
            _ if self.is_head && !is_custom => false,
            Verb::List | Verb::Watch => true,
            _ if spans_namespaces => false,
            Verb::Create if is_custom => true,
            Verb::Update | Verb::Patch if is_custom && self.name.is_empty() => {
                return Err(ApiError::bad_request("name must be provided"));
            }
            Verb::Create => self.name.is_empty() == subresource.is_empty(),
            Verb::Update | Verb::Patch => !self.name.is_empty(),
            _ => true,
        };
        if !fits_path || !verbs.contains(&self.verb.name()) {
            return Err(if is_custom { self.unsupported_on(&served.resource) } else { method_not_allowed() });
        }
        if let faults @ [_, ..] = &names::path_segment(&self.name)[..] {
            return Err(ApiError::bad_request(format!(
                "Name parameter invalid: {:?}: {}",
                self.name,
                faults.join(";")
            )));
        }
        Ok(Target::new(served, &self.namespace, &self.name).with_subresource(subresource))
    }
}
