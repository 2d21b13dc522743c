//! The conditions that say what holds up a Namespace's deletion.

use std::collections::BTreeMap;

use towtank_model::views::Condition;
use towtank_model::{Object, Resource, Timestamp, Value, value};

pub(super) fn reported(namespace: &Object, content: &[&Object], errors: Vec<&str>, now: Timestamp) -> Value {
    // Kubernetes counts nothing while it waits for Pods.
    let counted = || content.iter().filter(|object| *object.resource() != Resource::PODS);
    let resources = tally(counted().map(|object| object.resource()), |resource, count| {
        format!("{}.{} has {count} resource instances", resource.plural(), resource.group())
    });
    let finalizers = tally(counted().flat_map(|object| object.meta().finalizers()), |finalizer, count| {
        format!("{finalizer} in {count} resource instances")
    });
    let failed = format!("Failed to delete all resource types, {} remaining", errors.len());
    let errors = errors.into_iter().map(String::from).collect();
    let conditions = [
        fine("NamespaceDeletionDiscoveryFailure", "ResourcesDiscovered", "All resources successfully discovered"),
        fine(
            "NamespaceDeletionGroupVersionParsingFailure",
            "ParsedGroupVersions",
            "All legacy kube types successfully parsed",
        ),
        unless_listed(
            fine(
                "NamespaceDeletionContentFailure",
                "ContentDeleted",
                "All content successfully deleted, may be waiting on finalization",
            ),
            ["ContentDeletionFailed", &failed],
            errors,
        ),
        unless_listed(
            fine("NamespaceContentRemaining", "ContentRemoved", "All content successfully removed"),
            ["SomeResourcesRemain", "Some resources are remaining"],
            resources,
        ),
        unless_listed(
            fine(
                "NamespaceFinalizersRemaining",
                "ContentHasNoFinalizers",
                "All content-preserving finalizers finished",
            ),
            ["SomeFinalizersRemain", "Some content in the namespace has finalizers remaining"],
            finalizers,
        ),
    ];
    let mut tree = namespace.tree().clone();
    tree["status"].set("phase", "Terminating");
    for condition in conditions {
        Condition::set(&mut tree, condition, now);
    }
    tree
}

fn tally<T: Ord>(items: impl Iterator<Item = T>, describe: impl Fn(T, usize) -> String) -> Vec<String> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts.into_iter().map(|(item, count)| describe(item, count)).collect()
}

fn fine(condition_type: &str, reason: &str, message: &str) -> Value {
    value!({"type": condition_type, "status": "False", "reason": reason, "message": message})
}

fn unless_listed(fine: Value, [reason, heading]: [&str; 2], mut obstacles: Vec<String>) -> Value {
    if obstacles.is_empty() {
        return fine;
    }
    obstacles.sort();
    let message = format!("{heading}: {}", obstacles.join(", "));
    value!({"type": &fine["type"], "status": "True", "reason": reason, "message": message})
}
