//! The parts of towtank that are of use in other programs.
//!
//! [`Recorder`] records Kubernetes Events in any cluster, and is safe to use while it shuts down.

#![warn(missing_docs)]

mod recorder;

pub use recorder::{Event, Recorder};
pub use towtank_controllers::recorder::Counts;
