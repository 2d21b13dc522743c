//! The copy-on-write storage behind lists and maps.

use std::sync::Arc;

/// What sharing learned about a subtree. A change forgets it, so only changed paths are measured again.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub fingerprint: std::num::NonZeroU32,
    pub weight: u32,
}

#[derive(Clone)]
pub(super) struct Node<T> {
    pub summary: Option<Summary>,
    pub items: Vec<T>,
}

/// `None` is empty, so that empty lists and maps allocate nothing.
#[derive(Clone)]
pub(super) struct Branch<T>(pub Option<Arc<Node<T>>>);

impl<T: Clone> Branch<T> {
    pub fn new(items: Vec<T>) -> Self {
        Branch((!items.is_empty()).then(|| Arc::new(Node { summary: None, items })))
    }

    pub fn items(&self) -> &[T] {
        self.0.as_ref().map_or(&[], |node| &node.items)
    }

    pub fn summary(&self) -> Option<Summary> {
        self.0.as_ref()?.summary
    }

    /// Where a shared subtree lies, if it has at least so many `holders`.
    pub fn address_if_held_by(&self, holders: usize) -> Option<usize> {
        let node = self.0.as_ref().filter(|node| node.summary.is_some() && Arc::strong_count(node) >= holders)?;
        Some(Arc::as_ptr(node).addr())
    }

    pub fn to_mut(&mut self) -> &mut Vec<T> {
        let node = Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(Node { summary: None, items: Vec::new() })));
        node.summary = None;
        &mut node.items
    }

    /// The items, if changing them costs no copy.
    pub fn if_unshared(&mut self) -> Option<&mut Vec<T>> {
        let node = self.0.as_mut().filter(|node| node.summary.is_none())?;
        Some(&mut Arc::get_mut(node)?.items)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs) => true,
            _ => self.items().is_empty() && other.items().is_empty(),
        }
    }
}

impl<T: Clone + PartialEq> PartialEq for Branch<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self.summary(), other.summary()) {
            (Some(ours), Some(theirs)) if ours.fingerprint != theirs.fingerprint => false,
            _ => self.is_same(other) || self.items() == other.items(),
        }
    }
}
