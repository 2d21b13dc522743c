//! What is particular to each kind: defaults, validation, columns. One file holds one kind or family.

mod check;
mod cluster_role;
mod config_map;
mod controller_revision;
mod cron_job;
mod custom;
mod daemon_set;
mod defaults;
mod definition;
mod deployment;
mod disruption_budget;
mod endpoint_slice;
mod endpoints;
mod event;
mod initial;
mod job;
mod limit_range;
mod metadata;
mod namespace;
mod node;
mod partial;
mod persistent_volume;
mod persistent_volume_claim;
mod pod;
mod pod_autoscaler;
mod replica_set;
mod replicated;
mod replication_controller;
mod resource_names;
mod resource_quota;
mod rules;
mod secret;
mod service;
mod service_account;
mod signing_request;
mod stateful_set;
mod storage_class;
mod table;

pub(crate) use check::line as fault_line;
pub(crate) use custom::CustomKind;
pub(crate) use defaults::Defaults;
pub(crate) use definition::{CLEANUP_FINALIZER, settled as settled_definition};
pub(crate) use initial::initial_objects;
pub(crate) use metadata::validate_metadata;
pub(crate) use pod::{
    APP_ARMOR_PREFIX, CONTAINER_LISTS, MIRROR_POD_ANNOTATION, PROBES, SECCOMP_CONTAINER_PREFIX, SECCOMP_POD,
};
pub use pod_autoscaler::metric_from_flat;
pub(crate) use rules::{Column, KindRules, Rules, Surroundings};
pub use service::ServiceRanges;
pub(crate) use service_account::enforces_mountable_secrets;
pub(crate) use signing_request::requested_groups;
use towtank_model::Resource;

pub(crate) fn rules(resource: &Resource) -> &'static dyn Rules {
    match resource.as_str() {
        "certificatesigningrequests.certificates.k8s.io" => &signing_request::SigningRequests,
        "clusterroles.rbac.authorization.k8s.io" => &cluster_role::ClusterRoles,
        "configmaps" => &config_map::ConfigMaps,
        "controllerrevisions.apps" => &controller_revision::ControllerRevisions,
        "daemonsets.apps" => &daemon_set::DaemonSets,
        "cronjobs.batch" => &cron_job::CronJobs,
        "customresourcedefinitions.apiextensions.k8s.io" => &definition::Definitions,
        "events" => &event::Events::Core,
        "events.events.k8s.io" => &event::Events::Newer,
        "endpoints" => &endpoints::Endpoints,
        "endpointslices.discovery.k8s.io" => &endpoint_slice::EndpointSlices,
        "deployments.apps" => &deployment::Deployments,
        "horizontalpodautoscalers.autoscaling" => &pod_autoscaler::PodAutoscalers,
        "jobs.batch" => &job::Jobs,
        "limitranges" => &limit_range::LimitRanges,
        "namespaces" => &namespace::Namespaces,
        "nodes" => &node::Nodes,
        "persistentvolumeclaims" => &persistent_volume_claim::PersistentVolumeClaims,
        "persistentvolumes" => &persistent_volume::PersistentVolumes,
        "poddisruptionbudgets.policy" => &disruption_budget::DisruptionBudgets,
        "pods" => &pod::Pods,
        "replicasets.apps" => &replica_set::ReplicaSets,
        "replicationcontrollers" => &replication_controller::ReplicationControllers,
        "resourcequotas" => &resource_quota::ResourceQuotas,
        "secrets" => &secret::Secrets,
        "serviceaccounts" => &service_account::ServiceAccounts,
        "services" => &service::Services,
        "statefulsets.apps" => &stateful_set::StatefulSets,
        "storageclasses.storage.k8s.io" => &storage_class::StorageClasses,
        _ => partial::rules(resource),
    }
}
