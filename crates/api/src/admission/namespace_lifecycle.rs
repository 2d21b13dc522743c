//! Nothing is written into a Namespace that is missing, nothing new into one that is ending, and three never end.

use towtank_model::{ApiError, Cause, Resource, Value};

use super::{Action, Attributes, Plugin};
use crate::Request;

pub(super) struct NamespaceLifecycle;

impl Plugin for NamespaceLifecycle {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        let name = &attributes.key.namespace;
        if name.is_empty() {
            return Ok(());
        }
        let key = Resource::NAMESPACES.key("", name);
        let namespace = attributes.surroundings.store.get(&key).ok_or_else(|| ApiError::not_found(&key))?;
        if !matches!(attributes.action, Action::Create) || namespace.tree()["status"]["phase"] != "Terminating" {
            return Ok(());
        }
        let cause = Cause {
            reason: "NamespaceTerminating",
            message: format!("namespace {name} is being terminated"),
            field: "metadata.namespace".into(),
        };
        let refusal = format!("unable to create new content in namespace {name} because it is being terminated");
        Err(attributes.forbid(tree, &refusal).with_causes(&[cause]))
    }

    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        let is_permanent = attributes.key.resource == Resource::NAMESPACES
            && matches!(attributes.key.name.as_str(), "default" | "kube-system" | "kube-public");
        if is_permanent && matches!(attributes.action, Action::Delete) {
            return Err(attributes.forbid(tree, "this namespace may not be deleted"));
        }
        Ok(())
    }
}
