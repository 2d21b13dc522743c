//! Empties a Namespace that is being deleted, says what holds it up, and then lets it go.

mod status;

use rustc_hash::FxHashSet;
use towtank_model::{ApiError, Key, Object, Part, Propagation, Resource, Str, Value, Write};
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
        let report =
            update_if_changed(namespace, Part::Status, status::reported(namespace, &content, errors, context.now));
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
