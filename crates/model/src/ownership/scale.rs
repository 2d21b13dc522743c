//! The `scale` subresource shows one field of its parent, and so shares that field's owners.

use super::entries::{Entries, Entry};
use super::field_set::FieldSet;
use crate::Value;

const SCALE_VERSION: &str = "autoscaling/v1";
const SCALE_PATH: &[&str] = &["spec", "replicas"];

/// Gives `scale` the managers that own `replicas_path` in `parent`.
pub fn project_onto_scale(parent: &Value, replicas_path: &[&str], scale: &mut Value) {
    let mut entries = Entries::default();
    for entry in owners(parent, replicas_path) {
        entries.absorb(recast(entry, SCALE_VERSION, SCALE_PATH));
    }
    entries.write_to(scale);
}

/// Makes the owners of `scale`'s replicas the owners of `replicas_path` in `parent`.
pub fn project_from_scale(scale: &Value, replicas_path: &[&str], parent: &mut Value) {
    let replicas = FieldSet::of_path(replicas_path);
    let mut others = Entries::of(parent);
    let mut entries = Entries::default();
    for entry in owners(scale, SCALE_PATH) {
        let mut entry = recast(entry, parent["apiVersion"].text(), replicas_path);
        // The real server loses a new owner's time here, which shows in the order of the entries.
        entry.0.remove("time");
        let mut entry = others.take(&entry).unwrap_or(entry);
        entry.set_fields(entry.fields().union(&replicas));
        entries.absorb(entry);
    }
    others.disown(&replicas);
    entries.0.append(&mut others.0);
    entries.write_to(parent);
}

fn owners(object: &Value, path: &[&str]) -> impl Iterator<Item = Entry> {
    let field = FieldSet::of_path(path);
    Entries::of(object).0.into_iter().filter(move |entry| !entry.fields().intersection(&field).is_empty())
}

fn recast(mut entry: Entry, api_version: &str, path: &[&str]) -> Entry {
    entry.0.set("apiVersion", api_version);
    entry.set_fields(FieldSet::of_path(path));
    entry
}
