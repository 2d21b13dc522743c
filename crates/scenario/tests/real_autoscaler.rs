//! Plays the cases that the real cluster autoscaler also played, and expects what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use towtank_autoscaler::NODE_GROUP_LABEL;
use towtank_model::codec::{json, yaml};
use towtank_model::{Value, time};
use towtank_scenario::{Outputs, Variant, read_scenario};

const TWO_LOOPS_SECONDS: f64 = 4.0;

/// Each taint, and what its coming and its going are called.
const TAINTS: [(&str, &str, &str); 2] = [
    ("DeletionCandidateOfClusterAutoscaler", "unneeded", "needed"),
    ("ToBeDeletedByClusterAutoscaler", "tainted", "untainted"),
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Conduct {
    nodes: BTreeMap<String, Vec<f64>>,
    scale_up: BTreeMap<String, Vec<String>>,
    events: BTreeSet<String>,
}

impl Conduct {
    fn of(variant: Variant) -> Conduct {
        let journal = tempfile::NamedTempFile::new().unwrap();
        variant.play(Outputs { journal: Some(journal.path()), ..Outputs::default() }).unwrap();
        let start = time::parse("2026-01-05T00:00:00Z").unwrap();
        let (mut conduct, mut nodes) = (Conduct::default(), BTreeMap::new());
        for line in fs::read_to_string(journal.path()).unwrap().lines() {
            let line = json::decode(line.as_bytes()).unwrap().value;
            let second = time::parse(line["time"].text()).unwrap().duration_since(start).as_secs_f64();
            let (object, name) = (&line["object"], line["object"]["metadata"]["name"].text());
            match object["kind"].text() {
                "Node" => {
                    let before = nodes.insert(name.to_owned(), object.clone()).unwrap_or_default();
                    conduct.note_node(second, line["type"].text(), &before, object);
                }
                "Event" if object["source"]["component"] == "cluster-autoscaler" => conduct.note_event(object),
                "ConfigMap" if name == "cluster-autoscaler-status" => conduct.note_status(object),
                _ => {}
            }
        }
        conduct
    }

    fn note_node(&mut self, second: f64, change: &str, before: &Value, node: &Value) {
        let group = node["metadata"]["labels"][NODE_GROUP_LABEL].text();
        let mut note = |what: &str| self.nodes.entry(format!("{group} {what}")).or_default().push(second);
        match change {
            "ADDED" if second > 0.0 => note("added"),
            "DELETED" => note("removed"),
            _ => {}
        }
        for (key, came, went) in TAINTS {
            match [before, node].map(|node| node["spec"]["taints"].items().iter().any(|taint| taint["key"] == key)) {
                [false, true] => note(came),
                [true, false] => note(went),
                _ => {}
            }
        }
    }

    fn note_event(&mut self, event: &Value) {
        let words = [&event["involvedObject"]["kind"], &event["type"], &event["reason"], &event["message"]];
        self.events.insert(words.map(Value::text).join(" "));
    }

    fn note_status(&mut self, config_map: &Value) {
        let status = yaml::decode_text(config_map["data"]["status"].text()).unwrap().value;
        for group in status["nodeGroups"].items() {
            let states = self.scale_up.entry(group["name"].text().into()).or_insert(vec!["NoActivity".into()]);
            states.push(group["scaleUp"]["status"].text().into());
            states.dedup();
        }
    }

    fn differences_from(&self, real: &Conduct) -> Vec<String> {
        let are_close = |(ours, real): (&Vec<f64>, &Vec<f64>)| {
            ours.len() == real.len() && ours.iter().zip(real).all(|(a, b)| (a - b).abs() <= TWO_LOOPS_SECONDS)
        };
        let mut differences = Vec::new();
        if !self.nodes.keys().eq(real.nodes.keys()) || !self.nodes.values().zip(real.nodes.values()).all(are_close) {
            differences.push(format!("Nodes {:?}, not {:?}", self.nodes, real.nodes));
        }
        if self.scale_up != real.scale_up {
            differences.push(format!("status {:?}, not {:?}", self.scale_up, real.scale_up));
        }
        let missing = real.events.iter().filter(|pattern| !self.events.iter().any(|event| matches(pattern, event)));
        let surplus = self.events.iter().filter(|event| !real.events.iter().any(|pattern| matches(pattern, event)));
        differences.extend(missing.map(|event| format!("lacks {event}")));
        differences.extend(surplus.map(|event| format!("adds {event}")));
        differences
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    let Some(rest) = text.strip_prefix(head) else { return false };
    (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|rest| matches(tail, rest))
}

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/real_autoscaler").join(name)
}

#[test]
fn nodes_events_and_status_are_those_of_the_real_autoscaler() {
    let observed = yaml::decode(&fs::read(file("observed.yaml")).unwrap()).unwrap().value;
    let mut observed: BTreeMap<String, Conduct> = serde_json::from_value(serde_json::json!(observed)).unwrap();
    let mut differences = Vec::new();
    for variant in read_scenario(&file("scenario.yaml"), None).unwrap() {
        let name = variant.name.clone().unwrap();
        let found = Conduct::of(variant).differences_from(&observed.remove(&name).unwrap());
        differences.extend(found.iter().map(|difference| format!("{name}: {difference}")));
    }
    differences.extend(observed.keys().map(|name| format!("{name} was not played")));
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
