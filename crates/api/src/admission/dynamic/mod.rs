//! Admission that objects in the cluster configure: webhooks, and validating policies.

mod expressions;
mod hook;
mod inquiry;
mod matching;
mod mutating;
mod parameters;
mod policy;
mod validating;
mod verdicts;

use std::sync::Arc;

use hook::Hook;
pub(crate) use inquiry::{Inquiry, Subject};
pub(crate) use mutating::Reinvocation;
use policy::{Binding, Policy};
use rustc_hash::FxHashMap;
use towtank_model::{Object, Resource, Revision};

use crate::webhook::calls_webhooks;
use crate::{Api, Target};

static CONFIGURATIONS: [Resource; 4] = [
    Resource::MUTATING_WEBHOOK_CONFIGURATIONS,
    Resource::VALIDATING_WEBHOOK_CONFIGURATIONS,
    Resource::VALIDATING_ADMISSION_POLICIES,
    Resource::VALIDATING_ADMISSION_POLICY_BINDINGS,
];

/// One of the three plugins, each of which can be switched off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dynamic {
    MutatingWebhooks,
    Policies,
    ValidatingWebhooks,
}

/// Each object's compiled form with its revision, in the order of the objects' names.
type Compiled<T> = Vec<(Revision, Arc<T>)>;

/// Immutable: a change to a configuration makes a new one.
#[derive(Default)]
pub(crate) struct Configured {
    revision: Revision,
    mutating: Compiled<Vec<Hook>>,
    validating: Compiled<Vec<Hook>>,
    policies: Compiled<Policy>,
    bindings: Compiled<Binding>,
}

impl Api {
    /// Follows the store, so a configuration counts from the moment that its commit is visible. `None` if there is
    /// none, and for the configurations themselves, which must stay within reach however broken they are.
    pub(crate) fn configured_for(&self, target: &Target) -> Option<Arc<Configured>> {
        let revision = self.store().last_changed_among(&CONFIGURATIONS);
        if revision == 0 || CONFIGURATIONS.contains(&target.key.resource) {
            return None;
        }
        let mut configured = self.configured.lock();
        if configured.revision < revision {
            *configured = Arc::new(self.reconfigure(&configured, revision));
        }
        let is_empty = configured.mutating.is_empty() && configured.validating.is_empty();
        (!is_empty || !configured.bindings.is_empty()).then(|| configured.clone())
    }

    /// Expressions are compiled on first use, so this is quick.
    fn reconfigure(&self, known: &Configured, revision: Revision) -> Configured {
        let [mutating, validating, policies, bindings] = &CONFIGURATIONS;
        let stored = |plugin: Dynamic, resource: &Resource| -> Vec<Object> {
            let counts = |object: &&Object| plugin == Dynamic::Policies || calls_webhooks(object.tree());
            let is_enabled = self.config.admission.dynamic.contains(&plugin);
            self.store().snapshot(resource).list("").filter(|_| is_enabled).filter(counts).cloned().collect()
        };
        Configured {
            revision,
            mutating: compiled(&known.mutating, &stored(Dynamic::MutatingWebhooks, mutating), Hook::all_of),
            validating: compiled(&known.validating, &stored(Dynamic::ValidatingWebhooks, validating), Hook::all_of),
            policies: compiled(&known.policies, &stored(Dynamic::Policies, policies), Policy::of),
            bindings: compiled(&known.bindings, &stored(Dynamic::Policies, bindings), Binding::of),
        }
    }
}

fn compiled<T>(known: &Compiled<T>, objects: &[Object], compile: fn(&Object) -> T) -> Compiled<T> {
    let mut known: FxHashMap<Revision, Arc<T>> = known.iter().cloned().collect();
    let entry = |object: &Object| {
        (object.revision(), known.remove(&object.revision()).unwrap_or_else(|| Arc::new(compile(object))))
    };
    objects.iter().map(entry).collect()
}

fn each_hook(configurations: &Compiled<Vec<Hook>>) -> impl Iterator<Item = &Hook> {
    fn hooks((_, hooks): &(Revision, Arc<Vec<Hook>>)) -> std::slice::Iter<'_, Hook> {
        hooks.iter()
    }
    configurations.iter().flat_map(hooks)
}
