//! The indexed copy of the cluster that components read.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::{Key, Multimap, Object, Resource, Revision, Str, Value};

use crate::Change;

/// One owner applies the store's changes in order, so a step that borrows it sees one consistent state with no lock.
/// It shares its objects with the store. Everything iterates in key order.
#[derive(Default)]
pub struct Mirror {
    objects: FxHashSet<ByKey>,
    keys: BTreeSet<Key>,
    by_uid: FxHashMap<Str, Key>,
    by_owner: Index,
    by_node: Index,
    revision: Revision,
}

/// An object has its key, so a table need not hold it again.
struct ByKey(Object);

impl Borrow<Key> for ByKey {
    fn borrow(&self) -> &Key {
        self.0.key()
    }
}

impl Hash for ByKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.key().hash(hasher);
    }
}

impl PartialEq for ByKey {
    fn eq(&self, other: &ByKey) -> bool {
        self.0.key() == other.0.key()
    }
}

impl Eq for ByKey {}

/// Holds the objects themselves, since a controller walks all of one owner's at each step.
#[derive(Default)]
pub struct Index(FxHashMap<Str, BTreeMap<Key, Object>>);

impl Index {
    pub fn get(&self, name: &str) -> impl Iterator<Item = &Object> + use<'_> {
        self.0.get(name).into_iter().flat_map(BTreeMap::values)
    }

    /// Files the changed object under each of its `names`, and nowhere else.
    pub fn apply(&mut self, change: &Change, names: impl Fn(&Object) -> Vec<Str>) {
        let current = change.after().map(&names).unwrap_or_default();
        for name in change.before().map(&names).unwrap_or_default().iter().filter(|name| !current.contains(name)) {
            self.0.remove_from(name, |members| members.remove(change.key()));
        }
        for name in current {
            self.0.entry(name).or_default().insert(change.key().clone(), change.object().clone());
        }
    }
}

fn uid(object: &Object) -> Str {
    object.tree()["metadata"]["uid"].to_str()
}

fn owner_uids(object: &Object) -> Vec<Str> {
    object.meta().owners().map(|owner| owner.0["uid"].to_str()).collect()
}

fn node_name(object: &Object) -> Vec<Str> {
    match &object.tree()["spec"]["nodeName"] {
        Value::Str(name) if *object.resource() == Resource::PODS => vec![name.clone()],
        _ => Vec::new(),
    }
}

impl Mirror {
    pub fn apply(&mut self, change: &Change) {
        self.revision = self.revision.max(change.revision());
        self.by_owner.apply(change, owner_uids);
        self.by_node.apply(change, node_name);
        match change {
            Change::Added(object) => {
                self.keys.insert(object.key().clone());
                self.by_uid.insert(uid(object), object.key().clone());
                self.objects.replace(ByKey(object.clone()));
            }
            Change::Modified { after, .. } => {
                self.objects.replace(ByKey(after.clone()));
            }
            Change::Deleted { before, .. } => {
                self.keys.remove(before.key());
                self.by_uid.remove(before.uid());
                self.objects.remove(before.key());
            }
        }
    }

    /// What would make it hold just these objects: deletions first, and then the rest in the order of their revisions.
    pub fn changes_to<'a>(&self, objects: impl Iterator<Item = &'a Object>) -> VecDeque<Change> {
        let (mut staying, mut newer) = (FxHashSet::default(), Vec::new());
        for object in objects {
            let Some(held) = self.get(object.key()).filter(|held| held.uid() == object.uid()) else {
                newer.push(Change::Added(object.clone()));
                continue;
            };
            staying.insert(held.key());
            if held.revision() != object.revision() {
                newer.push(Change::Modified { before: held.clone(), after: object.clone() });
            }
        }
        newer.sort_unstable_by_key(Change::revision);
        let gone = self.all().filter(|held| !staying.contains(held.key()));
        gone.map(|held| Change::Deleted { before: held.clone(), last: held.clone() }).chain(newer).collect()
    }

    /// The latest revision among the changes applied.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.objects.get(key).map(|held| &held.0)
    }

    pub fn with_uid(&self, uid: &str) -> Option<&Object> {
        self.get(self.by_uid.get(uid)?)
    }

    /// Every object of every resource.
    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.keys.iter().filter_map(|key| self.get(key))
    }

    /// A resource's objects in one namespace, or in all if `namespace` is empty.
    pub fn list(&self, resource: &Resource, namespace: &str) -> impl Iterator<Item = &Object> + use<'_> {
        let first = resource.key(namespace, "");
        let from_first = self.keys.range(first.clone()..);
        let is_inside = move |key: &&Key| {
            key.resource == first.resource && (first.namespace.is_empty() || key.namespace == first.namespace)
        };
        from_first.take_while(is_inside).filter_map(|key| self.get(key))
    }

    /// The resources that have at least one object.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        let following = |key: &&Key| self.keys.range(key.resource.key(&char::MAX.to_string(), "")..).next();
        std::iter::successors(self.keys.first(), following).map(|key| &key.resource)
    }

    /// The objects that name this UID among their owners, whether or not the owner exists.
    pub fn owned_by(&self, uid: &str) -> impl Iterator<Item = &Object> + use<'_> {
        self.by_owner.get(uid)
    }

    /// The Pods bound to a Node of this name, whether or not it exists.
    pub fn pods_on(&self, node: &str) -> impl Iterator<Item = &Object> + use<'_> {
        self.by_node.get(node)
    }
}
