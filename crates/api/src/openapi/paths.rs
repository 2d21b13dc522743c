//! The paths of one resource, and the operations on each.

use std::collections::BTreeMap;

use towtank_model::names::split_api_version;
use towtank_model::{Str, Value};

use super::operations::{Body, VERBS, Verb, parameter};
use super::schemas::Schemas;
use super::{KIND_TAG, custom, kind_tag, root};
use crate::catalog::{Served, Subresource};
use crate::discovery::document::{JSON, PROTOBUF, YAML};

/// kubectl sends a strategic merge patch only where it is listed. It comes last, as custom kinds lack it.
const PATCHES: [&str; 4] = [
    "application/apply-patch+yaml",
    "application/json-patch+json",
    "application/merge-patch+json",
    "application/strategic-merge-patch+json",
];

/// Protobuf comes last for the same reason.
const REPLIES: [&str; 3] = [JSON, YAML, PROTOBUF];

/// What an operation reads and writes: a resource's own kind, or a subresource's.
struct Subject {
    schema: Value,
    tag: Value,
}

struct Paths<'a> {
    served: &'a Served,
    schemas: &'a mut Schemas,
    items: BTreeMap<String, Value>,
}

/// Leaves out subresources that open a connection, such as `exec`: nothing is there to connect to.
pub fn of(served: &Served, schemas: &mut Schemas) -> Vec<(Str, Value)> {
    let schema = match &served.custom {
        Some(definition) => custom::object(served, definition, schemas),
        None => schemas.of(&served.ty),
    };
    let own = Subject { schema, tag: kind_tag(&served.api_version, &served.kind) };
    let mut paths = Paths { served, schemas, items: BTreeMap::new() };
    paths.add_resource(&own);
    for part in served.subresources.iter().filter(|part| !part.kind.ends_with("Options") || served.custom.is_some()) {
        paths.add_subresource(part, &own);
    }
    paths.items.into_iter().map(|(path, item)| (path.into(), item)).collect()
}

impl Paths<'_> {
    /// The collection's path, and what its operations' names end with.
    fn collection(&self) -> (String, String) {
        let (scope, word) =
            if self.served.is_namespaced { ("namespaces/{namespace}/", "Namespaced") } else { ("", "") };
        (format!("{scope}{}", self.served.resource.plural()), format!("{word}{}", self.served.kind))
    }

    fn add_resource(&mut self, own: &Subject) {
        let (served, (collection, noun)) = (self.served, self.collection());
        for verb in VERBS.iter().filter(|verb| served.verbs.contains(&verb.name)) {
            match verb.name {
                "deletecollection" => self.add(&collection, verb, &format!("Collection{noun}"), own),
                _ if verb.is_for_collection => self.add(&collection, verb, &noun, own),
                _ => self.add(&format!("{collection}/{{name}}"), verb, &noun, own),
            }
            if verb.name == "list" && served.is_namespaced {
                self.add(served.resource.plural(), verb, &format!("{}ForAllNamespaces", served.kind), own);
            }
        }
    }

    fn add_subresource(&mut self, part: &Subresource, own: &Subject) {
        let tag = kind_tag(&part.api_version, &part.kind);
        let schema = if tag == own.tag { own.schema.clone() } else { self.schemas.of(&part.ty) };
        let (subject, (collection, noun)) = (Subject { schema, tag }, self.collection());
        for verb in VERBS.iter().filter(|verb| part.verbs.contains(&verb.name)) {
            let noun = format!("{noun}{}", capitalized(part.name));
            self.add(&format!("{collection}/{{name}}/{}", part.name), verb, &noun, &subject);
        }
    }

    fn add(&mut self, path: &str, verb: &Verb, noun: &str, subject: &Subject) {
        let dialect = self.schemas.dialect;
        let (request, reply) = (self.request(verb, subject), self.reply(verb, subject));
        let mut operation = verb.operation(dialect, request, &reply);
        let (group, version) = split_api_version(&self.served.api_version);
        let group = capitalized(if group.is_empty() { "core" } else { group.trim_end_matches(".k8s.io") });
        operation.set("operationId", format!("{}{group}{}{noun}", verb.prefix, capitalized(version)));
        operation.set("tags", vec![format!("{}_{version}", with_first(&group, char::to_ascii_lowercase))]);
        operation.set(KIND_TAG, &subject.tag);
        let item = self.items.entry(format!("/{}/{path}", root(&self.served.api_version))).or_default();
        item.set(verb.method, operation);
        let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameters: Value = names.map(|name| parameter(dialect, "path", name, "string")).collect();
        item.set("parameters", Some(parameters).filter(|parameters| !parameters.is_zero()));
    }

    fn request(&mut self, verb: &Verb, subject: &Subject) -> Option<Body<'static>> {
        match verb.method {
            "get" => None,
            "patch" => Some(Body { media_types: self.supported(&PATCHES), schema: self.schemas.patch() }),
            "delete" => Some(Body { media_types: &["*/*"], schema: self.schemas.meta("DeleteOptions") }),
            _ => Some(Body { media_types: &["*/*"], schema: subject.schema.clone() }),
        }
    }

    fn reply(&mut self, verb: &Verb, subject: &Subject) -> Body<'static> {
        let schema = match (verb.action, &self.served.list_type) {
            ("list", Some(list_type)) => self.schemas.of(list_type),
            ("list", None) => custom::list(self.served, &subject.schema, self.schemas),
            ("delete" | "deletecollection", _) => self.schemas.meta("Status"),
            _ => subject.schema.clone(),
        };
        Body { media_types: self.supported(&REPLIES), schema }
    }

    fn supported(&self, media_types: &'static [&'static str]) -> &'static [&'static str] {
        &media_types[..media_types.len() - usize::from(self.served.custom.is_some())]
    }
}

/// `rbac.authorization` becomes `RbacAuthorization`.
fn capitalized(name: &str) -> String {
    name.split(['.', '-']).map(|word| with_first(word, char::to_ascii_uppercase)).collect()
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().iter().map(change).chain(letters).collect()
}
