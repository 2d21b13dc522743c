//! The Events of a Deployment.

use towtank_model::{ApiError, Object, Reason, Resource, Write};

use crate::Event;
use crate::replica_set::ReplicaSet;

pub const CREATE_ERROR: &str = "ReplicaSetCreateError";

pub fn creation_failure(name: &str, refusal: &str) -> String {
    format!("Failed to create new replica set {name:?}: {refusal}")
}

/// Tells of a ReplicaSet that changed its size, or that could not be created.
pub fn announce(deployment: &Object, write: &Write, outcome: &Result<Object, ApiError>) -> Option<Event> {
    let size = |set: &Object| set.view::<ReplicaSet>().size();
    let (from, set) = match (write, outcome) {
        (Write::Create { .. }, Ok(set)) => (0, set),
        (Write::Update { current, .. }, Ok(set)) if *set.resource() == Resource::REPLICA_SETS => (size(current), set),
        (Write::Create { tree, .. }, Err(error))
            if error.reason != Reason::AlreadyExists && !error.has_cause("NamespaceTerminating") =>
        {
            let message = creation_failure(ReplicaSet(tree).meta().name(), &error.message);
            return Some(Event::warning(deployment, CREATE_ERROR, message));
        }
        _ => return None,
    };
    let (to, name) = (size(set), set.name());
    let way = if to > from { "up" } else { "down" };
    let message = || format!("Scaled {way} replica set {name} from {from} to {to}");
    (to != from).then(|| Event::normal(deployment, "ScalingReplicaSet", message()))
}
