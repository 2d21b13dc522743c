//! What two servers cannot have in common. A value that the case itself spells out is never masked.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

const AGE_COLUMNS: [&str; 6] = ["Age", "Last Seen", "First Seen", "Last Schedule", "Duration", "Restarts"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static CHOSEN_BY_SERVER: LazyLock<[(&str, Regex); 7]> = LazyLock::new(|| {
    [
        ("UID", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
        ("TIME", "20[0-9]{2}-[0-9]{2}-[0-9]{2}T[0-9:]{8}"),
        ("ADDRESS", r"10\.96\.[0-9]+\.[0-9]+"),
        (":PORT/", ":3[0-2][0-9]{3}/"),
        ("POINTER", "0xc[0-9a-f]{9}"),
        ("TOKEN", r"eyJ[-_.0-9A-Za-z]{40,}"),
        ("SERVER", r"127\.0\.0\.1:[0-9]+"),
    ]
    .map(|(mask, text)| (mask, pattern(text)))
});

/// Hides UIDs, times, allocated addresses and the ends of generated names.
pub fn masked(text: &str, case_text: &str) -> String {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r#"generateName"?: *"?([-.a-zA-Z0-9_$]+)"#));
    let mut text = CHOSEN_BY_SERVER.iter().fold(text.to_owned(), |text, (mask, pattern)| {
        let hide = |found: &Captures| if case_text.contains(&found[0]) { found[0].to_owned() } else { (*mask).into() };
        pattern.replace_all(&text, hide).into_owned()
    });
    let asked = case_text.contains("generateName").then(|| PREFIX.captures_iter(case_text)).into_iter().flatten();
    for prefix in asked.filter_map(|found| Some(found.get(1)?.as_str())).chain(["kube-api-access-"]) {
        // The server cuts a long prefix.
        let prefix = &prefix[..prefix.len().min(58)];
        if text.contains(prefix) {
            let generated = pattern(&format!("{}[b-df-hj-np-tv-xz24-9]{{5}}", regex::escape(prefix)));
            text = generated.replace_all(&text, regex::NoExpand(&format!("{prefix}*****"))).into_owned();
        }
    }
    text
}

/// Hides how long ago something was, in a Table's cell.
fn without_ages(cell: &str) -> String {
    static AGE: LazyLock<Regex> = LazyLock::new(|| pattern("([0-9]+[smhdy])+"));
    AGE.replace_all(cell, "AGE").into_owned()
}

/// Hides the particulars of a message, so that like messages fall into one group.
pub fn gist(message: &str) -> String {
    static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\?"[^"]*"|\{.*\}|\[[^\]]*\]|-?[0-9]+"#));
    let start: String = message.chars().take(400).collect();
    PARTICULAR.replace_all(&start, "_").chars().take(110).collect()
}

/// A field's path without its indexes and keys.
pub fn without_indexes(path: &str) -> String {
    static INDEX: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{[^}]*\}|\[[^\]]*\]"));
    INDEX.replace_all(path, "").into_owned()
}

/// Takes out what follows from the clock or from chance: the order of some lists, and ages in Tables.
pub fn settle(value: &mut Value) {
    match value["kind"].as_str() {
        Some("Table") => settle_table(value),
        // The rules come out of a Go map.
        Some("SelfSubjectRulesReview") => {
            sort(value, "/status/resourceRules", Value::to_string);
            sort(value, "/status/nonResourceRules", Value::to_string);
        }
        // Several controllers race to add them.
        Some("CustomResourceDefinition") => sort(value, "/status/conditions", |one| one["type"].to_string()),
        _ => {}
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(settle),
        Value::Object(entries) => entries.iter_mut().for_each(|(key, child)| match (key.as_str(), child) {
            ("managedFields", Value::Array(entries)) => entries.sort_by_cached_key(|entry| {
                ["operation", "manager", "apiVersion", "subresource"].map(|key| entry[key].to_string())
            }),
            (_, child) => settle(child),
        }),
        _ => {}
    }
}

fn sort(value: &mut Value, pointer: &str, key: fn(&Value) -> String) {
    if let Some(items) = value.pointer_mut(pointer).and_then(Value::as_array_mut) {
        items.sort_by_cached_key(key);
    }
}

fn settle_table(table: &mut Value) {
    let mut names = Vec::new();
    for column in table.get_mut("columnDefinitions").and_then(Value::as_array_mut).into_iter().flatten() {
        // towtank carries none of Kubernetes' prose.
        column["description"].take();
        let name = column["name"].as_str().unwrap_or_default();
        names.push((name.to_owned(), column["type"] == "date" || AGE_COLUMNS.contains(&name)));
    }
    for row in table.get_mut("rows").and_then(Value::as_array_mut).into_iter().flatten() {
        let cells = row["cells"].as_array().into_iter().flatten().enumerate().map(|(place, cell)| {
            // Only the first event of a watch names its columns.
            let (name, is_age) = names.get(place).cloned().unwrap_or((place.to_string(), true));
            json!({name: cell.as_str().filter(|_| is_age).map_or(cell.clone(), |text| without_ages(text).into())})
        });
        row["cells"] = cells.collect();
    }
}
