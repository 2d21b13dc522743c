//! The Events that tell of Pods being created and deleted.

use towtank_model::{ApiError, Key, Object, Reason, Resource, Write};
use towtank_store::Mirror;

use crate::Event;

/// The whole of [`Controller::announce`](crate::Controller::announce) for a controller whose keys are Pods' owners.
pub fn announce_pod(owner: &Key, write: &Write, outcome: &Result<Object, ApiError>, cluster: &Mirror) -> Option<Event> {
    let is_creation = match write {
        Write::Create { resource, .. } if *resource == Resource::PODS => true,
        Write::Delete { key, .. } if key.resource == Resource::PODS => false,
        _ => return None,
    };
    let owner = cluster.get(owner)?;
    Some(match (outcome, is_creation) {
        (Ok(pod), true) => Event::normal(owner, "SuccessfulCreate", ["Created pod: ", pod.name()].concat()),
        (Ok(pod), false) => Event::normal(owner, "SuccessfulDelete", ["Deleted pod: ", pod.name()].concat()),
        (Err(error), true) if error.has_cause("NamespaceTerminating") => return None,
        (Err(error), true) => Event::warning(owner, "FailedCreate", format!("Error creating: {error}")),
        (Err(error), false) if error.reason == Reason::NotFound => return None,
        (Err(error), false) => Event::warning(owner, "FailedDelete", format!("Error deleting: {error}")),
    })
}
