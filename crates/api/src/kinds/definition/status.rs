//! A definition's status: the names that it got, and its conditions.

use towtank_model::views::{Condition, Meta};
use towtank_model::{Resource, Value, value};

use crate::kinds::Surroundings;
use crate::kinds::check::Seen;
use crate::kinds::defaults::Defaults;

/// Each name, the reason that a clash over it is given, and the names of other definitions that it may not repeat.
const NAMES: [(&str, &str, &[&str]); 5] = [
    ("plural", "PluralConflict", RESOURCE_NAMES),
    ("singular", "SingularConflict", RESOURCE_NAMES),
    ("shortNames", "ShortNamesConflict", RESOURCE_NAMES),
    ("kind", "KindConflict", KIND_NAMES),
    ("listKind", "ListKindConflict", KIND_NAMES),
];
const RESOURCE_NAMES: &[&str] = &["plural", "singular", "shortNames"];
const KIND_NAMES: &[&str] = &["kind", "listKind"];

pub(super) fn condition(condition_type: &str, holds: bool, reason: &str, message: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    value!({"type": condition_type, "status": status, "reason": reason, "message": message})
}

/// The definition with the status that kube-apiserver's own controllers would give it.
pub(crate) fn settled(definition: &Value, surroundings: &Surroundings) -> Value {
    let (mut tree, now) = (definition.clone(), surroundings.now);
    let clash = accept_names(&mut tree, surroundings);
    let (reason, message) = clash.clone().unwrap_or(("NoConflicts", "no conflicts found".into()));
    let established = match clash {
        _ if Condition::holds(definition, "Established") => None,
        None if super::validation::has_unreadable_authority(definition) => {
            Some(condition("Established", false, "InvalidCABundle", "The conversion webhook CABundle is invalid"))
        }
        None => Some(condition("Established", true, "InitialNamesAccepted", "the initial names have been accepted")),
        Some(_) => Some(condition("Established", false, "NotAccepted", "not all names are accepted")),
    };
    let accepted = condition("NamesAccepted", clash.is_none(), reason, &message);
    let meta = Meta(&definition["metadata"]);
    let terminating = (meta.is_deleting() && meta.has_finalizer(super::CLEANUP_FINALIZER)).then(|| {
        condition("Terminating", true, "InstanceDeletionInProgress", "CustomResource deletion is in progress")
    });
    for condition in
        [Some(accepted), established, super::approval::standing(definition), terminating].into_iter().flatten()
    {
        Condition::set(&mut tree, condition, now);
    }
    tree
}

/// Takes the names that no other definition of the group holds, and returns the last clash.
fn accept_names(tree: &mut Value, surroundings: &Surroundings) -> Option<(&'static str, String)> {
    let definitions = surroundings.store.snapshot(&Resource::CUSTOM_RESOURCE_DEFINITIONS);
    let rivals: Vec<&Value> = (definitions.list("").map(|other| other.tree()))
        .filter(|other| other["spec"]["group"] == tree["spec"]["group"])
        .filter(|other| other["metadata"]["name"] != tree["metadata"]["name"])
        .map(|other| &other["status"]["acceptedNames"])
        .collect();
    let wanted = tree["spec"]["names"].clone();
    let accepted = &mut tree["status"]["acceptedNames"];
    let mut clash = None;
    for (field, reason, peers) in NAMES {
        let taken: Seen = rivals.iter().flat_map(|held| peers.iter().flat_map(|peer| words(&held[*peer]))).collect();
        match words(&wanted[field]).find(|name| taken.contains(name)) {
            Some(name) => clash = Some((reason, format!("{name:?} is already in use"))),
            None => accepted.set(field, &wanted[field]),
        }
    }
    accepted.set("categories", &wanted["categories"]);
    accepted.fill("plural", "");
    accepted.fill("kind", "");
    clash
}

/// A name, or each of a list of them.
fn words(names: &Value) -> impl Iterator<Item = &str> {
    names.items().iter().chain([names]).filter_map(Value::as_str)
}
