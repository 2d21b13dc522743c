//! Revisions, snapshots, indexes and watch history.
//!
//! Invariants: no I/O and no clock; revisions only rise; a reader sees a transaction whole or not at all; the store
//! knows keys and trees, and nothing of what a kind means.

mod backend;
mod change;
mod follow;
mod group;
mod lock;
mod mirror;
mod snapshot;
mod store;
mod table;
mod transaction;

pub use backend::{Contents, Record};
pub use change::Change;
pub use follow::{Cursor, Feed};
pub use group::Group;
pub use mirror::{Index, Mirror};
pub use snapshot::Snapshot;
pub use store::{ReadError, Store};
pub use table::HistoryLimit;
pub use transaction::{CommitError, Operation, Transaction};
