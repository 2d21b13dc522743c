//! A stored object, and the key that names it.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arcstr::literal;

use crate::views::{Meta, Read};
use crate::{Str, Value, intern};

/// A position in the store's history: an object's `resourceVersion`. Zero belongs to what was never stored.
pub type Revision = u64;

/// A collection of objects in every version, spelled as kubectl does: `pods`, `deployments.apps`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource(Str);

macro_rules! well_known {
    ($($name:ident = $text:literal;)*) => {
        impl Resource {
            $(pub const $name: Resource = Resource(literal!($text));)*
        }
    };
}

well_known! {
    API_SERVICES = "apiservices.apiregistration.k8s.io";
    CERTIFICATE_SIGNING_REQUESTS = "certificatesigningrequests.certificates.k8s.io";
    CLUSTER_ROLES = "clusterroles.rbac.authorization.k8s.io";
    CLUSTER_ROLE_BINDINGS = "clusterrolebindings.rbac.authorization.k8s.io";
    CONFIG_MAPS = "configmaps";
    CONTROLLER_REVISIONS = "controllerrevisions.apps";
    CRON_JOBS = "cronjobs.batch";
    CSI_DRIVERS = "csidrivers.storage.k8s.io";
    CSI_NODES = "csinodes.storage.k8s.io";
    CSI_STORAGE_CAPACITIES = "csistoragecapacities.storage.k8s.io";
    CUSTOM_RESOURCE_DEFINITIONS = "customresourcedefinitions.apiextensions.k8s.io";
    DAEMON_SETS = "daemonsets.apps";
    DEPLOYMENTS = "deployments.apps";
    ENDPOINTS = "endpoints";
    ENDPOINT_SLICES = "endpointslices.discovery.k8s.io";
    EVENTS = "events";
    FLOW_SCHEMAS = "flowschemas.flowcontrol.apiserver.k8s.io";
    INGRESSES = "ingresses.networking.k8s.io";
    INGRESS_CLASSES = "ingressclasses.networking.k8s.io";
    IP_ADDRESSES = "ipaddresses.networking.k8s.io";
    JOBS = "jobs.batch";
    LIMIT_RANGES = "limitranges";
    MUTATING_WEBHOOK_CONFIGURATIONS = "mutatingwebhookconfigurations.admissionregistration.k8s.io";
    NAMESPACES = "namespaces";
    NODES = "nodes";
    PERSISTENT_VOLUMES = "persistentvolumes";
    PERSISTENT_VOLUME_CLAIMS = "persistentvolumeclaims";
    PODS = "pods";
    POD_DISRUPTION_BUDGETS = "poddisruptionbudgets.policy";
    PRIORITY_CLASSES = "priorityclasses.scheduling.k8s.io";
    PRIORITY_LEVELS = "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io";
    REPLICATION_CONTROLLERS = "replicationcontrollers";
    REPLICA_SETS = "replicasets.apps";
    RESOURCE_QUOTAS = "resourcequotas";
    ROLES = "roles.rbac.authorization.k8s.io";
    ROLE_BINDINGS = "rolebindings.rbac.authorization.k8s.io";
    RUNTIME_CLASSES = "runtimeclasses.node.k8s.io";
    SECRETS = "secrets";
    SERVICES = "services";
    SERVICE_CIDRS = "servicecidrs.networking.k8s.io";
    SERVICE_ACCOUNTS = "serviceaccounts";
    STATEFUL_SETS = "statefulsets.apps";
    STORAGE_CLASSES = "storageclasses.storage.k8s.io";
    VALIDATING_ADMISSION_POLICIES = "validatingadmissionpolicies.admissionregistration.k8s.io";
    VALIDATING_ADMISSION_POLICY_BINDINGS = "validatingadmissionpolicybindings.admissionregistration.k8s.io";
    VALIDATING_WEBHOOK_CONFIGURATIONS = "validatingwebhookconfigurations.admissionregistration.k8s.io";
    VOLUME_ATTACHMENTS = "volumeattachments.storage.k8s.io";
    VOLUME_ATTRIBUTES_CLASSES = "volumeattributesclasses.storage.k8s.io";
}

impl Resource {
    pub fn new(plural: &str, group: &str) -> Resource {
        Resource(if group.is_empty() { plural.into() } else { arcstr::format!("{plural}.{group}") })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn plural(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(plural, _)| plural)
    }

    pub fn group(&self) -> &str {
        self.0.split_once('.').map_or("", |(_, group)| group)
    }

    /// `namespace` is empty for a cluster-scoped object.
    pub fn key(&self, namespace: &str, name: &str) -> Key {
        Key { resource: self.clone(), namespace: intern(namespace), name: intern(name) }
    }

    /// The key that an object's own metadata gives it.
    pub fn key_of(&self, tree: &Value) -> Key {
        let metadata = &tree["metadata"];
        Key { resource: self.clone(), namespace: metadata["namespace"].to_str(), name: metadata["name"].to_str() }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub resource: Resource,
    /// Empty for a cluster-scoped object.
    pub namespace: Str,
    pub name: Str,
}

/// Few objects differ in their resource alone.
impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.namespace.as_bytes());
        hasher.write(self.name.as_bytes());
    }
}

/// Kubernetes lists in the order of the text `namespace/name`, in which `shop-a` comes before `shop`.
impl Ord for Key {
    fn cmp(&self, other: &Key) -> Ordering {
        let by_resource =
            if self.resource == other.resource { Ordering::Equal } else { self.resource.cmp(&other.resource) };
        by_resource.then_with(|| {
            if self.namespace == other.namespace {
                return self.name.cmp(&other.name);
            }
            let (ours, theirs) = (self.namespace.as_bytes(), other.namespace.as_bytes());
            let place = ours.iter().zip(theirs).take_while(|(our, their)| our == their).count();
            let byte = |namespace: &[u8]| namespace.get(place).copied().or((place > 0).then_some(b'/'));
            byte(ours).cmp(&byte(theirs)).then_with(|| ours.cmp(theirs))
        })
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Key) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{}/{}{separator}{}", self.resource, self.namespace, self.name)
    }
}

/// One revision of one object. Cloning is a reference count.
///
/// The revision lives beside the tree, not in it, because some stores learn it only after the tree is encoded.
#[derive(Clone, Debug)]
pub struct Object(Arc<Stored>);

#[derive(Debug)]
struct Stored {
    key: Key,
    revision: Revision,
    tree: Value,
}

impl Object {
    /// `tree` has no `metadata.resourceVersion`.
    pub fn new(key: Key, revision: Revision, tree: Value) -> Object {
        Object(Arc::new(Stored { key, revision, tree }))
    }

    #[inline]
    pub fn key(&self) -> &Key {
        &self.0.key
    }

    #[inline]
    pub fn resource(&self) -> &Resource {
        &self.0.key.resource
    }

    #[inline]
    pub fn namespace(&self) -> &Str {
        &self.0.key.namespace
    }

    #[inline]
    pub fn name(&self) -> &Str {
        &self.0.key.name
    }

    #[inline]
    pub fn revision(&self) -> Revision {
        self.0.revision
    }

    #[inline]
    pub fn tree(&self) -> &Value {
        &self.0.tree
    }

    #[inline]
    pub fn meta(&self) -> Meta<'_> {
        Meta(&self.0.tree["metadata"])
    }

    pub fn uid(&self) -> &str {
        self.meta().uid()
    }

    /// The object through a typed view, such as [`Pod`](crate::views::Pod).
    pub fn view<'a, V: Read<'a>>(&'a self) -> V {
        V::read(&self.0.tree)
    }

    /// The tree as clients see it, with `metadata.resourceVersion`.
    pub fn to_value(&self) -> Value {
        let mut value = self.0.tree.clone();
        if self.0.revision != 0 {
            value["metadata"].set("resourceVersion", Str::from(self.0.revision.to_string()));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_kubernetes_lists_them() {
        let mut keys = [("shop", "b"), ("shop", "a"), ("shops", "a"), ("shop-a", "z"), ("", "")]
            .map(|(namespace, name)| Resource::PODS.key(namespace, name));
        keys.sort();
        assert_eq!(
            keys.map(|key| key.to_string()),
            ["pods/", "pods/shop-a/z", "pods/shop/a", "pods/shop/b", "pods/shops/a"]
        );
    }
}
