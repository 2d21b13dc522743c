//! A folder of manifests as cases: definitions first, then Namespaces, then a server-side apply of each object.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use towtank_model::Seed;
use towtank_model::schema::facts;
use walkdir::WalkDir;

use crate::case::{Case, Request};
use crate::documents;
use crate::generate::collection_path;
use crate::play::namespace_requests;
use crate::sides::Batch;

const DEFINITION: &str = "CustomResourceDefinition";

/// Stored, these would make a server call out, or judge later objects once its caches had noticed them.
const DRY_RUN: [&str; 4] = [
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
    "ValidatingAdmissionPolicyBinding",
];

/// Admission reads these from a cache.
const CACHED: [&str; 7] =
    ["Namespace", "LimitRange", "ResourceQuota", "PriorityClass", "StorageClass", "IngressClass", "RuntimeClass"];

struct Manifest {
    file: String,
    object: Value,
}

pub fn batch(folder: &Path) -> Result<Batch> {
    let mut manifests = read_folder(folder)?;
    manifests.sort_by_key(|manifest| [DEFINITION, "Namespace"].map(|kind| manifest.object["kind"] != kind));
    let (mut cases, mut namespaces, mut unknown) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for manifest in &manifests {
        let kind = text(&manifest.object["kind"]);
        let Some((plural, is_namespaced)) = resource(&manifest.object, &manifests) else {
            unknown.insert(kind);
            continue;
        };
        let namespace = is_namespaced.then(|| manifest.namespace());
        let is_new = |name: &&String| namespaces.insert(name.to_string());
        let mut requests: Vec<_> = namespace.iter().filter(is_new).flat_map(|name| namespace_requests(name)).collect();
        let collection = collection_path(text(&manifest.object["apiVersion"]), namespace.as_deref(), &plural);
        requests.extend(manifest.requests(&collection));
        let title = format!("{} in {}", text(&manifest.object["metadata"]["name"]), manifest.file);
        cases.push(Case { row: kind.into(), title, is_alone: true, requests });
    }
    if !unknown.is_empty() {
        eprintln!("Left out, since nothing defines them: {}", Vec::from_iter(unknown).join(", "));
    }
    ensure!(!cases.is_empty(), "{} holds no manifests", folder.display());
    Ok(Batch { cases, is_ordered: true, ..Batch::default() })
}

impl Manifest {
    fn namespace(&self) -> String {
        let own = || format!("file-{}", Seed(0).with(&self.file).suffix(8));
        self.object["metadata"]["namespace"].as_str().map_or_else(own, str::to_owned)
    }

    fn requests(&self, collection: &str) -> Vec<Request> {
        let kind = text(&self.object["kind"]);
        let name = text(&self.object["metadata"]["name"]);
        let body = |object: &Value| object.to_string().replace('$', "${}");
        if name.is_empty() && !DRY_RUN.contains(&kind) {
            return vec![Request::new("POST", &format!("{collection}?fieldValidation=Strict"), "", body(&self.object))];
        }
        let path = format!("{collection}/{}", percent_encoding::utf8_percent_encode(name, ESCAPED));
        let apply = |object: &Value, query: &str| {
            let path = format!("{path}?fieldManager=kubectl&fieldValidation=Strict{query}");
            Request::new("PATCH", &path, "apply needed", body(object))
        };
        if DRY_RUN.contains(&kind) {
            return vec![apply(&self.object, "&dryRun=All")];
        }
        let mut requests = Vec::new();
        let mut stored = self.object.clone();
        if let Some(client) = stored.pointer_mut("/spec/conversion/webhook/clientConfig").filter(|_| kind == DEFINITION)
        {
            requests.push(apply(&self.object, "&dryRun=All"));
            *client = json!({"url": "https://127.0.0.1:1/convert"});
        }
        let group = format!(".{}", text(&self.object["spec"]["group"]));
        let wait = match kind {
            DEFINITION if group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io") => {
                "until=InitialNamesAccepted until=KubernetesAPIApprovalPolicyConformant"
            }
            DEFINITION => "until=InitialNamesAccepted",
            "FlowSchema" => "until=Dangling",
            _ if CACHED.contains(&kind) => "pause",
            _ => "",
        };
        requests.extend([apply(&stored, ""), Request::new("GET", &path, wait, "")]);
        if kind != DEFINITION {
            let table = Request::new("GET", &format!("{path}?includeObject=None"), "as-table", "");
            requests.extend([table, apply(&stored, "")]);
        }
        requests
    }
}

const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.');

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The plural of an object's kind, and whether it is namespaced.
fn resource(object: &Value, manifests: &[Manifest]) -> Option<(String, bool)> {
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    // A version that is no longer served is asked for all the same.
    let group_of = |api_version: &str| api_version.rsplit_once('/').map(|(group, _)| group.to_owned());
    let versions =
        facts().group_versions.iter().filter(|version| group_of(version.api_version) == group_of(api_version));
    if let Some(built_in) = versions.flat_map(|version| &version.resources).find(|row| row.kind == kind) {
        return Some((built_in.name.into(), built_in.is_namespaced));
    }
    let (group, _) = api_version.split_once('/')?;
    let definitions = manifests.iter().take_while(|manifest| manifest.object["kind"] == DEFINITION);
    let mut specs = definitions.map(|manifest| &manifest.object["spec"]);
    let spec = specs.find(|spec| spec["group"] == group && spec["names"]["kind"] == kind)?;
    Some((text(&spec["names"]["plural"]).into(), spec["scope"] == "Namespaced"))
}

fn read_folder(folder: &Path) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if !path.is_file() || !path.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json") {
            continue;
        }
        let content = fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
        let file = path.strip_prefix(folder)?.display().to_string();
        for document in content.trim_start_matches('\u{feff}').split("\n---") {
            match documents::from_yaml(document) {
                Ok(value) => manifests.extend(objects(value).map(|object| Manifest { file: file.clone(), object })),
                Err(error) => eprintln!("Left out a document of {file}: {error}"),
            }
        }
    }
    Ok(manifests)
}

fn objects(document: Value) -> impl Iterator<Item = Value> {
    let items = document["items"].as_array().filter(|_| text(&document["kind"]).ends_with("List")).cloned();
    items.unwrap_or(vec![document]).into_iter().filter(|object| object["kind"].is_string())
}
