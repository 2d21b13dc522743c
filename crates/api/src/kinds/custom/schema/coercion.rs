//! What a schema changes in an object: it drops unknown fields and nulls, and fills in defaults.

use towtank_model::schema::{FieldPath, conform, facts};
use towtank_model::{Map, Value};

use super::{OWN_FIELDS, PRESERVES, Schema};

#[derive(Default)]
struct Pruning {
    unknown: Vec<String>,
    error: Option<String>,
}

impl Schema {
    /// Returns the paths of the unknown fields. It fails on an embedded resource's unreadable metadata.
    pub fn prune(&self, value: &mut Value) -> Result<Vec<String>, String> {
        let mut pruning = Pruning::default();
        pruning.value(value, Some(self), false, &FieldPath::Root);
        pruning.unknown.sort();
        pruning.error.map_or(Ok(pruning.unknown), Err)
    }

    pub fn fill_defaults(&self, value: &mut Value) {
        if value.is_null() && !self.is("nullable") {
            *value = self["default"].clone();
        }
        if let Some(items) = &self.items {
            value.edit_items(|item| items.fill_defaults(item));
        }
        let Value::Map(entries) = value else { return };
        for (name, property) in &self.properties {
            if !property["default"].is_null() && !entries.contains(name) {
                entries.insert(name, &property["default"]);
            }
        }
        for index in 0..entries.len() {
            entries.edit_at(index, |key, value| {
                self.of_entry(key).into_iter().for_each(|entry| entry.fill_defaults(value))
            });
        }
    }

    fn drops_null(&self) -> bool {
        !self.is("nullable") && self["default"].is_null()
    }
}

impl Pruning {
    /// A list that keeps unknown fields passes that on to its items.
    fn value(&mut self, value: &mut Value, schema: Option<&Schema>, keeps_unknown: bool, path: &FieldPath) {
        let keeps_unknown = keeps_unknown || schema.is_some_and(|schema| schema.is(PRESERVES));
        match value {
            Value::Map(entries) => self.entries(entries, schema, keeps_unknown, path),
            Value::List(items) => {
                let schema = schema.and_then(|schema| schema.items.as_deref());
                for index in 0..items.len() {
                    items.edit(index, |item| self.value(item, schema, keeps_unknown, &path.index(index)));
                }
            }
            _ => {}
        }
    }

    fn entries(&mut self, entries: &mut Map, schema: Option<&Schema>, keeps_unknown: bool, path: &FieldPath) {
        let is_resource = schema.is_some_and(|schema| schema.is_resource);
        let takes_any_key = schema.is_some_and(|schema| !schema["additionalProperties"].is_null());
        let mut dropped = Vec::new();
        for index in 0..entries.len() {
            entries.edit_at(index, |key, value| match schema.and_then(|schema| schema.of_entry(key)) {
                _ if is_resource && OWN_FIELDS.contains(&key.as_str()) => self.own_field(key, value, path),
                Some(entry) if value.is_null() && entry.drops_null() => dropped.push(key.clone()),
                entry if entry.is_some() || takes_any_key => self.value(value, entry, false, &path.field(key)),
                _ if keeps_unknown => {}
                _ => {
                    path.field(key).note_in(&mut self.unknown);
                    dropped.push(key.clone());
                }
            });
        }
        if !dropped.is_empty() {
            entries.retain(|key, _| dropped.binary_search_by(|gone| gone.as_str().cmp(key)).is_err());
        }
    }

    /// The pipeline has seen to those of the root.
    fn own_field(&mut self, name: &str, value: &mut Value, resource: &FieldPath) {
        let (path, given) = (resource.field(name), value.clone());
        let cause = match name {
            _ if matches!(resource, FieldPath::Root) => return,
            "metadata" => {
                match conform(value, &facts().named("apimachinery.pkg.apis.meta.v1.ObjectMeta"), &Value::Null) {
                    Ok(unknown) => {
                        return unknown.iter().for_each(|field| path.field(field).note_in(&mut self.unknown));
                    }
                    Err(error) => error.message,
                }
            }
            _ if value.as_str().is_some() => return,
            _ => "must be a string".into(),
        };
        self.error.get_or_insert_with(|| format!("{path}: Invalid value: {given}: {cause}"));
    }
}
