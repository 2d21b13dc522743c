//! kube-scheduler's plugins, by their own names.

mod affinity;
mod balance;
mod dynamic_resources;
mod fit;
mod impossible;
mod node_name;
mod taints;

pub use affinity::NodeAffinity;
pub use balance::NodeResourcesBalancedAllocation;
pub use dynamic_resources::DynamicResources;
pub use fit::NodeResourcesFit;
use impossible::Impossible;
pub use node_name::NodeName;
pub use taints::{NodeUnschedulable, TaintToleration};
