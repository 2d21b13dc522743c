//! The unit of a commit. It holds conditions and trees but no new revisions, so any backend can carry it out.

use towtank_model::{Key, Object, Str, Value};

#[derive(Debug, Default)]
pub struct Transaction {
    /// At most one for each key.
    pub operations: Vec<Operation>,
    /// Names that at most one object may hold, such as a Service's address. The commit fails if one is held.
    pub claims: Vec<Str>,
    pub releases: Vec<Str>,
}

#[derive(Debug)]
pub enum Operation {
    /// On condition that the key is free.
    Create { key: Key, tree: Value },
    /// On condition that `current` is the latest revision.
    Update { current: Object, tree: Value },
    /// On the same condition. `last` is the state that watchers are told of.
    Delete { current: Object, last: Value },
}

/// Why nothing was written.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    #[error("{0} already exists")]
    Exists(Key),
    #[error("{0} has changed or gone")]
    Stale(Key),
    #[error("{0} is already claimed")]
    Claimed(Str),
    /// The backend failed; the memory store never does.
    #[error("{0}")]
    Unavailable(String),
}

impl Operation {
    pub fn key(&self) -> &Key {
        match self {
            Operation::Create { key, .. } => key,
            Operation::Update { current, .. } | Operation::Delete { current, .. } => current.key(),
        }
    }
}

impl From<Operation> for Transaction {
    fn from(operation: Operation) -> Transaction {
        Transaction { operations: vec![operation], ..Transaction::default() }
    }
}
