//! The roles and bindings that kube-apiserver creates at its start, from the table that `docs/facts.md` describes.

use rustc_hash::FxHashMap;
use towtank_model::{ApiError, Map, Resource, Timestamp, Value, intern, value};

use super::RBAC_GROUP;
use crate::Api;

const TABLE: &str = include_str!("../../facts/roles.txt");
const API_VERSION: &str = "rbac.authorization.k8s.io/v1";

impl Api {
    /// Leaves alone those that the store has.
    pub async fn create_default_roles(&self) -> Result<(), ApiError> {
        self.store_ready_made(objects).await
    }
}

fn objects(now: Timestamp) -> Vec<(Resource, Value)> {
    let mut common = value!({
        "creationTimestamp": now,
        "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"},
        "annotations": {"rbac.authorization.kubernetes.io/autoupdate": "true"},
    });
    common.share();
    let (mut rules, mut lists) = (FxHashMap::default(), FxHashMap::default());
    let mut objects: Vec<(Resource, Value)> = Vec::new();
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        match (line.strip_prefix("  "), objects.last_mut()) {
            (Some(row), Some((_, role))) => {
                role["rules"].items_mut().push(rules.entry(row).or_insert_with(|| rule(row, &mut lists)).clone())
            }
            _ => objects.extend(heading(line, common.clone())),
        }
    }
    objects
}

fn heading(line: &str, metadata: Value) -> Option<(Resource, Value)> {
    let mut words = line.split(' ');
    let (kind, place) = (words.next()?, words.next()?);
    let mut tree = value!({"apiVersion": API_VERSION, "kind": kind, "metadata": named(place, metadata)});
    if kind.ends_with("Role") {
        tree.entries_mut().insert("rules", Value::Null);
    }
    for (option, name) in words.filter_map(|word| word.split_once('=')) {
        let label = || format!("{RBAC_GROUP}/aggregate-to-{name}");
        match option {
            "joins" => tree["metadata"]["labels"].set(&label(), "true"),
            "gathers" => {
                let label = label();
                let label = label.as_str();
                tree.set("aggregationRule", value!({"clusterRoleSelectors": [{"matchLabels": {label: "true"}}]}));
            }
            "role" => {
                let kind = kind.trim_end_matches("Binding");
                tree.set("roleRef", value!({"apiGroup": RBAC_GROUP, "kind": kind, "name": name}));
            }
            kind => {
                let mut subject = named(name, Value::Null);
                subject.set("kind", kind);
                subject.set("apiGroup", (kind != "ServiceAccount").then_some(RBAC_GROUP));
                tree["subjects"].items_mut().push(subject);
            }
        }
    }
    Some((Resource::new(&format!("{}s", kind.to_lowercase()), RBAC_GROUP), tree))
}

fn named(place: &str, mut fields: Value) -> Value {
    let (namespace, name) = place.split_once('/').unzip();
    fields.set("namespace", namespace);
    fields.set("name", name.unwrap_or(place));
    fields
}

/// Most lists recur, and `lists` keeps those that have been read.
fn rule(row: &'static str, lists: &mut FxHashMap<&str, Value>) -> Value {
    let fields: &[&str] = match row.split(' ').count() {
        2 => &["verbs", "nonResourceURLs"],
        _ => &["verbs", "apiGroups", "resources", "resourceNames"],
    };
    let mut list = |word| lists.entry(word).or_insert_with(|| read_list(word)).clone();
    fields.iter().zip(row.split(' ')).map(|(field, word)| (intern(field), list(word))).collect::<Map>().into()
}

fn read_list(word: &str) -> Value {
    let mut list: Value = word.split(',').map(|item| if item == "-" { "" } else { item }).collect();
    list.share();
    list
}
