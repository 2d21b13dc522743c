//! Revisions, snapshots, indexes and watch history.
//!
//! Invariants: no I/O and no clock; revisions only rise; a reader sees a transaction whole or not at all; the store
//! knows keys and trees, and nothing of what a kind means.

mod change;
mod mirror;

pub use change::Change;
pub use mirror::Mirror;
