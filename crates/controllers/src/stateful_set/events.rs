//! What a StatefulSet says about its writes.

use towtank_model::{ApiError, Object, Reason, Resource, Write};

use super::view::{StatefulSet, split_ordinal};
use crate::Event;

pub fn announce(set: &Object, write: &Write, outcome: &Result<Object, ApiError>) -> Option<Event> {
    let (verb, reasons, key) = match write {
        Write::Create { resource, tree } => ("create", ["SuccessfulCreate", "FailedCreate"], resource.key_of(tree)),
        Write::Update { current, .. } => ("update", ["SuccessfulUpdate", "FailedUpdate"], current.key().clone()),
        Write::Delete { key, .. } => ("delete", ["SuccessfulDelete", "FailedDelete"], key.clone()),
        Write::Bind { .. } | Write::Evict { .. } => return None,
    };
    let is_claim = key.resource == Resource::PERSISTENT_VOLUME_CLAIMS;
    let (view, ordinal): (StatefulSet, _) = (set.view(), split_ordinal(&key.name)?.1);
    let is_silent = match write {
        // Adoptions, releases, and the claims of a Pod that is being removed.
        Write::Update { current, tree, .. } if !is_claim => current.meta().0["labels"] == tree["metadata"]["labels"],
        Write::Update { .. } => !view.ordinals().contains(&ordinal),
        _ => false,
    };
    if is_silent || !is_claim && key.resource != Resource::PODS {
        return None;
    }
    let (pod, claim) = (format!("Pod {} in StatefulSet {}", view.pod_name(ordinal), set.name()), &key.name);
    let is_new_claim = is_claim && verb == "create";
    Some(match outcome {
        Ok(_) if is_new_claim => Event::normal(set, reasons[0], format!("create Claim {claim} {pod} success")),
        Ok(_) => Event::normal(set, reasons[0], format!("{verb} {pod} successful")),
        Err(error) if matches!(error.reason, Reason::AlreadyExists | Reason::Conflict) => return None,
        Err(error) if is_new_claim => {
            Event::warning(set, reasons[1], format!("create Claim {claim} for {pod} failed error: {}", error.message))
        }
        Err(error) => Event::warning(set, reasons[1], format!("{verb} {pod} failed error: {}", error.message)),
    })
}

/// Tells that a Pod cannot be made until its claim is gone.
pub fn announce_leaving(set: &Object, claim: &Object) -> Option<Event> {
    let pod = set.view::<StatefulSet>().pod_name(split_ordinal(claim.name())?.1);
    let cause = format!("pvc {} is being deleted", claim.name());
    let message = format!("create Pod {pod} in StatefulSet {} failed error: {cause}", set.name());
    claim.meta().is_deleting().then(|| Event::warning(set, "FailedCreate", message))
}
