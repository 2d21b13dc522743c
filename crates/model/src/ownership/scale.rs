//! The `scale` subresource shows one field of its parent, and so shares that field's owners.

use std::collections::BTreeMap;

use super::entries::{Entries, Entry};
use super::field_set::FieldSet;
use super::versions::Spoken;
use crate::Value;

const SCALE_VERSION: &str = "autoscaling/v1";
const SCALE_PATH: &[&str] = &["spec", "replicas"];

/// Gives `scale` the managers that own `replicas_path` in `parent`.
pub fn project_onto_scale(parent: &Value, replicas_path: &[&str], scale: &mut Value) {
    Entries(owners(parent, replicas_path).map(|entry| recast(entry, SCALE_VERSION, SCALE_PATH)).collect())
        .write_to(scale);
}

/// Makes the owners of `scale`'s replicas the owners of `replicas_path` in `parent`.
pub fn project_from_scale(scale: &Value, replicas_path: &[&str], parent: &mut Value) {
    let replicas = FieldSet::of_path(replicas_path);
    let api_version = parent["apiVersion"].text();
    let owners: Vec<Entry> = owners(scale, SCALE_PATH).map(|entry| recast(entry, api_version, replicas_path)).collect();
    let mut unmatched: BTreeMap<_, _> = owners.iter().map(|owner| (owner.identity(), owner)).collect();
    let (mut entries, mut others) = (Entries::default(), Entries::default());
    let present = Entries::of(parent);
    for entry in &present.0 {
        let mut copy = entry.clone();
        if unmatched.remove(&entry.identity()).is_some() {
            copy.set_fields(entry.fields().union(&replicas));
            entries.0.push(copy);
        } else {
            others.0.push(copy);
        }
    }
    others.disown(&Spoken::alike(replicas.clone()));
    entries.0.append(&mut others.0);
    for mut newcomer in unmatched.into_values().cloned() {
        // The real server loses the time here, which shows in the order of the entries.
        newcomer.0.remove("time");
        entries.0.push(newcomer);
    }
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
