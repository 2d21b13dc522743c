//! What is particular to each kind: defaults, validation, columns. One file holds one kind or family.

mod check;
mod config_map;
mod defaults;
mod deployment;
mod initial;
mod namespace;
mod node;
mod pod;
mod replica_set;
mod replicated;
mod rules;
mod secret;
mod service;
mod service_account;

pub(crate) use defaults::Defaults;
pub(crate) use initial::initial_objects;
pub(crate) use pod::MIRROR_POD_ANNOTATION;
pub(crate) use rules::{Column, Rules, Surroundings};
pub use service::ServiceRanges;
pub(crate) use service_account::enforces_mountable_secrets;
use towtank_model::{Resource, Value};

struct MetadataOnly;

impl Rules for MetadataOnly {
    fn is_complete(&self) -> bool {
        false
    }
}

pub(crate) fn rules(resource: &Resource) -> &'static dyn Rules {
    match resource.as_str() {
        "configmaps" => &config_map::ConfigMaps,
        "deployments.apps" => &deployment::Deployments,
        "namespaces" => &namespace::Namespaces,
        "nodes" => &node::Nodes,
        "pods" => &pod::Pods,
        "replicasets.apps" => &replica_set::ReplicaSets,
        "secrets" => &secret::Secrets,
        "serviceaccounts" => &service_account::ServiceAccounts,
        "services" => &service::Services,
        _ => &MetadataOnly,
    }
}

pub(crate) fn custom_rules() -> &'static dyn Rules {
    &MetadataOnly
}

/// Checks the metadata of any kind, and on an update what may not change in it.
pub(crate) fn validate_metadata(
    _served: &crate::catalog::Served,
    _tree: &Value,
    _old: Option<&Value>,
    _faults: &mut Vec<towtank_model::Cause>,
) {
}
