//! The cluster autoscaler, and the simulated cloud provider that it drives.
//!
//! Invariants: no I/O and no clock; the scheduler's filters are the only judge of what fits; a scan asks every question
//! about time through its `Clock`, which is how it knows the next scan that could differ; a deletion changes nothing
//! that a scan reads, and tells of its end in one message.

mod account;
mod autoscaler;
mod clock;
mod explain;
mod flags;
mod group;
mod limits;
mod outbox;
mod picture;
mod provider;
mod scale_down;
mod scale_up;
mod scan;
mod settings;
mod status;
mod taints;
mod trial;

pub use account::{Account, Cause, CoolDown, GroupAccount, Happening, Kept, Milestone, Rule};
pub use autoscaler::{Autoscaler, Deed, NAME};
pub use flags::{FlagError, Flags, Heeded, Overrides};
pub use settings::{Fault, FaultRates, NODE_GROUP_LABEL, NodeGroup, ProviderOrder, Settings};
