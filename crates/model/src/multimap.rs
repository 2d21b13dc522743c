//! Maps from a key to a group, as indexes are, in which an empty group must not stay behind.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub trait Multimap<K, Group> {
    /// Lets `remove` take members out of the key's group, if it has one, and drops the group once it is empty.
    fn remove_from<Q: Hash + Eq + ?Sized, R>(&mut self, key: &Q, remove: impl FnOnce(&mut Group) -> R)
    where
        K: Borrow<Q>;
}

impl<K: Hash + Eq, Group> Multimap<K, Group> for FxHashMap<K, Group>
where
    for<'a> &'a Group: IntoIterator<IntoIter: ExactSizeIterator>,
{
    fn remove_from<Q: Hash + Eq + ?Sized, R>(&mut self, key: &Q, remove: impl FnOnce(&mut Group) -> R)
    where
        K: Borrow<Q>,
    {
        let Some(group) = self.get_mut(key) else { return };
        remove(group);
        if (&*group).into_iter().len() == 0 {
            self.remove(key);
        }
    }
}
