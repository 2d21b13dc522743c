//! Who controls what: adoption of orphans that a selector matches, and release of what it no longer does.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::selector::LabelSelector;
use towtank_model::{Key, Multimap, Object, Part, Resource, Str, Value, Write};
use towtank_store::Change;

use super::controller_reference;
use crate::edit::remove_owners;

/// What a controller wants to know of a dependent, read once for each revision rather than at each step.
pub trait Member: Sized {
    /// `None` for a dependent that is neither counted nor claimed.
    fn read(object: &Object) -> Option<Self>;
    fn object(&self) -> &Object;

    /// Whether it may belong to an owner whose selector matches it.
    fn suits(&self, _owner: &Object) -> bool {
        true
    }
}

impl Member for Object {
    fn read(object: &Object) -> Option<Object> {
        Some(object.clone())
    }

    fn object(&self) -> &Object {
        self
    }
}

/// The dependents of one resource's owners, kept up from changes.
pub struct Claims<M> {
    owners: Resource,
    dependents: Resource,
    namespaces: FxHashMap<Str, Scope<M>>,
    /// Owners that may have something to adopt or release. No other owner matches a selector in its step.
    unsettled: FxHashSet<Key>,
}

/// One namespace. The inner maps are by name.
struct Scope<M> {
    selectors: BTreeMap<Str, LabelSelector>,
    /// By the controller's UID.
    members: FxHashMap<Option<Str>, BTreeMap<Str, M>>,
}

impl<M: Member> Claims<M> {
    pub fn new(owners: Resource, dependents: Resource) -> Self {
        Claims { owners, dependents, namespaces: FxHashMap::default(), unsettled: FxHashSet::default() }
    }

    /// Makes due the owner that changed, or those that a dependent belongs to, belonged to or could belong to.
    pub fn notice(&mut self, change: &Change, due: &mut Vec<Key>) {
        let key = change.key();
        let mut revisions = change.before().into_iter().chain(change.after());
        if key.resource != self.owners && !(key.resource == self.dependents && revisions.any(|it| self.may_have(it))) {
            return;
        }
        let dependent = change.after().filter(|after| key.resource == self.dependents && self.may_have(after));
        let member = dependent.and_then(M::read);
        let empty = || Scope { selectors: BTreeMap::new(), members: FxHashMap::default() };
        let scope = self.namespaces.entry(key.namespace.clone()).or_insert_with(empty);
        let owner_key = |name: &Str| Key { resource: self.owners.clone(), name: name.clone(), ..key.clone() };
        let mut concern = |name: &Str, is_unsettled: bool| {
            if is_unsettled {
                self.unsettled.insert(owner_key(name));
            }
            due.push(owner_key(name));
        };
        if key.resource == self.owners {
            concern(&key.name, scope.record_owner(change));
        } else {
            scope.record_dependent(change, member, concern);
        }
        if key.resource == self.owners && change.after().is_none() {
            self.unsettled.remove(key);
        }
        if scope.selectors.is_empty() && scope.members.is_empty() {
            self.namespaces.remove(&key.namespace);
        }
    }

    /// What an owner of another kind controls is none of these owners' business.
    fn may_have(&self, dependent: &Object) -> bool {
        let kind = self.owners.plural().strip_suffix('s').unwrap_or_default();
        dependent.meta().controller().is_none_or(|controller| controller.kind().eq_ignore_ascii_case(kind))
    }

    /// The adoptions and releases that must be made before [`Claims::members`] can be trusted.
    pub fn settle(&mut self, owner: &Object) -> Vec<Write> {
        if !self.unsettled.contains(owner.key()) || owner.meta().is_deleting() {
            return Vec::new();
        }
        let selector = self.namespaces.get(owner.namespace()).and_then(|scope| scope.selectors.get(owner.name()));
        let is_selected = |member: &&M| {
            member.suits(owner) && selector.is_some_and(|selector| selector.matches(member.object().meta().labels()))
        };
        let strays = self.members(owner).filter(|member| !is_selected(member)).map(M::object);
        let orphans = self.controlled_by(owner.namespace(), None).filter(is_selected).map(M::object);
        let releases =
            strays.map(|stray| Write::update(stray, Part::Main, |tree| remove_owners(tree, |uid| uid == owner.uid())));
        let adoptions = orphans.filter(|orphan| !orphan.meta().is_deleting()).map(|orphan| adopt(orphan, owner));
        let writes: Vec<Write> = releases.chain(adoptions).collect();
        if writes.is_empty() {
            self.unsettled.remove(owner.key());
        }
        writes
    }

    /// In the order of their names.
    pub fn members(&self, owner: &Object) -> impl Iterator<Item = &M> + use<'_, M> {
        self.controlled_by(owner.namespace(), Some(owner.meta().0["uid"].to_str()))
    }

    fn controlled_by(&self, namespace: &str, controller: Option<Str>) -> impl Iterator<Item = &M> + use<'_, M> {
        let members = self.namespaces.get(namespace).and_then(|scope| scope.members.get(&controller));
        members.into_iter().flat_map(BTreeMap::values)
    }
}

impl<M: Member> Scope<M> {
    /// Says whether the selector is new.
    fn record_owner(&mut self, change: &Change) -> bool {
        let [before, after] = [change.before(), change.after()].map(|owner| Some(&owner?.tree()["spec"]["selector"]));
        if before != after {
            match after.and_then(|selector| read_selector(&change.key().resource, selector)) {
                Some(selector) => self.selectors.insert(change.key().name.clone(), selector),
                None => self.selectors.remove(&change.key().name),
            };
        }
        before != after
    }

    /// Tells `concern` the name of each owner concerned, and whether its claims may have changed.
    fn record_dependent(&mut self, change: &Change, member: Option<M>, mut concern: impl FnMut(&Str, bool)) {
        let name = &change.key().name;
        let [before, after] = [change.before(), change.after()].map(|object| Some(object?.meta().controller_uid()));
        if let Some(controller) = before.as_ref().filter(|_| before != after || member.is_none()) {
            self.members.remove_from(controller, |members| members.remove(name));
        }
        let labels = change.object().meta().labels();
        let is_moved = before != after || change.before().is_some_and(|before| before.meta().labels() != labels);
        if let (Some(controller), Some(member)) = (after, member) {
            if controller.is_none() && is_moved {
                let matching = self.selectors.iter().filter(|(_, selector)| selector.matches(labels));
                matching.for_each(|(owner, _)| concern(owner, true));
            }
            self.members.entry(controller).or_default().insert(name.clone(), member);
        }
        let revisions = [change.before().filter(|_| is_moved), change.after()];
        for controller in revisions.into_iter().flatten().filter_map(|object| object.meta().controller()) {
            if let Some((owner, selector)) = self.selectors.get_key_value(controller.name()) {
                concern(owner, is_moved && !selector.matches(labels));
            }
        }
    }
}

/// A ReplicationController has plain labels where the newer kinds have a selector.
pub fn read_selector(owners: &Resource, selector: &Value) -> Option<LabelSelector> {
    if *owners == Resource::REPLICATION_CONTROLLERS {
        return Some(LabelSelector::from_labels(selector.entries())).filter(|selector| !selector.is_empty());
    }
    LabelSelector::from_value(selector)
}

fn adopt(orphan: &Object, owner: &Object) -> Write {
    Write::update(orphan, Part::Main, |tree| {
        remove_owners(tree, |uid| uid == owner.uid());
        tree["metadata"]["ownerReferences"].items_mut().insert(0, controller_reference(owner));
    })
}
