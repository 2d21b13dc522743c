//! The scenario as a report that is passed on may show it: without comments, and without what can hold a secret.

use towtank_model::codec::yaml;
use towtank_model::{Value, value};

use super::Field;

/// A step's patch, and what a Pod's template gives its containers. Everything else names files, sizes and times.
const PRIVATE: [&str; 5] = ["with", "env", "command", "args", "annotations"];
const LEFT_OUT: &str = "(left out)";

/// Whether a sweep's setting, or the JSON of its value, reaches into something private.
pub fn is_private(setting: &str, value: &str) -> bool {
    PRIVATE.iter().any(|key| setting.split('.').any(|part| part == *key) || value.contains(&format!("\"{key}\"")))
}

/// The first two levels keep the file's order, as that of the variants matters.
pub fn outline(file: &Field) -> String {
    let mut text = String::new();
    for (key, field) in in_order(file) {
        if key == "variants" && !field.value.entries().is_empty() {
            text += "variants:\n";
            let variants: String = in_order(&field).iter().map(|(name, variant)| entry(name, variant)).collect();
            text.extend(variants.lines().map(|line| format!("  {line}\n")));
        } else {
            text += &entry(&key, &field);
        }
    }
    text
}

fn in_order(field: &Field) -> Vec<(String, Field)> {
    let mut entries = field.entries().unwrap_or_default();
    entries.sort_by_cached_key(|(_, field)| field.position());
    entries
}

fn entry(key: &str, field: &Field) -> String {
    let mut entry = value!({});
    entry.entries_mut().insert(key, redacted(&field.value));
    yaml::to_text(&entry)
}

fn redacted(value: &Value) -> Value {
    let part = |key: &str, part| match key {
        "with" if value["patch"].text().starts_with("node/") => redacted(part),
        _ if PRIVATE.contains(&key) => LEFT_OUT.into(),
        _ => redacted(part),
    };
    match value {
        Value::List(items) => items.iter().map(redacted).collect(),
        Value::Map(entries) => Value::Map(entries.iter().map(|(key, own)| (key.clone(), part(key, own))).collect()),
        other => other.clone(),
    }
}
