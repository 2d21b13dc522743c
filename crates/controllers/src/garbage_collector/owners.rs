//! What has become of the owner that a reference names.

use rustc_hash::FxHashSet;
use towtank_model::schema::facts;
use towtank_model::views::{Condition, OwnerReference};
use towtank_model::{Object, Propagation, Resource, Str, Value};
use towtank_store::Mirror;

use crate::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Present,
    /// Deleted in the foreground: it stays until its dependents have gone.
    Waiting,
    Gone,
    /// Its kind is not served, or is namespaced while the dependent is not, so nobody can look for it.
    Unknowable,
}

impl Owner {
    /// `departed` holds the UIDs of owners that were seen to go, whose kind may have gone with them.
    pub fn of(dependent: &Object, reference: OwnerReference, cluster: &Mirror, departed: &FxHashSet<Str>) -> Owner {
        let is_named = |owner: &&Object| {
            owner.name() == reference.name()
                && owner.tree()["kind"] == reference.kind()
                && (owner.namespace().is_empty() || owner.namespace() == dependent.namespace())
        };
        if let Some(owner) = cluster.with_uid(reference.uid()).filter(is_named) {
            return if is_held_for(owner, Propagation::Foreground) { Owner::Waiting } else { Owner::Present };
        }
        if departed.contains(reference.uid()) {
            return Owner::Gone;
        }
        if dependent.meta().lacks_owner_by_import(reference.uid()) {
            return Owner::Present;
        }
        match is_namespaced(reference, cluster) {
            Some(true) if dependent.namespace().is_empty() => Owner::Unknowable,
            Some(_) => Owner::Gone,
            None => Owner::Unknowable,
        }
    }
}

/// Warns of a reference to an owner that exists, but in another Namespace.
pub fn misplaced_owner(dependent: &Object, cluster: &Mirror) -> Option<Event> {
    let namespace = dependent.namespace().as_str();
    let is_elsewhere = |owner: &Object| !owner.namespace().is_empty() && owner.namespace() != namespace;
    let owner = dependent.meta().owners().find(|owner| cluster.with_uid(owner.uid()).is_some_and(is_elsewhere))?;
    let (api_version, kind, name, uid) = (owner.api_version(), owner.kind(), owner.name(), owner.uid());
    let message = format!(
        "ownerRef [{api_version}/{kind}, namespace: {namespace}, name: {name}, uid: {uid}] does not exist in namespace \
         {namespace:?}"
    );
    Some(Event::warning(dependent, "OwnerRefInvalidNamespace", message))
}

pub fn asks_for(object: &Object, propagation: Propagation) -> bool {
    propagation.finalizer().is_some_and(|finalizer| object.meta().has_finalizer(finalizer))
}

/// Whether the object's deletion waits for the collector to deal with its dependents in this way.
pub fn is_held_for(object: &Object, propagation: Propagation) -> bool {
    object.meta().is_deleting() && asks_for(object, propagation)
}

/// `None` if the kind is not served in that version.
fn is_namespaced(reference: OwnerReference, cluster: &Mirror) -> Option<bool> {
    let (api_version, kind) = (reference.api_version(), reference.kind());
    let built_in = facts().group_versions.iter().filter(|served| served.api_version == api_version);
    let mut built_in = built_in.flat_map(|served| &served.resources).filter(|resource| !resource.name.contains('/'));
    if let Some(resource) = built_in.find(|resource| resource.kind == kind) {
        return Some(resource.is_namespaced);
    }
    let (group, version) = api_version.split_once('/')?;
    let is_served = |offered: &Value| offered["name"] == version && offered["served"].as_bool() == Some(true);
    let is_established = |tree: &&Value| Condition::holds(tree, "Established");
    let definitions = cluster.list(&Resource::CUSTOM_RESOURCE_DEFINITIONS, "").map(Object::tree).filter(is_established);
    let mut specs = definitions.map(|definition| &definition["spec"]);
    let spec = specs.find(|spec| spec["group"] == group && spec["names"]["kind"] == kind)?;
    spec["versions"].items().iter().any(is_served).then(|| spec["scope"] == "Namespaced")
}
