//! The cluster autoscaler, and the simulated cloud provider that it drives.

mod account;
mod flags;
mod settings;

pub use account::{Account, Cause, CoolDown, GroupAccount, Happening, Kept, Milestone, Rule};
pub use flags::{Expander, FlagError, Flags, Heeded, Overrides};
pub use settings::{Fault, FaultRates, NODE_GROUP_LABEL, NodeGroup, ProviderOrder, Settings};
