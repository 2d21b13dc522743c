//! The kubelets' side of the cluster. No container runs, but Pods and Nodes get the status that a kubelet would write.

mod addresses;
mod conditions;
mod containers;
mod kubelet;
mod life;
mod registration;
mod runtime;
mod script;
mod taints;

pub use kubelet::Kubelet;
pub use registration::{Registrar, ready_node};
pub use taints::NodeTaints;

const MANAGER: &str = "kubelet";

/// The scheme of container IDs and of the runtime's version, which tells a simulated container from an imported one.
const RUNTIME: &str = "towtank://";
