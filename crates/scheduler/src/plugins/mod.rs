//! kube-scheduler's plugins, by their own names.

mod affinity;
mod balance;
mod fit;
mod node_name;
mod taints;

pub use affinity::NodeAffinity;
pub use balance::NodeResourcesBalancedAllocation;
pub use fit::NodeResourcesFit;
pub use node_name::NodeName;
pub use taints::{NodeUnschedulable, TaintToleration};
