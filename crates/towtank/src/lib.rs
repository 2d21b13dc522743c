//! The parts of towtank that are of use in other programs.
//!
//! [`Cluster`] is a whole control plane for a Rust test.
//! [`Recorder`] records Kubernetes Events in any cluster, and is safe to use while it shuts down.

#![deny(missing_docs)]

mod cluster;
mod recorder;

pub use cluster::{Cluster, ClusterBuilder, Error};
pub use recorder::{Event, Recorder};
pub use towtank_controllers::recorder::Counts;
