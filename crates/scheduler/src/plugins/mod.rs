//! kube-scheduler's plugins, by their own names.

mod affinity;
mod balance;
mod dynamic_resources;
mod fit;
mod images;
mod impossible;
mod node_name;
mod pod_affinity;
mod ports;
mod spread;
mod strategy;
mod taints;
mod volumes;

pub use affinity::{AddedAffinity, NodeAffinity};
pub(crate) use affinity::{PREFERRED, REQUIRED};
pub use balance::NodeResourcesBalancedAllocation;
pub use dynamic_resources::DynamicResources;
pub use fit::NodeResourcesFit;
pub use images::ImageLocality;
use impossible::Impossible;
pub use node_name::NodeName;
pub use pod_affinity::InterPodAffinity;
pub(crate) use ports::HostPort;
pub use ports::NodePorts;
pub use spread::PodTopologySpread;
pub use strategy::Strategy;
pub use taints::{NodeUnschedulable, TaintToleration};
pub use volumes::{NodeVolumeLimits, VolumeBinding, VolumeRestrictions, VolumeZone};
pub(crate) use volumes::{Plan, Source};
