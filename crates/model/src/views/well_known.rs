//! The names that Kubernetes defines, and that more than one part of towtank reads or writes.

pub const DEFAULT_SCHEDULER: &str = "default-scheduler";

pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
pub const REGION_LABEL: &str = "topology.kubernetes.io/region";
/// Deprecated, but old Nodes and volumes have no other.
pub const BETA_ZONE_LABEL: &str = "failure-domain.beta.kubernetes.io/zone";
pub const BETA_REGION_LABEL: &str = "failure-domain.beta.kubernetes.io/region";

pub const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
pub const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
pub const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";
pub const MEMORY_PRESSURE_TAINT: &str = "node.kubernetes.io/memory-pressure";
pub const DISK_PRESSURE_TAINT: &str = "node.kubernetes.io/disk-pressure";
pub const PID_PRESSURE_TAINT: &str = "node.kubernetes.io/pid-pressure";
pub const NO_NETWORK_TAINT: &str = "node.kubernetes.io/network-unavailable";

/// On the API's copy of a Pod that a kubelet runs from a file.
pub const MIRROR_POD_ANNOTATION: &str = "kubernetes.io/config.mirror";
pub const DELETION_COST_ANNOTATION: &str = "controller.kubernetes.io/pod-deletion-cost";
pub const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Ties a Deployment's Pod to its ReplicaSet.
pub const TEMPLATE_HASH_LABEL: &str = "pod-template-hash";
/// Ties a DaemonSet's or a StatefulSet's Pod to its ControllerRevision.
pub const REVISION_LABEL: &str = "controller-revision-hash";
pub const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
pub const POD_INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";
/// An annotation, and a label too.
pub const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// Ties an EndpointSlice to its Service.
pub const SERVICE_NAME_LABEL: &str = "kubernetes.io/service-name";
pub const SLICE_MANAGER_LABEL: &str = "endpointslice.kubernetes.io/managed-by";
pub const ENDPOINTS_MANAGER_LABEL: &str = "endpoints.kubernetes.io/managed-by";
pub const TOPOLOGY_MODE_ANNOTATION: &str = "service.kubernetes.io/topology-mode";
/// The older name, which wins where both are set.
pub const TOPOLOGY_HINTS_ANNOTATION: &str = "service.kubernetes.io/topology-aware-hints";
