//! The unit of a commit. It holds conditions and trees but no new revisions, so any backend can carry it out.

use towtank_model::{Key, Object, Revision, Str, Value};

use crate::Change;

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

impl Transaction {
    pub(crate) fn check(
        &self,
        revision_of: impl Fn(&Key) -> Option<Revision>,
        is_claimed: impl Fn(&str) -> bool,
    ) -> Result<(), CommitError> {
        for operation in &self.operations {
            let stored = revision_of(operation.key());
            match operation {
                Operation::Create { key, .. } if stored.is_some() => return Err(CommitError::Exists(key.clone())),
                Operation::Update { current, .. } | Operation::Delete { current, .. }
                    if stored != Some(current.revision()) =>
                {
                    return Err(CommitError::Stale(current.key().clone()));
                }
                _ => {}
            }
        }
        let held = self.new_claims().find(|claim| is_claimed(claim));
        held.map_or(Ok(()), |claim| Err(CommitError::Claimed(claim.clone())))
    }

    /// A claim that is also released stays with its holder.
    pub fn new_claims(&self) -> impl Iterator<Item = &Str> {
        self.claims.iter().filter(|claim| !self.releases.contains(claim))
    }

    pub fn ended_claims(&self) -> impl Iterator<Item = &Str> {
        self.releases.iter().filter(|claim| !self.claims.contains(claim))
    }
}

impl Operation {
    /// What it does, once it has been given a revision.
    pub fn at(self, revision: Revision) -> Change {
        let key = self.key().clone();
        let stored = |tree| Object::new(key, revision, tree);
        match self {
            Operation::Create { tree, .. } => Change::Added(stored(tree)),
            Operation::Update { current, tree } => Change::Modified { before: current, after: stored(tree) },
            Operation::Delete { current, last } => Change::Deleted { before: current, last: stored(last) },
        }
    }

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
