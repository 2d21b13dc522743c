//! The scheduler of towtank: queue, plugins and recorded attempts.
//!
//! Invariants: no I/O and no clock; the plugins are the only copy of the placement rules; an attempt is recorded whole
//! or not at all; nothing is retried on a timer unless a write failed.

mod amounts;
mod annotations;
mod attempt;
mod cache;
mod census;
mod changes;
pub mod config;
mod decision;
pub mod explain;
mod extenders;
mod failure;
mod node;
pub mod plugin;
pub mod plugins;
mod pod;
mod preemption;
mod profile;
mod queue;
mod recall;
mod records;
mod reservations;
mod scheduler;
mod scratch;
mod terms;

pub use amounts::{Amounts, ResourceName, format_amount};
pub use census::Census;
pub use explain::{PodExplanation, not_modelled};
pub use extenders::{Call, Extender};
pub use node::NodeInfo;
pub use pod::PodInfo;
pub use preemption::Preemption;
pub use profile::{Checks, Profile, Refusal};
pub use queue::Backoff;
pub use scheduler::{Decision, Scheduler, Settings};
pub use scratch::{Mark, Scratch};
