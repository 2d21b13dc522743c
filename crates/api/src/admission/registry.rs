//! Every admission plugin of kube-apiserver 1.34, by its real name.

use Standing::{Built, Charges, Configured, Idle, Off, Optional};

use super::Plugin;
use super::certificates::{CertificateApproval, CertificateSigning, CertificateSubjectRestriction};
use super::dynamic::Dynamic;
use super::ingress_class::DefaultIngressClass;
use super::limit_ranger::LimitRanger;
use super::namespace_lifecycle::NamespaceLifecycle;
use super::not_ready::{DefaultTolerationSeconds, TaintNodesByCondition};
use super::owner_references::OwnerReferencesPermissionEnforcement;
use super::pod_security::PodSecurity;
use super::priority::Priority;
use super::runtime_class::RuntimeClass;
use super::service_account::ServiceAccount;
use super::storage::{DefaultStorageClass, PersistentVolumeClaimResize, StorageObjectInUseProtection};

pub(super) enum Standing {
    Built(&'static dyn Plugin),
    /// Joins the commit, after all the others.
    Charges,
    /// Does what objects in the cluster say.
    Configured(Dynamic),
    /// Runs only if it is enabled by name.
    Optional(&'static dyn Plugin),
    /// Does nothing, by nature or behind a feature gate that is off.
    Idle,
    /// Off by default, and missing here.
    Off,
}

/// In the order in which they run.
pub(super) const PLUGINS: &[(&str, Standing)] = &[
    ("AlwaysAdmit", Idle),
    ("NamespaceAutoProvision", Off),
    ("NamespaceLifecycle", Built(&NamespaceLifecycle)),
    ("NamespaceExists", Off),
    ("LimitPodHardAntiAffinityTopology", Off),
    ("LimitRanger", Built(&LimitRanger)),
    ("ServiceAccount", Built(&ServiceAccount)),
    ("NodeRestriction", Off),
    ("TaintNodesByCondition", Built(&TaintNodesByCondition)),
    ("AlwaysPullImages", Off),
    ("ImagePolicyWebhook", Off),
    ("PodSecurity", Built(&PodSecurity)),
    ("PodNodeSelector", Off),
    ("Priority", Built(&Priority)),
    ("DefaultTolerationSeconds", Built(&DefaultTolerationSeconds)),
    ("PodTolerationRestriction", Off),
    ("EventRateLimit", Off),
    ("ExtendedResourceToleration", Off),
    ("DefaultStorageClass", Built(&DefaultStorageClass)),
    ("StorageObjectInUseProtection", Built(&StorageObjectInUseProtection)),
    ("OwnerReferencesPermissionEnforcement", Optional(&OwnerReferencesPermissionEnforcement)),
    ("PersistentVolumeClaimResize", Built(&PersistentVolumeClaimResize)),
    ("RuntimeClass", Built(&RuntimeClass)),
    ("CertificateApproval", Built(&CertificateApproval)),
    ("CertificateSigning", Built(&CertificateSigning)),
    ("ClusterTrustBundleAttest", Idle),
    ("CertificateSubjectRestriction", Built(&CertificateSubjectRestriction)),
    ("DefaultIngressClass", Built(&DefaultIngressClass)),
    ("DenyServiceExternalIPs", Off),
    ("PodTopologyLabels", Idle),
    ("MutatingAdmissionPolicy", Idle),
    ("MutatingAdmissionWebhook", Configured(Dynamic::MutatingWebhooks)),
    ("ValidatingAdmissionPolicy", Configured(Dynamic::Policies)),
    ("ValidatingAdmissionWebhook", Configured(Dynamic::ValidatingWebhooks)),
    ("ResourceQuota", Charges),
    ("AlwaysDeny", Off),
];
