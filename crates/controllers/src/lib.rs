//! One module for each controller, and the simulated nodes.
//!
//! Invariants: no I/O and no clock; a controller reads the mirror and returns writes as values; it keeps nothing that
//! it could not rebuild from the store; it is stepped only for a change or at a time that it asked for.

mod controller;
mod cron_job;
mod daemon_set;
mod deployment;
mod disruption;
mod edit;
mod endpoints;
mod event;
mod explanation;
mod garbage_collector;
mod history;
mod job;
mod namespace;
mod nodes;
mod pod_autoscaler;
mod pod_garbage_collector;
pub mod recorder;
mod refusals;
mod replica_set;
mod resource_quota;
mod role_aggregation;
mod root_certificate;
mod scale;
mod selectors;
mod service_account;
mod stateful_set;
mod taint_eviction;
mod volumes;
mod workload;

pub use controller::{Context, Controller, Step};
pub use daemon_set::daemon_pod;
pub use endpoints::{Clients, Traffic};
pub use event::Event;
pub use explanation::{Explanation, write_some};
pub use job::FINALIZER as JOB_FINALIZER;
pub use nodes::{Outage, POD_RANGES, has_failed, mark_if_unready, pod_range, ready_node, zone_of};
pub use nodes::{RUN_FOR_ANNOTATION, TASK_LABEL};
pub use pod_autoscaler::{DEMAND_ANNOTATION, metric_names, with_demand};
pub use pod_garbage_collector::ABSENT_NODE_ANNOTATION;
pub use stateful_set::split_ordinal;

/// Every controller that `--controllers` can name, in the order in which they take turns. `certificate` is
/// the PEM of the authority behind the API server, if there is a server.
pub fn controllers(certificate: Option<towtank_model::Str>) -> Vec<Box<dyn Controller>> {
    vec![
        // First, since admission refuses a Pod until its ServiceAccount exists.
        Box::new(service_account::ServiceAccounts),
        Box::<garbage_collector::GarbageCollector>::default(),
        Box::<deployment::Deployments>::default(),
        Box::<replica_set::ReplicaSets>::default(),
        Box::<endpoints::EndpointSlices>::default(),
        Box::<endpoints::Endpoints>::default(),
        Box::<endpoints::Mirroring>::default(),
        Box::<daemon_set::DaemonSets>::default(),
        Box::<stateful_set::StatefulSets>::default(),
        Box::<cron_job::CronJobs>::default(),
        Box::<job::Jobs>::default(),
        Box::new(job::FinishedJobs),
        Box::<taint_eviction::TaintEviction>::default(),
        Box::<pod_garbage_collector::PodGarbageCollector>::default(),
        Box::<namespace::Namespaces>::default(),
        Box::new(replica_set::ReplicaSets::new(towtank_model::Resource::REPLICATION_CONTROLLERS)),
        Box::<disruption::Disruptions>::default(),
        Box::<resource_quota::ResourceQuotas>::default(),
        Box::new(root_certificate::RootCertificates { certificate }),
        Box::<role_aggregation::RoleAggregation>::default(),
        Box::<volumes::EphemeralVolumes>::default(),
        Box::<volumes::Binder>::default(),
        Box::<volumes::ClaimProtection>::default(),
        Box::new(volumes::VolumeProtection),
        Box::<volumes::AttributesProtection>::default(),
        Box::<pod_autoscaler::PodAutoscalers>::default(),
    ]
}

/// What `--components nodes` runs: the kubelets' side of the cluster.
pub fn simulated_nodes() -> Vec<Box<dyn Controller>> {
    vec![
        Box::<nodes::Registrar>::default(),
        Box::<nodes::NodeLifecycle>::default(),
        Box::<nodes::Kubelet>::default(),
        Box::new(volumes::Provisioner),
        Box::new(nodes::FinishedTasks),
    ]
}
