//! The stores that outlive a process: a data folder and etcd. `docs/storage.md` describes their formats.
//!
//! Invariants: each fills a [`Store`](towtank_store::Store), which serves every read; once a cluster is served, that
//! holds only what is durable; neither knows what a kind means.

mod disk;
mod etcd;
mod format;

pub use disk::{Disk, DiskError, Fsync};
pub use etcd::{Etcd, EtcdError, EtcdOptions, Term};
