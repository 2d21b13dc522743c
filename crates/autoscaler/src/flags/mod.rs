//! cluster-autoscaler's flags, by their real names and with their real defaults.

mod values;

use towtank_model::{Duration, Str};

pub use self::values::{Bounds, Expander};
use self::values::{Estimator, FlagValue, GpuBounds, Interval};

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

/// What a group may set for itself.
const OVERRIDABLE: [&str; 6] = [
    "ignore-daemonsets-utilization",
    "max-node-provision-time",
    "scale-down-gpu-utilization-threshold",
    "scale-down-unneeded-time",
    "scale-down-unready-time",
    "scale-down-utilization-threshold",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heeded {
    Yes,
    /// A real flag that towtank does not model. The user should be told.
    NotModelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlagError {
    Unknown,
    Invalid { expected: String },
}

macro_rules! flags {
    ($($name:literal $field:ident: $type:ty = $default:literal,)*) => {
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

            /// Every real flag, modelled or not.
            pub fn names() -> impl Iterator<Item = &'static str> {
                [$($name),*].into_iter().chain(NOT_MODELLED.split(' '))
            }
        }
    };
}

flags! {
    "scan-interval" scan_interval: Interval = "10s",
    "frequent-loops-enabled" loops_frequently: bool = "false",
    "ok-total-unready-count" ok_unready_count: usize = "3",
    "max-total-unready-percentage" max_unready_percentage: f64 = "45",
    "expendable-pods-priority-cutoff" priority_cutoff: i64 = "-10",
    "namespace" namespace: Str = "kube-system",
    "write-status-configmap" writes_status: bool = "true",
    "status-config-map-name" status_name: Str = "cluster-autoscaler-status",
    "record-duplicated-events" records_duplicates: bool = "false",
    "startup-taint" startup_taints: Vec<Str> = "",
    "ignore-taint" ignored_taints: Vec<Str> = "",
    "status-taint" status_taints: Vec<Str> = "",

    "expander" expanders: Vec<Expander> = "least-waste",
    "estimator" _estimator: Estimator = "binpacking",
    "new-pod-scale-up-delay" new_pod_delay: Duration = "0s",
    "scale-up-from-zero" scales_from_zero: bool = "true",
    "enforce-node-group-min-size" enforces_minimum: bool = "false",
    "force-ds" forces_daemon_sets: bool = "false",
    "balance-similar-node-groups" balances: bool = "false",
    "balancing-ignore-label" balancing_ignored_labels: Vec<Str> = "",
    "balancing-label" balancing_labels: Vec<Str> = "",
    "memory-difference-ratio" memory_difference: f64 = "0.015",
    "max-free-difference-ratio" free_difference: f64 = "0.05",
    "max-allocatable-difference-ratio" allocatable_difference: f64 = "0.05",

    "max-nodes-total" max_nodes: usize = "0",
    "cores-total" cores: Bounds = "0:320000",
    "memory-total" memory_gibibytes: Bounds = "0:6400000",
    "gpu-total" gpus: Vec<GpuBounds> = "",
    "max-nodes-per-scaleup" max_nodes_a_scale_up: usize = "1000",

    "max-node-provision-time" provision_time: Duration = "15m",
    "force-delete-unregistered-nodes" forces_unregistered_out: bool = "false",
    "initial-node-group-backoff-duration" first_back_off: Duration = "5m",
    "max-node-group-backoff-duration" longest_back_off: Duration = "30m",
    "node-group-backoff-reset-timeout" back_off_reset: Duration = "3h",

    "scale-down-utilization-threshold" threshold: f64 = "0.5",
    "scale-down-gpu-utilization-threshold" gpu_threshold: f64 = "0.5",
    "ignore-daemonsets-utilization" ignores_daemon_sets: bool = "false",
    "ignore-mirror-pods-utilization" ignores_mirror_pods: bool = "false",

    "scale-down-enabled" scales_down: bool = "true",
    "scale-down-unready-enabled" scales_down_unready: bool = "true",
    "scale-down-unneeded-time" unneeded_time: Duration = "10m",
    "scale-down-unready-time" unready_time: Duration = "20m",
    "unremovable-node-recheck-timeout" recheck_time: Duration = "5m",

    "scale-down-delay-after-add" delay_after_add: Duration = "10m",
    "scale-down-delay-after-delete" delay_after_delete: Duration = "0s",
    "scale-down-delay-after-failure" delay_after_failure: Duration = "3m",
    "scale-down-delay-type-local" cools_down_locally: bool = "false",

    "skip-nodes-with-system-pods" skips_system_pods: bool = "true",
    "skip-nodes-with-local-storage" skips_local_storage: bool = "true",
    "skip-nodes-with-custom-controller-pods" skips_custom_controllers: bool = "true",
    "blocking-system-pod-distruption-timeout" system_pod_timeout: Duration = "1h",
    "min-replica-count" min_replicas: i64 = "0",

    "max-scale-down-parallelism" max_deletions: usize = "10",
    "max-drain-parallelism" max_drains: usize = "1",
    "max-bulk-soft-taint-count" max_soft_taints: usize = "10",
    "cordon-node-before-terminating" cordons: bool = "true",
    "node-delete-delay-after-taint" delay_after_taint: Duration = "5s",
    "node-deletion-batcher-interval" batch_interval: Duration = "0s",
    "node-deletion-delay-timeout" deletion_delay_timeout: Duration = "2m",

    "max-pod-eviction-time" eviction_time: Duration = "2m",
    "max-graceful-termination-sec" max_grace_seconds: i64 = "600",
    "daemonset-eviction-for-occupied-nodes" evicts_daemons_when_occupied: bool = "true",
    "daemonset-eviction-for-empty-nodes" evicts_daemons_when_empty: bool = "false",
}

/// The flags that one group sets for itself.
#[derive(Clone, Debug, Default)]
pub struct Overrides(Vec<(&'static str, String)>);

impl Overrides {
    /// A flag that no group may override is `Unknown`.
    pub fn set(&mut self, flag: &str, value: &str) -> Result<(), FlagError> {
        let flag = Overrides::names().find(|name| *name == flag).ok_or(FlagError::Unknown)?;
        Flags::default().set(flag, value)?;
        self.0.push((flag, value.to_owned()));
        Ok(())
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        OVERRIDABLE.into_iter()
    }

    /// The flags as they hold for the group.
    pub fn over(&self, flags: &Flags) -> Flags {
        let mut flags = flags.clone();
        for (flag, value) in &self.0 {
            flags.set(flag, value).expect("an override was checked when it was set");
        }
        flags
    }
}
