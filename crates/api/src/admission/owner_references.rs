//! An owner reference deletes its object and can hold back its owner, so setting one takes the rights to do those.

use rustc_hash::FxHashSet;
use towtank_cel::Question;
use towtank_model::{ApiError, Part, Resource, Value};

use super::{Action, Attributes, Plugin};
use crate::Request;
use crate::access::question;

pub(super) struct OwnerReferencesPermissionEnforcement;

impl Plugin for OwnerReferencesPermissionEnforcement {
    fn validate(&self, attributes: &Attributes, tree: &Value, request: &mut Request) -> Result<(), ApiError> {
        let (old, part) = match attributes.action {
            Action::Create => (&Value::Null, Part::Main),
            Action::Update { old, part } => (old, part),
            Action::Delete => return Ok(()),
        };
        let (key, api) = (attributes.key, attributes.api);
        // A Pod's status keeps the owners that the Pod had.
        let is_exempt = key.resource == Resource::PODS && part == Part::Status;
        if request.user.is_master() || is_exempt || owners(tree) == owners(old) {
            return Ok(());
        }
        let require = |question: Question, cause: &str| match api.authorize(request.user.info(), &question) {
            decision if decision.is_allowed => Ok(()),
            decision => Err(attributes.forbid(tree, &format!("{cause}: {}, <nil>", decision.reason))),
        };
        if !old.is_null() {
            let deletion = Question { subresource: part.subresource().into(), ..question("delete", key) };
            require(deletion, "cannot set an ownerRef on a resource you can't delete")?;
        }
        let finalizing = |owner| Question { subresource: "finalizers".into(), ..question("update", &owner) };
        if api.authorize(request.user.info(), &finalizing(Resource::new("*", "*").key("", "*"))).is_allowed {
            return Ok(());
        }
        let blocked: FxHashSet<&str> = blocking(old).map(|owner| owner["uid"].text()).collect();
        let catalog = api.catalog();
        for owner in blocking(tree).filter(|owner| !blocked.contains(owner["uid"].text())) {
            let (api_version, kind) = (owner["apiVersion"].text(), owner["kind"].text());
            let served = catalog
                .by_kind(api_version, kind)
                .ok_or_else(|| attributes.forbid(tree, &unmapped(api_version, kind)))?;
            let namespace = if served.is_namespaced { key.namespace.as_str() } else { "" };
            require(
                finalizing(served.resource.key(namespace, owner["name"].text())),
                "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on",
            )?;
        }
        Ok(())
    }
}

fn owners(tree: &Value) -> &[Value] {
    tree["metadata"]["ownerReferences"].items()
}

fn blocking(tree: &Value) -> impl Iterator<Item = &Value> {
    owners(tree).iter().filter(|owner| owner["blockOwnerDeletion"].as_bool() == Some(true))
}

fn unmapped(api_version: &str, kind: &str) -> String {
    format!(
        "cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion {api_version} Kind \
         {kind}: no matches for kind {kind:?} in version {api_version:?}"
    )
}
