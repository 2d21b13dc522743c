//! Empties a Namespace that is being deleted, says what holds it up, and then lets it go.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use towtank_model::views::Condition;
use towtank_model::{ApiError, Key, Object, Part, Propagation, Resource, Str, Timestamp, Value, Write, value};
use towtank_store::{Change, Mirror};

use crate::edit::{remove_items, update_if_changed};
use crate::refusals::Refusals;
use crate::{Context, Controller, Step};

const FINALIZER: &str = "kubernetes";

/// Nothing can be created in such a Namespace, so a controller need not try.
pub fn is_terminating(name: &str, cluster: &Mirror) -> bool {
    cluster.get(&Resource::NAMESPACES.key("", name)).is_some_and(|namespace| namespace.meta().is_deleting())
}

#[derive(Default)]
pub struct Namespaces {
    terminating: FxHashSet<Str>,
    /// By the key of the content that could not be deleted.
    refusals: Refusals,
}

impl Controller for Namespaces {
    fn name(&self) -> &'static str {
        "namespace-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource != Resource::NAMESPACES {
            if self.terminating.contains(&key.namespace) {
                due.push(Resource::NAMESPACES.key("", &key.namespace));
                self.refusals.forget(key);
            }
        } else if change.after().is_some_and(|namespace| namespace.meta().is_deleting()) {
            self.terminating.insert(key.name.clone());
            due.push(key.clone());
        } else {
            self.terminating.remove(&key.name);
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let is_ours = |finalizer: &Value| *finalizer == FINALIZER;
        let Some(namespace) = context.cluster.get(key).filter(|namespace| {
            namespace.meta().is_deleting() && namespace.tree()["spec"]["finalizers"].items().iter().any(is_ours)
        }) else {
            return Step::idle();
        };
        let content = next_to_go(&key.name, context.cluster);
        let (refused, untried): (Vec<&Object>, Vec<&Object>) = content
            .iter()
            .filter(|object| !object.meta().is_deleting())
            .partition(|object| self.refusals.get(object.key()).is_some());
        let delete = |object| Write::delete_with(object, None, Some(Propagation::Background));
        if !untried.is_empty() {
            return Step::write_all(untried.into_iter().map(delete));
        }
        let errors: Vec<&str> = refused.iter().filter_map(|object| self.refusals.get(object.key())).collect();
        let report = update_if_changed(namespace, Part::Status, reported(namespace, &content, errors, context.now));
        if report.is_some() || !content.is_empty() {
            return Step::write_all(report.into_iter().chain(refused.into_iter().map(delete)));
        }
        Step::write(Write::update(namespace, Part::Finalize, |tree| {
            remove_items(&mut tree["spec"], "finalizers", is_ours)
        }))
    }

    fn written(&mut self, _: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        if let Write::Delete { key, .. } = write {
            self.refusals.record(key, write, outcome);
        }
    }
}

/// Pods go before all else, so that none outlives the policies that confine it.
fn next_to_go<'a>(namespace: &str, cluster: &'a Mirror) -> Vec<&'a Object> {
    let pods: Vec<&Object> = cluster.list(&Resource::PODS, namespace).collect();
    if pods.is_empty() {
        cluster.resources().flat_map(|resource| cluster.list(resource, namespace)).collect()
    } else {
        pods
    }
}

fn reported(namespace: &Object, content: &[&Object], errors: Vec<&str>, now: Timestamp) -> Value {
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
