//! Deletes objects of any kind whose owners have gone, and carries out foreground and orphan deletion.

mod owners;

use std::collections::BTreeSet;

use owners::{Owner, asks_for, is_held_for, misplaced_owner};
use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::{Duration, Key, Object, Part, Propagation, Resource, Str, Timestamp, Write, time};
use towtank_store::{Change, Mirror};

use crate::edit::{release, remove_owners, update_if_changed};
use crate::{Context, Controller, Step};

/// How long the request that marked an object has to remove it.
const REMOVAL_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct GarbageCollector {
    /// The UIDs of deleted objects that something still names as its owner.
    departed: FxHashSet<Str>,
    /// Objects with an owner that nobody can look for, until a CRD serves its kind.
    undecided: BTreeSet<Key>,
    /// When each half-deleted object is removed.
    removals: FxHashMap<Key, Timestamp>,
}

impl Controller for GarbageCollector {
    fn name(&self) -> &'static str {
        "garbage-collector-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::CUSTOM_RESOURCE_DEFINITIONS {
            due.extend(std::mem::take(&mut self.undecided));
        }
        match change.after() {
            Some(object) => due.extend(is_half_deleted(object).then(|| object.key().clone())),
            None => drop(self.removals.remove(change.key())),
        }
        self.notice_as_owner(change, cluster, due);
        self.notice_as_dependent(change, cluster, due);
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        match context.cluster.get(key) {
            Some(object) if is_half_deleted(object) => {
                let due = *self.removals.entry(key.clone()).or_insert(time::after(context.now, REMOVAL_PATIENCE));
                if context.now < due {
                    Step::wake_at(due)
                } else {
                    Step::write(Write::delete_with(object, Some(0), Some(Propagation::Background)))
                }
            }
            Some(owner) if is_held_for(owner, Propagation::Orphan) => orphan_dependents(owner, context.cluster),
            Some(owner) if is_held_for(owner, Propagation::Foreground) => await_dependents(owner, context.cluster),
            Some(dependent) if !dependent.meta().is_deleting() => Step {
                events: misplaced_owner(dependent, context.cluster).into_iter().collect(),
                ..self.collect(dependent, context.cluster)
            },
            _ => Step::idle(),
        }
    }
}

impl GarbageCollector {
    fn notice_as_owner(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let object = change.object();
        let dependents = || cluster.owned_by(object.uid()).map(|dependent| dependent.key().clone());
        let begins = |propagation| {
            is_held_for(object, propagation) && !change.before().is_some_and(|before| is_held_for(before, propagation))
        };
        if change.after().is_none() {
            if dependents().next().is_some() {
                self.departed.insert(object.uid().into());
                due.extend(dependents());
            }
        } else if is_held(object) {
            if begins(Propagation::Foreground) {
                due.extend(dependents());
            }
            due.push(object.key().clone());
        }
    }

    fn notice_as_dependent(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        if let Change::Modified { before, after } = change {
            let is_kept = |field| before.meta().0[field] == after.meta().0[field];
            if is_kept("ownerReferences") && is_kept("annotations") {
                return;
            }
        }
        for reference in change.before().into_iter().flat_map(|before| before.meta().owners()) {
            match cluster.with_uid(reference.uid()) {
                Some(owner) if is_held(owner) => due.push(owner.key().clone()),
                None if cluster.owned_by(reference.uid()).next().is_none() => {
                    self.departed.remove(reference.uid());
                }
                _ => {}
            }
        }
        match change.after() {
            Some(after) if self.owners(after, cluster).any(|(_, owner)| owner != Owner::Present) => {
                due.push(after.key().clone());
            }
            _ => {
                self.undecided.remove(change.key());
            }
        }
    }

    /// Each owner's UID and fate.
    fn owners<'a>(&self, dependent: &'a Object, cluster: &Mirror) -> impl Iterator<Item = (&'a str, Owner)> {
        let references = dependent.meta().owners();
        references.map(|reference| (reference.uid(), Owner::of(dependent, reference, cluster, &self.departed)))
    }

    fn collect(&mut self, dependent: &Object, cluster: &Mirror) -> Step {
        let owners: Vec<_> = self.owners(dependent, cluster).collect();
        let any = |fate| owners.iter().any(|(_, owner)| *owner == fate);
        if any(Owner::Unknowable) {
            self.undecided.insert(dependent.key().clone());
            return Step::idle();
        }
        if owners.is_empty() || any(Owner::Present) {
            let lost: FxHashSet<&str> =
                owners.iter().filter(|(_, owner)| *owner != Owner::Present).map(|(uid, _)| *uid).collect();
            let mut tree = dependent.tree().clone();
            remove_owners(&mut tree, |uid| lost.contains(uid));
            return Step::write_all(update_if_changed(dependent, Part::Main, tree));
        }
        if any(Owner::Waiting) && cluster.owned_by(dependent.uid()).next().is_some() {
            return delete_in_foreground(dependent, cluster);
        }
        let asked = [Propagation::Orphan, Propagation::Foreground].into_iter().find(|way| asks_for(dependent, *way));
        Step::write(Write::delete_with(dependent, None, asked.or(Some(Propagation::Background))))
    }
}

/// A deletion may mark an object and then remove it, in two commits, and the store can fail the second.
fn is_half_deleted(object: &Object) -> bool {
    let meta = object.meta();
    let is_out_of_grace = meta.deletion_grace_seconds() == Some(0) && meta.is_deleting();
    // A Namespace has finalizers in its spec too.
    is_out_of_grace && meta.finalizers().len() == 0 && *object.resource() != Resource::NAMESPACES
}

fn is_held(object: &Object) -> bool {
    is_held_for(object, Propagation::Foreground) || is_held_for(object, Propagation::Orphan)
}

fn delete_in_foreground(object: &Object, cluster: &Mirror) -> Step {
    let mut tree = object.tree().clone();
    // A dependent that already waits may be waiting for this object: owners in a circle would wait for ever.
    if cluster.owned_by(object.uid()).any(|dependent| is_held_for(dependent, Propagation::Foreground)) {
        tree["metadata"]["ownerReferences"].edit_items(|reference| {
            if reference["blockOwnerDeletion"].as_bool() == Some(true) {
                reference.set("blockOwnerDeletion", false);
            }
        });
    }
    let delete = Write::delete_with(object, None, Some(Propagation::Foreground));
    Step::write_all(update_if_changed(object, Part::Main, tree).into_iter().chain([delete]))
}

fn orphan_dependents(owner: &Object, cluster: &Mirror) -> Step {
    let free = |dependent| Write::update(dependent, Part::Main, |tree| remove_owners(tree, |uid| uid == owner.uid()));
    Step::write_all(cluster.owned_by(owner.uid()).map(free).chain(end_hold(owner, Propagation::Orphan)))
}

fn await_dependents(owner: &Object, cluster: &Mirror) -> Step {
    let mut references = cluster.owned_by(owner.uid()).flat_map(|dependent| dependent.meta().owners());
    let is_blocked = references.any(|reference| reference.uid() == owner.uid() && reference.blocks_owner_deletion());
    Step::write_all(if is_blocked { None } else { end_hold(owner, Propagation::Foreground) })
}

fn end_hold(owner: &Object, propagation: Propagation) -> Option<Write> {
    Some(release(owner, propagation.finalizer()?))
}
