//! The `binding` subresource, the only way to give an existing Pod a Node.

use towtank_model::views::{Condition, Meta, Pod};
use towtank_model::{ApiError, Object, Reason, Resource, Value, value};
use towtank_store::{CommitError, Operation};

use super::commit::{another_uid, commit_error, modified};
use crate::{Api, Request, Target};

impl Api {
    /// `target` is the Pod. Returns it as bound.
    pub async fn bind(&self, request: &Request, target: &Target, binding: &Value) -> Result<Object, ApiError> {
        validate(binding)?;
        if target.key.name.is_empty() {
            return Err(ApiError::bad_request("Name parameter required."));
        }
        loop {
            let current = self.store().get(&target.key).ok_or_else(|| ApiError::not_found(&target.key))?;
            check_bindable(&current, Meta(&binding["metadata"]))?;
            let mut tree = current.tree().clone();
            tree["spec"].set("nodeName", &binding["target"]["name"]);
            for (key, text) in Meta(&binding["metadata"]).annotations() {
                tree["metadata"]["annotations"].set(key, text);
            }
            Condition::set(
                &mut tree,
                value!({"type": "PodScheduled", "status": "True", "lastProbeTime": null}),
                self.now(),
            );
            match self.commit(request, &target.served, Operation::Update { current, tree }).await? {
                Err(CommitError::Stale(_)) => {}
                outcome => return outcome.map_err(commit_error),
            }
        }
    }
}

/// The real server answers a bad Binding with a bare 500.
fn validate(binding: &Value) -> Result<(), ApiError> {
    let kind = binding["target"]["kind"].text();
    let wrong_kind = (!["", "Node"].contains(&kind))
        .then(|| format!("target.kind: Unsupported value: {kind:?}: supported values: \"Node\", \"<empty>\""));
    let no_name = binding["target"]["name"].is_zero().then(|| "target.name: Required value".to_owned());
    let message = match (wrong_kind, no_name) {
        (None, None) => return Ok(()),
        (Some(first), Some(second)) => format!("[{first}, {second}]"),
        (Some(only), None) | (None, Some(only)) => only,
    };
    Err(ApiError::new(Reason::Unknown, message))
}

fn check_bindable(object: &Object, binding: Meta) -> Result<(), ApiError> {
    let (pod, name) = (object.view::<Pod>(), object.name());
    let version = binding.0["resourceVersion"].text();
    if !version.is_empty() && version != object.revision().to_string() {
        return Err(modified(object.key()));
    }
    if !binding.uid().is_empty() && binding.uid() != object.uid() {
        return Err(another_uid(object, binding.uid()));
    }
    let cause = if pod.meta().is_deleting() {
        format!("pod {name} is being deleted, cannot be assigned to a host")
    } else if !pod.node_name().is_empty() {
        format!("pod {name} is already assigned to node {:?}", pod.node_name())
    } else if !pod.spec().scheduling_gates().is_empty() {
        format!("pod {name} has non-empty .spec.schedulingGates")
    } else {
        return Ok(());
    };
    Err(ApiError::conflict(&Resource::new("pods/binding", "").key("", name), &cause))
}
