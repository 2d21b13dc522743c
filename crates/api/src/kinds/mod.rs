//! What is particular to each kind: defaults, validation, columns. One file holds one kind or family.

mod access_review;
mod admission_registration;
mod api_service;
mod check;
mod component_status;
mod config_map;
mod controller_revision;
mod cron_job;
mod csi_driver;
mod csi_node;
mod csi_storage_capacity;
mod custom;
mod daemon_set;
mod defaults;
mod definition;
mod deployment;
mod device;
mod disruption_budget;
mod endpoint_slice;
mod endpoints;
mod event;
pub(crate) mod flow_control;
mod ingress;
mod ingress_class;
mod initial;
mod ip_address;
mod job;
mod lease;
mod limit_range;
mod metadata;
mod namespace;
mod network_policy;
mod node;
mod persistent_volume;
mod persistent_volume_claim;
mod pod;
mod pod_autoscaler;
mod pod_template;
mod priority_class;
mod replica_set;
mod replicated;
mod replication_controller;
mod resource_names;
mod resource_quota;
mod role;
mod role_binding;
mod rules;
mod runtime_class;
mod secret;
mod service;
mod service_account;
mod service_cidr;
mod signing_request;
mod stateful_set;
mod storage_class;
mod table;
mod volume_attachment;
mod volume_attributes_class;

pub(crate) use access_review::{review_faults, unreadable_selectors};
pub(crate) use admission_registration::expressions::{Purpose, Scope};
pub(crate) use api_service::built_in_services;
pub(crate) use check::line as fault_line;
pub(crate) use custom::CustomKind;
pub(crate) use custom::schema::{EMBEDS, INT_OR_STRING, PRESERVES};
pub(crate) use defaults::Defaults;
pub(crate) use definition::{CLEANUP_FINALIZER, settled as settled_definition};
pub(crate) use initial::initial_objects;
pub(crate) use metadata::{keep_metadata, label_and_annotation_faults, validate_metadata};
pub(crate) use pod::{APP_ARMOR_PREFIX, CONTAINER_LISTS, PROBES, SECCOMP_CONTAINER_PREFIX, SECCOMP_POD};
pub use pod_autoscaler::metric_from_flat;
pub(crate) use rules::{Column, FollowUp, KindRules, Rules, Surroundings};
pub use service::{NodePortRange, ServiceRanges};
pub(crate) use service_account::enforces_mountable_secrets;
pub(crate) use signing_request::requested_groups;
pub(crate) use table::age;
use towtank_model::Resource;

/// A review or a Binding, which is answered and never stored.
struct Unstored;

impl Rules for Unstored {}

pub(crate) fn rules(resource: &Resource) -> &'static dyn Rules {
    match resource.as_str() {
        "apiservices.apiregistration.k8s.io" => &api_service::ApiServices,
        "certificatesigningrequests.certificates.k8s.io" => &signing_request::SigningRequests,
        "clusterrolebindings.rbac.authorization.k8s.io" => &role_binding::RoleBindings { is_namespaced: false },
        "clusterroles.rbac.authorization.k8s.io" => &role::Roles { is_namespaced: false },
        "componentstatuses" => &component_status::ComponentStatuses,
        "configmaps" => &config_map::ConfigMaps,
        "controllerrevisions.apps" => &controller_revision::ControllerRevisions,
        "cronjobs.batch" => &cron_job::CronJobs,
        "csidrivers.storage.k8s.io" => &csi_driver::CsiDrivers,
        "csinodes.storage.k8s.io" => &csi_node::CsiNodes,
        "csistoragecapacities.storage.k8s.io" => &csi_storage_capacity::CsiStorageCapacities,
        "customresourcedefinitions.apiextensions.k8s.io" => &definition::Definitions,
        "daemonsets.apps" => &daemon_set::DaemonSets,
        "deployments.apps" => &deployment::Deployments,
        "deviceclasses.resource.k8s.io" => &device::DeviceClasses,
        "endpoints" => &endpoints::Endpoints,
        "endpointslices.discovery.k8s.io" => &endpoint_slice::EndpointSlices,
        "events" => &event::Events::Core,
        "events.events.k8s.io" => &event::Events::Newer,
        "flowschemas.flowcontrol.apiserver.k8s.io" => &flow_control::FlowSchemas,
        "horizontalpodautoscalers.autoscaling" => &pod_autoscaler::PodAutoscalers,
        "ingressclasses.networking.k8s.io" => &ingress_class::IngressClasses,
        "ingresses.networking.k8s.io" => &ingress::Ingresses,
        "ipaddresses.networking.k8s.io" => &ip_address::IpAddresses,
        "jobs.batch" => &job::Jobs,
        "leases.coordination.k8s.io" => &lease::Leases,
        "limitranges" => &limit_range::LimitRanges,
        "mutatingwebhookconfigurations.admissionregistration.k8s.io" => &admission_registration::Webhooks::Mutating,
        "namespaces" => &namespace::Namespaces,
        "networkpolicies.networking.k8s.io" => &network_policy::NetworkPolicies,
        "nodes" => &node::Nodes,
        "persistentvolumeclaims" => &persistent_volume_claim::PersistentVolumeClaims,
        "persistentvolumes" => &persistent_volume::PersistentVolumes,
        "poddisruptionbudgets.policy" => &disruption_budget::DisruptionBudgets,
        "pods" => &pod::Pods,
        "podtemplates" => &pod_template::PodTemplates,
        "priorityclasses.scheduling.k8s.io" => &priority_class::PriorityClasses,
        "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io" => &flow_control::PriorityLevels,
        "replicasets.apps" => &replica_set::ReplicaSets,
        "replicationcontrollers" => &replication_controller::ReplicationControllers,
        "resourceclaims.resource.k8s.io" => &device::Claims,
        "resourceclaimtemplates.resource.k8s.io" => &device::ClaimTemplates,
        "resourcequotas" => &resource_quota::ResourceQuotas,
        "resourceslices.resource.k8s.io" => &device::Slices,
        "rolebindings.rbac.authorization.k8s.io" => &role_binding::RoleBindings { is_namespaced: true },
        "roles.rbac.authorization.k8s.io" => &role::Roles { is_namespaced: true },
        "runtimeclasses.node.k8s.io" => &runtime_class::RuntimeClasses,
        "secrets" => &secret::Secrets,
        "serviceaccounts" => &service_account::ServiceAccounts,
        "servicecidrs.networking.k8s.io" => &service_cidr::ServiceCidrs,
        "services" => &service::Services,
        "statefulsets.apps" => &stateful_set::StatefulSets,
        "storageclasses.storage.k8s.io" => &storage_class::StorageClasses,
        "validatingadmissionpolicies.admissionregistration.k8s.io" => &admission_registration::Policies,
        "validatingadmissionpolicybindings.admissionregistration.k8s.io" => &admission_registration::Bindings,
        "validatingwebhookconfigurations.admissionregistration.k8s.io" => &admission_registration::Webhooks::Validating,
        "volumeattachments.storage.k8s.io" => &volume_attachment::VolumeAttachments,
        "volumeattributesclasses.storage.k8s.io" => &volume_attributes_class::VolumeAttributesClasses,
        _ => &Unstored,
    }
}
