//! Every flag, with its purpose and its default.

use towtank_model::{Duration, Str};

use super::values::{Bounds, Estimator, Expander, FlagValue, GpuBounds, Interval};
use super::{FlagError, Heeded};

/// Real flags that change nothing here.
const NOT_MODELLED: &str = "address alsologtostderr async-node-groups aws-use-static-instance-list \
    bulk-mig-instances-listing-enabled bypassed-scheduler-names capacity-buffer-controller-enabled \
    capacity-buffer-pod-injection-enabled check-capacity-batch-processing check-capacity-processor-instance \
    check-capacity-provisioning-request-batch-timebox check-capacity-provisioning-request-max-batch-size cloud-config \
    cloud-provider cluster-name cluster-snapshot-parallelism clusterapi-cloud-config-authoritative \
    debugging-snapshot-enabled drain-priority-config dynamic-node-delete-delay-after-taint-enabled \
    emit-per-nodegroup-metrics enable-dynamic-resource-allocation enable-proactive-scaleup \
    enable-provisioning-requests feature-gates force-delete-failed-nodes gce-concurrent-refreshes \
    gce-mig-instances-min-refresh-wait-time grpc-expander-cert grpc-expander-url kube-api-content-type \
    kube-client-burst kube-client-qps kubeconfig kubernetes leader-elect leader-elect-lease-duration \
    leader-elect-renew-deadline leader-elect-resource-lock leader-elect-resource-name leader-elect-retry-period \
    log-flush-frequency logging-format logtostderr max-binpacking-time max-bulk-soft-taint-time max-failing-time \
    max-inactivity max-nodegroup-binpacking-duration node-deletion-candidate-ttl node-group-auto-discovery \
    node-info-cache-expire-time nodes parallel-scale-up pod-injection-limit profiling \
    provisioning-request-initial-backoff-time provisioning-request-max-backoff-cache-size \
    provisioning-request-max-backoff-time regional scale-down-candidates-pool-min-count \
    scale-down-candidates-pool-ratio scale-down-non-empty-candidates-count scale-down-simulation-timeout \
    scheduler-config-file stderrthreshold user-agent v vmodule";

macro_rules! flags {
    ($(#[doc = $purpose:literal] $name:literal $field:ident: $type:ty = $default:literal,)*) => {
        #[derive(Clone, Debug)]
        pub struct Flags {
            $(pub(crate) $field: $type,)*
        }

        impl Default for Flags {
            fn default() -> Flags {
                Flags { $($field: FlagValue::read($default).expect("a default is valid"),)* }
            }
        }

        impl Flags {
            /// Takes a name without dashes before it. A flag that may be repeated takes a list with commas.
            pub fn set(&mut self, flag: &str, value: &str) -> Result<Heeded, FlagError> {
                match flag {
                    $($name => self.$field = FlagValue::read(value.trim())?,)*
                    _ if NOT_MODELLED.split(' ').any(|name| name == flag) => return Ok(Heeded::NotModelled),
                    _ => return Err(FlagError::Unknown),
                }
                Ok(Heeded::Yes)
            }

            /// As a command line would give it. A flag that is not modelled has none.
            pub fn default_of(flag: &str) -> Option<&'static str> {
                [$(($name, $default)),*].into_iter().find(|(name, _)| *name == flag).map(|(_, default)| default)
            }

            /// What a flag that is modelled does, in a line.
            pub fn purpose_of(flag: &str) -> Option<&'static str> {
                match flag {
                    $($name => Some($purpose.trim()),)*
                    _ => None,
                }
            }

            /// Every real flag, modelled or not.
            pub fn names() -> impl Iterator<Item = &'static str> {
                [$($name),*].into_iter().chain(NOT_MODELLED.split(' '))
            }
        }
    };
}

flags! {
    /// Time between two looks at the cluster
    "scan-interval" scan_interval: Interval = "10s",
    /// Scan again at once after a scan that scaled
    "frequent-loops-enabled" loops_frequently: bool = "false",
    /// Up to this many unready Nodes never halt the autoscaler
    "ok-total-unready-count" ok_unready_count: usize = "3",
    /// A larger share of unready Nodes halts the autoscaler
    "max-total-unready-percentage" max_unready_percentage: f64 = "45",
    /// Pods of a lower priority get no new Node and keep none
    "expendable-pods-priority-cutoff" priority_cutoff: i64 = "-10",
    /// Where the autoscaler's ConfigMaps are
    "namespace" namespace: Str = "kube-system",
    /// Keep the autoscaler's status in a ConfigMap
    "write-status-configmap" writes_status: bool = "true",
    /// The name of the status ConfigMap
    "status-config-map-name" status_name: Str = "cluster-autoscaler-status",
    /// Write an Event even if the same was written lately
    "record-duplicated-events" records_duplicates: bool = "false",
    /// A taint that a Node has while it starts, and with which it is not ready; repeatable
    "startup-taint" startup_taints: Vec<Str> = "",
    /// The older name of startup-taint
    "ignore-taint" ignored_taints: Vec<Str> = "",
    /// A taint that a new Node is not expected to have; repeatable
    "status-taint" status_taints: Vec<Str> = "",

    /// How to choose among groups that could grow; a list breaks ties in order
    "expander" expanders: Vec<Expander> = "least-waste",
    /// How to count the Nodes that pending Pods need
    "estimator" _estimator: Estimator = "binpacking",
    /// Younger Pods get no new Node
    "new-pod-scale-up-delay" new_pod_delay: Duration = "0s",
    /// Act in a cluster that has no ready Node
    "scale-up-from-zero" scales_from_zero: bool = "true",
    /// Grow a group that is below its minimum
    "enforce-node-group-min-size" enforces_minimum: bool = "false",
    /// Leave room on a new Node for every DaemonSet that could run there
    "force-ds" forces_daemon_sets: bool = "false",
    /// Share a scale-up among similar groups
    "balance-similar-node-groups" balances: bool = "false",
    /// A label in which similar groups may differ; repeatable
    "balancing-ignore-label" balancing_ignored_labels: Vec<Str> = "",
    /// Compare groups by these labels alone; repeatable
    "balancing-label" balancing_labels: Vec<Str> = "",
    /// How far similar groups may differ in memory
    "memory-difference-ratio" memory_difference: f64 = "0.015",
    /// How far similar groups may differ in what is free on a new Node
    "max-free-difference-ratio" free_difference: f64 = "0.05",
    /// How far similar groups may differ in what is allocatable
    "max-allocatable-difference-ratio" allocatable_difference: f64 = "0.05",

    /// The most Nodes in the cluster; 0 for no limit
    "max-nodes-total" max_nodes: usize = "0",
    /// The cluster's cores, as MIN:MAX
    "cores-total" cores: Bounds = "0:320000",
    /// The cluster's memory in GiB, as MIN:MAX
    "memory-total" memory_gibibytes: Bounds = "0:6400000",
    /// The cluster's GPUs of one type, as TYPE:MIN:MAX; repeatable
    "gpu-total" gpus: Vec<GpuBounds> = "",
    /// The most Nodes that one scale-up adds
    "max-nodes-per-scaleup" max_nodes_a_scale_up: usize = "1000",

    /// How long a machine may take to join before its group is backed off
    "max-node-provision-time" provision_time: Duration = "15m",
    /// Give up machines that never joined even below the group's minimum
    "force-delete-unregistered-nodes" forces_unregistered_out: bool = "false",
    /// How long a group rests after its first failure
    "initial-node-group-backoff-duration" first_back_off: Duration = "5m",
    /// The longest that a group rests
    "max-node-group-backoff-duration" longest_back_off: Duration = "30m",
    /// How long without a failure makes the next one a first
    "node-group-backoff-reset-timeout" back_off_reset: Duration = "3h",

    /// A Node whose requests take more than this share stays
    "scale-down-utilization-threshold" threshold: f64 = "0.5",
    /// A Node with more than this share of its GPUs requested stays
    "scale-down-gpu-utilization-threshold" gpu_threshold: f64 = "0.5",
    /// Leave DaemonSets' Pods out of a Node's utilisation
    "ignore-daemonsets-utilization" ignores_daemon_sets: bool = "false",
    /// Leave mirror Pods out of a Node's utilisation
    "ignore-mirror-pods-utilization" ignores_mirror_pods: bool = "false",

    /// Remove Nodes that are not needed
    "scale-down-enabled" scales_down: bool = "true",
    /// Remove unneeded Nodes that are not ready
    "scale-down-unready-enabled" scales_down_unready: bool = "true",
    /// How long a ready Node must have been unneeded
    "scale-down-unneeded-time" unneeded_time: Duration = "10m",
    /// How long an unready Node must have been unneeded
    "scale-down-unready-time" unready_time: Duration = "20m",
    /// How long until a Node that had to stay is looked at again
    "unremovable-node-recheck-timeout" recheck_time: Duration = "5m",

    /// No Node is removed for this long after a scale-up
    "scale-down-delay-after-add" delay_after_add: Duration = "10m",
    /// No Node is removed for this long after a deletion
    "scale-down-delay-after-delete" delay_after_delete: Duration = "0s",
    /// No Node is removed for this long after a scale-down that failed
    "scale-down-delay-after-failure" delay_after_failure: Duration = "3m",
    /// Count the scale-down delays for each group by itself
    "scale-down-delay-type-local" cools_down_locally: bool = "false",

    /// Keep a Node that has a Pod of kube-system without a budget
    "skip-nodes-with-system-pods" skips_system_pods: bool = "true",
    /// Keep a Node that has a Pod with a hostPath or an emptyDir on disk
    "skip-nodes-with-local-storage" skips_local_storage: bool = "true",
    /// Keep a Node that has a Pod of a custom controller
    "skip-nodes-with-custom-controller-pods" skips_custom_controllers: bool = "true",
    /// The age from which a Pod of kube-system keeps no Node
    "blocking-system-pod-distruption-timeout" system_pod_timeout: Duration = "1h",
    /// A Pod whose owner has fewer replicas keeps its Node
    "min-replica-count" min_replicas: i64 = "0",

    /// The most Nodes that are being removed at once
    "max-scale-down-parallelism" max_deletions: usize = "10",
    /// The most Nodes that are being drained at once
    "max-drain-parallelism" max_drains: usize = "1",
    /// The most Nodes that one scan marks or unmarks as unneeded; 0 for none
    "max-bulk-soft-taint-count" max_soft_taints: usize = "10",
    /// Cordon a Node as well as tainting it
    "cordon-node-before-terminating" cordons: bool = "true",
    /// The wait between tainting a Node and draining it
    "node-delete-delay-after-taint" delay_after_taint: Duration = "5s",
    /// How long a group's deletions are gathered into one call
    "node-deletion-batcher-interval" batch_interval: Duration = "0s",
    /// The longest that a delay-deletion annotation holds a Node
    "node-deletion-delay-timeout" deletion_delay_timeout: Duration = "2m",

    /// How long a refused eviction is tried again
    "max-pod-eviction-time" eviction_time: Duration = "2m",
    /// The longest grace that an evicted Pod gets
    "max-graceful-termination-sec" max_grace_seconds: i64 = "600",
    /// Evict DaemonSets' Pods from a Node that is drained
    "daemonset-eviction-for-occupied-nodes" evicts_daemons_when_occupied: bool = "true",
    /// Evict DaemonSets' Pods from a Node that has no others
    "daemonset-eviction-for-empty-nodes" evicts_daemons_when_empty: bool = "false",
}
