//! The copy-on-write storage behind lists and maps.

use std::sync::{Arc, Weak};

/// What sharing learned about a subtree. A change forgets it, so only changed paths are measured again.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub fingerprint: std::num::NonZeroU32,
    pub weight: u32,
}

impl Summary {
    /// `false` only for subtrees that differ.
    #[inline]
    pub fn may_match(ours: Option<Summary>, theirs: Option<Summary>) -> bool {
        ours.zip(theirs).is_none_or(|(ours, theirs)| ours.fingerprint == theirs.fingerprint)
    }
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

    pub fn identity(&self) -> Option<(usize, usize)> {
        self.0.as_ref().filter(|node| node.summary.is_some()).map(identity)
    }

    pub fn to_mut(&mut self) -> &mut Vec<T> {
        let node = Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(Node { summary: None, items: Vec::new() })));
        node.summary = None;
        &mut node.items
    }

    /// Marks it as shared, and gives up its spare room.
    pub fn settle(&mut self, summary: Summary) -> Weak<Node<T>> {
        let Some(shared) = &mut self.0 else { return Weak::new() };
        let node = Arc::make_mut(shared);
        node.summary = Some(summary);
        if node.items.capacity() > node.items.len() {
            // An allocator may answer `shrink_to_fit` by leaving the block as it is.
            let mut exact = Vec::with_capacity(node.items.len());
            exact.append(&mut node.items);
            node.items = exact;
        }
        Arc::downgrade(shared)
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

/// Its address, and how many hold it.
pub(super) fn identity<T>(node: &Arc<T>) -> (usize, usize) {
    (Arc::as_ptr(node).addr(), Arc::strong_count(node))
}

impl<T: Clone + PartialEq> PartialEq for Branch<T> {
    fn eq(&self, other: &Self) -> bool {
        Summary::may_match(self.summary(), other.summary()) && (self.is_same(other) || self.items() == other.items())
    }
}
