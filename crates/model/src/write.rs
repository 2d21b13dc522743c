//! What a component asks the API to do. A write is a value, so a driver or a test can delay, refuse or drop it.

use crate::{Key, Object, Resource, Str, Value};

/// Each write goes through the same pipeline as a client's request.
#[derive(Clone, Debug)]
pub enum Write {
    /// `apiVersion` and `kind` are filled in, and `metadata.generateName` works.
    Create { resource: Resource, tree: Value },
    /// Refused with a conflict if `current` is no longer the latest revision.
    Update { current: Object, part: Part, tree: Value },
    /// Assigns a Pod to a Node, through the `binding` subresource.
    Bind { pod: Object, node: Str },
    /// Deletes a Pod through the `eviction` subresource, which its disruption budget can refuse.
    Evict { pod: Object, grace_seconds: i64 },
    /// The UID spares a newer object that reuses the name.
    Delete { key: Key, uid: Str, grace_seconds: Option<i64>, propagation: Option<Propagation> },
}

/// The part of an object that an update may change; the rest is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Main,
    Status,
    /// A Namespace's `spec.finalizers`.
    Finalize,
    /// The CPU and memory of a Pod's containers.
    Resize,
    EphemeralContainers,
    /// A CertificateSigningRequest's conditions.
    Approval,
}

impl Part {
    pub const ALL: [Part; 6] =
        [Part::Main, Part::Status, Part::Finalize, Part::Resize, Part::EphemeralContainers, Part::Approval];

    pub const fn subresource(self) -> &'static str {
        match self {
            Part::Main => "",
            Part::Status => "status",
            Part::Finalize => "finalize",
            Part::Resize => "resize",
            Part::EphemeralContainers => "ephemeralcontainers",
            Part::Approval => "approval",
        }
    }
}

/// What deleting an owner does to its dependents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Propagation {
    Background,
    Foreground,
    Orphan,
}

impl Propagation {
    /// The finalizer that holds the owner back until the garbage collector has dealt with its dependents.
    pub const fn finalizer(self) -> Option<&'static str> {
        match self {
            Propagation::Background => None,
            Propagation::Foreground => Some("foregroundDeletion"),
            Propagation::Orphan => Some("orphan"),
        }
    }
}

impl Write {
    pub fn update(current: &Object, part: Part, edit: impl FnOnce(&mut Value)) -> Write {
        let mut tree = current.tree().clone();
        edit(&mut tree);
        Write::Update { current: current.clone(), part, tree }
    }

    /// Deletes with the kind's own grace period and propagation.
    pub fn delete(object: &Object) -> Write {
        Write::delete_with(object, None, None)
    }

    pub fn delete_with(object: &Object, grace_seconds: Option<i64>, propagation: Option<Propagation>) -> Write {
        let uid = object.tree()["metadata"]["uid"].to_str();
        Write::Delete { key: object.key().clone(), uid, grace_seconds, propagation }
    }
}
