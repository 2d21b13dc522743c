//! Every admission plugin of kube-apiserver 1.34, by its real name.

use Standing::{Built, NotModelled, Off};
use towtank_model::views::Meta;
use towtank_model::{Resource, Value};

use super::Plugin;
use super::namespace_lifecycle::NamespaceLifecycle;
use super::not_ready::{DefaultTolerationSeconds, TaintNodesByCondition};
use super::priority::Priority;
use super::service_account::ServiceAccount;
use super::storage::{DefaultStorageClass, PersistentVolumeClaimResize, StorageObjectInUseProtection};

pub(super) enum Standing {
    Built(&'static dyn Plugin),
    /// On by default in kube-apiserver, and missing here.
    NotModelled,
    /// Off by default, or idle behind a feature gate that is.
    Off,
}

/// In the order in which they run.
pub(super) const PLUGINS: &[(&str, Standing)] = &[
    ("AlwaysAdmit", Off),
    ("NamespaceAutoProvision", Off),
    ("NamespaceLifecycle", Built(&NamespaceLifecycle)),
    ("NamespaceExists", Off),
    ("LimitPodHardAntiAffinityTopology", Off),
    ("LimitRanger", NotModelled),
    ("ServiceAccount", Built(&ServiceAccount)),
    ("NodeRestriction", Off),
    ("TaintNodesByCondition", Built(&TaintNodesByCondition)),
    ("AlwaysPullImages", Off),
    ("ImagePolicyWebhook", Off),
    ("PodSecurity", NotModelled),
    ("PodNodeSelector", Off),
    ("Priority", Built(&Priority)),
    ("DefaultTolerationSeconds", Built(&DefaultTolerationSeconds)),
    ("PodTolerationRestriction", Off),
    ("EventRateLimit", Off),
    ("ExtendedResourceToleration", Off),
    ("DefaultStorageClass", Built(&DefaultStorageClass)),
    ("StorageObjectInUseProtection", Built(&StorageObjectInUseProtection)),
    ("OwnerReferencesPermissionEnforcement", Off),
    ("PersistentVolumeClaimResize", Built(&PersistentVolumeClaimResize)),
    ("RuntimeClass", NotModelled),
    ("CertificateApproval", NotModelled),
    ("CertificateSigning", NotModelled),
    ("ClusterTrustBundleAttest", Off),
    ("CertificateSubjectRestriction", NotModelled),
    ("DefaultIngressClass", NotModelled),
    ("DenyServiceExternalIPs", Off),
    ("PodTopologyLabels", Off),
    ("MutatingAdmissionPolicy", Off),
    ("MutatingAdmissionWebhook", NotModelled),
    ("ValidatingAdmissionPolicy", NotModelled),
    ("ValidatingAdmissionWebhook", NotModelled),
    ("ResourceQuota", NotModelled),
    ("AlwaysDeny", Off),
];

/// The plugin, among those that are not modelled, that takes its settings from this object.
pub(super) fn configured_by(resource: &Resource, tree: &Value) -> Option<&'static str> {
    let sets_pod_security =
        || Meta(&tree["metadata"]).labels().keys().any(|key| key.starts_with("pod-security.kubernetes.io/"));
    match resource.as_str() {
        "limitranges" => Some("LimitRanger"),
        "mutatingwebhookconfigurations.admissionregistration.k8s.io" => Some("MutatingAdmissionWebhook"),
        "namespaces" if sets_pod_security() => Some("PodSecurity"),
        "resourcequotas" => Some("ResourceQuota"),
        "runtimeclasses.node.k8s.io" => Some("RuntimeClass"),
        "validatingadmissionpolicybindings.admissionregistration.k8s.io" => Some("ValidatingAdmissionPolicy"),
        "validatingwebhookconfigurations.admissionregistration.k8s.io" => Some("ValidatingAdmissionWebhook"),
        _ => None,
    }
}
