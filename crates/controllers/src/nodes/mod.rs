//! The kubelets' side of the cluster. No container runs, but Pods and Nodes get the status that a kubelet would write.

mod registration;

pub use registration::ready_node;
