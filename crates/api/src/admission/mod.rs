//! The admission plugins that are built into kube-apiserver. One file holds one plugin.

mod certificates;
mod dynamic;
mod ingress_class;
mod limit_ranger;
mod namespace_lifecycle;
mod not_ready;
mod owner_references;
mod pod_security;
mod priority;
mod registry;
mod resource_quota;
mod runtime_class;
mod service_account;
mod storage;

use dynamic::Dynamic;
pub(crate) use dynamic::{Configured, Inquiry, Reinvocation, Subject};
use registry::{PLUGINS, Standing};
use towtank_model::{ApiError, Key, Object, Part, Resource, Value};
use towtank_store::Operation;

use crate::kinds::Surroundings;
use crate::{Api, Request};

/// The plugins that are switched on.
#[derive(Clone)]
pub struct Admission {
    plugins: Vec<&'static dyn Plugin>,
    charges_quotas: bool,
    dynamic: Vec<Dynamic>,
}

/// What a plugin is asked about.
pub(crate) struct Attributes<'a> {
    /// The name is empty for a create that leaves it to `generateName`, until the validating phase.
    pub key: &'a Key,
    pub action: Action<'a>,
    /// The update came through the `scale` subresource.
    pub is_scaling: bool,
    /// Otherwise nobody reads annotations.
    pub is_audited: bool,
    pub surroundings: &'a Surroundings<'a>,
    /// For its authorizer.
    pub api: &'a Api,
}

#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    Create,
    Update { old: &'a Value, part: Part },
    Delete,
}

trait Plugin: Sync {
    fn mutate(&self, _attributes: &Attributes, _tree: &mut Value) -> Result<(), ApiError> {
        Ok(())
    }

    /// The request takes warnings and audit annotations.
    fn validate(&self, _attributes: &Attributes, _tree: &Value, _request: &mut Request) -> Result<(), ApiError> {
        Ok(())
    }
}

impl Default for Admission {
    fn default() -> Admission {
        Admission::of(|_, is_default| is_default)
    }
}

impl Admission {
    pub fn without(disabled: &[String]) -> Result<Admission, String> {
        Admission::choose(&[], disabled)
    }

    /// The default plugins, changed by `--enable-admission-plugins` and `--disable-admission-plugins`.
    pub fn choose(enabled: &[String], disabled: &[String]) -> Result<Admission, String> {
        let names = || PLUGINS.iter().map(|(name, _)| *name);
        if let Some(unknown) = enabled.iter().chain(disabled).find(|given| names().all(|name| name != *given)) {
            let (nearest, _) = towtank_model::names::nearest(unknown, names()).unwrap_or_default();
            return Err(format!("no admission plugin is named {unknown:?}; did you mean {nearest:?}?"));
        }
        let has = |list: &[String], name: &str| list.iter().any(|given| given == name);
        for (name, standing) in PLUGINS.iter().filter(|(name, _)| has(enabled, name)) {
            if has(disabled, name) {
                return Err(format!("the {name} admission plugin is both enabled and disabled"));
            }
            if matches!(standing, Standing::Off) {
                return Err(format!("towtank does not have the {name} admission plugin"));
            }
        }
        Ok(Admission::of(|name, is_default| has(enabled, name) || is_default && !has(disabled, name)))
    }

    fn of(is_enabled: impl Fn(&str, bool) -> bool) -> Admission {
        let mut admission = Admission { plugins: Vec::new(), charges_quotas: false, dynamic: Vec::new() };
        for (_, standing) in
            PLUGINS.iter().filter(|(name, standing)| is_enabled(name, !matches!(standing, Standing::Optional(_))))
        {
            match standing {
                Standing::Built(plugin) | Standing::Optional(plugin) => admission.plugins.push(*plugin),
                Standing::Charges => admission.charges_quotas = true,
                Standing::Configured(plugin) => admission.dynamic.push(*plugin),
                Standing::Idle | Standing::Off => {}
            }
        }
        admission
    }

    /// Runs on creates and updates, and leaves the tree conforming.
    pub(crate) fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        self.plugins.iter().try_for_each(|plugin| plugin.mutate(attributes, tree))
    }

    /// Runs on the tree that is to be stored or deleted.
    pub(crate) fn validate(
        &self,
        attributes: &Attributes,
        tree: &Value,
        request: &mut Request,
    ) -> Result<(), ApiError> {
        self.plugins.iter().try_for_each(|plugin| plugin.validate(attributes, tree, request))
    }

    /// What a create or an update takes from quotas, as updates to commit with it.
    pub(crate) fn charges(&self, attributes: &Attributes, tree: &Value) -> Result<Vec<Operation>, ApiError> {
        if self.charges_quotas { resource_quota::charges(attributes, tree) } else { Ok(Vec::new()) }
    }
}

impl Attributes<'_> {
    fn creates(&self, resource: &Resource) -> bool {
        matches!(self.action, Action::Create) && self.key.resource == *resource
    }

    /// Whether this creates such an object or updates its main part.
    fn writes(&self, resource: &Resource) -> bool {
        matches!(self.action, Action::Create | Action::Update { part: Part::Main, .. })
            && self.key.resource == *resource
    }

    /// The objects of a resource in the same namespace.
    fn neighbours(&self, resource: &Resource) -> Vec<Object> {
        let all = self.surroundings.store.snapshot(resource);
        if all.count() == 0 { Vec::new() } else { all.list(&self.key.namespace).cloned().collect() }
    }

    /// An object that has no name yet goes by its `generateName`.
    fn forbid(&self, tree: &Value, cause: &str) -> ApiError {
        let name = if self.key.name.is_empty() { tree["metadata"]["generateName"].text() } else { &self.key.name };
        ApiError::forbidden(&self.key.resource, if name.is_empty() { "Unknown" } else { name }, cause)
    }
}
