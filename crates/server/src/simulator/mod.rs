//! What kube-scheduler-simulator offers beside the Kubernetes API. The operations know nothing of HTTP.

mod changes;
mod operations;
mod routes;

pub(crate) use operations::Simulator;
pub(crate) use routes::{LARGEST_SNAPSHOT_BYTES, Routes};

pub struct SimulatorOptions {
    /// On 127.0.0.1; 0 takes a free one.
    pub port: u16,
    /// A cluster that follows another cannot be reset, as it would miss that one's changes since the start.
    pub follows: bool,
}
