use std::ops::Bound;

use imbl::OrdMap;
use towtank_model::{Key, Object, Resource, Revision};

/// One resource at one revision. It holds no lock, and later commits do not show in it.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) resource: Resource,
    pub(crate) objects: OrdMap<Key, Object>,
    pub revision: Revision,
}

impl Snapshot {
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.objects.get(key)
    }

    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// The objects of one namespace, or of all if it is empty, in the order in which Kubernetes lists them.
    pub fn list<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Object> {
        self.list_after(namespace, None)
    }

    /// The same list, continued after a key.
    pub fn list_after<'a>(&'a self, namespace: &'a str, after: Option<Key>) -> impl Iterator<Item = &'a Object> {
        let start = self.resource.key(namespace, "").max(after.unwrap_or_else(|| self.resource.key("", "")));
        (self.objects.range((Bound::Excluded(start), Bound::Unbounded)))
            .map(|(_, object)| object)
            .take_while(move |object| namespace.is_empty() || object.namespace() == namespace)
    }
}
