//! The kubelets' side of the cluster. No container runs, but Pods and Nodes get the status that a kubelet would write.

mod addresses;
mod admission;
mod claims;
mod conditions;
mod containers;
mod failure;
mod health;
mod host_ids;
mod kubelet;
mod life;
mod lifecycle;
mod outage;
mod pod_status;
mod registration;
mod runtime;
mod script;
mod taints;
mod tasks;
mod zones;

pub(crate) use failure::is_left_as_exported;
pub use failure::{has_failed, mark_if_unready, zone_of};
pub use kubelet::Kubelet;
pub use lifecycle::NodeLifecycle;
pub use outage::Outage;
pub use registration::{POD_RANGES, Registrar, pod_range, ready_node};
pub use script::RUN_FOR as RUN_FOR_ANNOTATION;
pub(crate) use taints::is_about_readiness;
pub use tasks::{FinishedTasks, TASK_LABEL};

use towtank_model::views::Pod;
use towtank_model::{Object, Resource};
use towtank_store::{Change, Mirror};

const MANAGER: &str = "kubelet";

/// The scheme of container IDs and of the runtime's version, which tells a simulated container from an imported one.
const RUNTIME: &str = "towtank://";

pub(crate) fn node_of<'a>(pod: Pod, cluster: &'a Mirror) -> Option<&'a Object> {
    cluster.get(&Resource::NODES.key("", pod.node_name()))
}

/// Whether a change of a Pod is the first to show it on a Node.
pub(crate) fn is_arrival(change: &Change) -> bool {
    let is_bound = |pod: Option<&Object>| pod.is_some_and(|pod| !pod.view::<Pod>().node_name().is_empty());
    !is_bound(change.before()) && is_bound(change.after())
}
