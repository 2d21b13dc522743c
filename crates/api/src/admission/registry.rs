//! Every admission plugin of kube-apiserver 1.34, by its real name.

use Standing::{Built, NotModelled, Off};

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
