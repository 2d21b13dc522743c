//! The JSON Schema and the reader know the same fields. The suite `schema` of the real programs compares their values.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use towtank_model::Value;
use towtank_scenario::{Scenario, scenario_schema};

/// Each definition that lists its fields, with scenarios that have such a field at `KEY`.
const PLACES: [(&str, &[&str]); 13] = [
    ("", &["KEY: "]),
    ("variant", &["variants: {a: {KEY: }}"]),
    ("sweep", &["sweep: {KEY: [1]}"]),
    ("nodeGroup", &["nodeGroups: [{KEY: }]"]),
    ("taint", &["nodeGroups: [{name: a, taints: [{KEY: }]}]"]),
    ("faults", &["nodeGroups: [{name: a, faults: {KEY: }}]"]),
    ("step", &["steps: [{KEY: }]"]),
    ("source", &["demand: {a: {KEY: }}"]),
    ("lengths", &["demand: {a: {perHour: 1, runFor: {KEY: }}}"]),
    ("template", &["demand: {a: {perHour: 1, runFor: 1s, template: {KEY: }}}"]),
    (
        "columns",
        &[
            "demand: {a: {perHour: a.csv, columns: {KEY: }}}",
            "demand: {a: {tasks: a.csv, columns: {KEY: }}}",
            "demand: {a: {nodes: a.csv, columns: {KEY: }}}",
        ],
    ),
    ("expectation", &["expect: [{KEY: }]"]),
    ("bound", &["expect: [{figure: nodes, below: {KEY: }}]"]),
];

/// These take their names from the autoscaler, as the reader does.
const GENERATED: [&str; 2] = ["flags", "groupFlags"];

const REFUSALS: [&str; 3] = ["unknown field", "a sweep takes no seed", "this is a Kubernetes manifest"];

/// Every word that the reader's source has in quotes, among which is every field that it knows.
fn quoted_words() -> BTreeSet<String> {
    let folders = ["src/file", "src/demand"].map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|file| file.unwrap().path());
    let source: String = files.filter_map(|path| fs::read_to_string(path).ok()).collect();
    let is_word =
        |word: &&str| word.len() > 1 && word.starts_with(char::is_lowercase) && word.chars().all(char::is_alphanumeric);
    // YAML would read these as booleans.
    let is_text = |word: &&str| !["on", "off", "yes", "no", "true", "false", "null"].contains(word);
    source.split('"').filter(is_word).filter(is_text).map(Into::into).collect()
}

#[test]
fn the_schema_lists_the_fields_that_the_reader_knows() {
    let (schema, words, folder) = (scenario_schema(), quoted_words(), tempfile::tempdir().unwrap());
    let path = folder.path().join("scenario.yaml");
    fs::write(folder.path().join("a.csv"), "time,value\n1,1\n").unwrap();
    let is_known = |scenario: &str, key: &str| {
        let duration = if scenario == "KEY: " { "" } else { "duration: 1s\n" };
        fs::write(&path, format!("{duration}{}", scenario.replace("KEY", key))).unwrap();
        let problem = Scenario::read(&path, None, None).and_then(|scenario| scenario.variant(0)).err();
        problem.is_none_or(|problem| !REFUSALS.iter().any(|sign| problem.to_string().contains(sign)))
    };
    for (name, scenarios) in PLACES {
        let definition = if name.is_empty() { &schema } else { &schema["definitions"][name] };
        let listed: BTreeSet<&str> = definition["properties"].entries().keys().map(|key| key.as_str()).collect();
        let mut known: BTreeSet<&str> = words.iter().map(String::as_str).chain(listed.iter().copied()).collect();
        known.retain(|key| scenarios.iter().any(|scenario| is_known(scenario, key)));
        assert_eq!(listed, known, "the schema's fields of {name:?}, and the reader's");
    }
    let closed =
        schema["definitions"].entries().iter().filter(|(_, own)| own["additionalProperties"] == Value::Bool(false));
    for (name, _) in closed.filter(|(name, _)| !GENERATED.contains(&name.as_str())) {
        assert!(PLACES.iter().any(|(place, _)| name == place), "{name} is not compared");
    }
}
