//! Launches towtank and the real Kubernetes programs, for the suites and the benchmark.
//!
//! Invariants: servers listen on loopback and keep their files in a temporary folder; a client sees only the kubeconfig
//! that it is given; a process ends with the value that owns it; a missing program is an error.

mod clients;
mod connection;
mod etcd;
mod kubeconfig;
pub mod kubelet;
mod process;
mod programs;
mod reference;
mod towtank;
mod wait;

pub use clients::Clients;
pub use connection::{APPLY_PATCH, Connection, JSON, MERGE_PATCH, Reply, STRATEGIC_PATCH, probe};
pub use etcd::Etcd;
pub use kubeconfig::Access;
pub use process::{Outcome, Process};
pub use programs::{programs_folder, towtank_binary};
pub use reference::{Part, Reference, WITHOUT_ADMISSION};
pub use towtank::{Towtank, memory_bytes};
pub use wait::{PATIENCE, wait_for};
