use std::ops::Deref;

use super::Value;
use super::node::Branch;

/// A JSON array.
#[derive(Clone, PartialEq)]
pub struct List(pub(super) Branch<Value>);

impl List {
    pub const fn new() -> Self {
        List(Branch(None))
    }

    /// Copies the items first if anyone else holds them.
    pub fn to_mut(&mut self) -> &mut Vec<Value> {
        self.0.to_mut()
    }

    /// Changes one item, and copies the list only if the item did change.
    pub fn edit(&mut self, index: usize, edit: impl FnOnce(&mut Value)) {
        if let Some(items) = self.0.if_unshared() {
            return edit(&mut items[index]);
        }
        let mut item = self[index].clone();
        edit(&mut item);
        if !item.is_same(&self[index]) {
            self.to_mut()[index] = item;
        }
    }
}

impl Default for List {
    fn default() -> Self {
        List::new()
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.0.items()
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        List(Branch::new(items))
    }
}
