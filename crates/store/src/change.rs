use towtank_model::{Key, Object, Revision};

use crate::Store;

/// One step of the store's history.
#[derive(Clone, Debug)]
pub enum Change {
    Added(Object),
    Modified {
        before: Object,
        after: Object,
    },
    /// `last` is what watchers are told: the final state, at the revision of the deletion.
    Deleted {
        before: Object,
        last: Object,
    },
}

impl Change {
    /// The object as a watch event carries it.
    pub fn object(&self) -> &Object {
        match self {
            Change::Added(object) | Change::Modified { after: object, .. } | Change::Deleted { last: object, .. } => {
                object
            }
        }
    }

    pub fn before(&self) -> Option<&Object> {
        match self {
            Change::Added(_) => None,
            Change::Modified { before, .. } | Change::Deleted { before, .. } => Some(before),
        }
    }

    pub fn after(&self) -> Option<&Object> {
        match self {
            Change::Added(after) | Change::Modified { after, .. } => Some(after),
            Change::Deleted { .. } => None,
        }
    }

    /// The object before and after, as far as it existed.
    pub fn sides(&self) -> impl Iterator<Item = &Object> {
        self.before().into_iter().chain(self.after())
    }

    /// Whether `aspect` sees a difference. An arrival and a removal always make one.
    pub fn alters<'a, T: PartialEq>(&'a self, aspect: impl Fn(&'a Object) -> T) -> bool {
        self.before().map(&aspect) != self.after().map(&aspect)
    }

    pub fn key(&self) -> &Key {
        self.object().key()
    }

    pub fn revision(&self) -> Revision {
        self.object().revision()
    }

    /// A watch event's `type`.
    pub fn event_type(&self) -> &'static str {
        match self {
            Change::Added(_) => "ADDED",
            Change::Modified { .. } => "MODIFIED",
            Change::Deleted { .. } => "DELETED",
        }
    }
}

impl Store {
    /// Whether this is the revision that created the object, as far as the history still tells.
    pub fn is_new(&self, object: &Object) -> bool {
        let state = self.state.lock();
        let changes = state.changes_after(object.resource(), object.revision().saturating_sub(1));
        let mut of_revision = changes.into_iter().flatten().take_while(|change| change.revision() == object.revision());
        of_revision.any(|change| matches!(change, Change::Added(added) if added.key() == object.key()))
    }
}
