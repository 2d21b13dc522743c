//! Wires the API, the scheduler and the controllers into a cluster: work queues, timers and settling.
//!
//! Invariants: no I/O, clock or thread; the [`Engine`] alone owns the components and their mirror of the store, and
//! whoever wants to know what they think asks it; the same changes at the same times give the same writes.

mod activity;
mod autoscaling;
mod component;
mod engine;
mod events;
mod extenders;
mod panics;
mod questions;
mod queue;
mod sample;
mod scheduling_events;
mod seat;
mod selection;
mod simulation;
mod writes;

pub use activity::Activity;
pub use component::SCHEDULER_NAME;
pub use engine::{Engine, Progress};
pub use sample::{Sample, pod_template};
pub use selection::{Selection, SelectionError};
pub use simulation::{Simulation, Unsettled, finish_now};
pub use towtank_controllers::Explanation;
pub use towtank_controllers::recorder::Counts as EventCounts;
