//! The objects that an empty cluster has.

use towtank_model::{Resource, Timestamp, Value, value};

use super::ServiceRanges;
use super::priority_class::SYSTEM_CLASSES;

/// What kube-apiserver makes for itself at its start, in the order of creation, but for flow control and
/// APIServices.
pub(crate) fn initial_objects(ranges: &ServiceRanges, secure_port: u16, now: Timestamp) -> Vec<(Resource, Value)> {
    let namespaces = ["kube-system", "kube-public", "kube-node-lease", "default"]
        .map(|name| (Resource::NAMESPACES, value!({"metadata": {"name": name}})));
    let service = value!({
        "metadata": {
            "name": "kubernetes",
            "namespace": "default",
            "labels": {"component": "apiserver", "provider": "kubernetes"},
        },
        "spec": {
            "clusterIP": ranges.first_address().to_string(),
            "ports": [{"name": "https", "port": 443, "targetPort": secure_port}],
        },
    });
    let cidr = value!({
        "metadata": {"name": "kubernetes"},
        "spec": {"cidrs": ranges.cidrs()},
        "status": {"conditions": [{
            "type": "Ready",
            "status": "True",
            "message": "Kubernetes default Service CIDR is ready",
            "lastTransitionTime": now,
        }]},
    });
    let classes = SYSTEM_CLASSES.map(|(name, priority, need)| {
        let class = value!({
            "metadata": {"name": name},
            "value": priority,
            "description": format!("Used for system critical pods that {need}."),
        });
        (Resource::PRIORITY_CLASSES, class)
    });
    namespaces
        .into_iter()
        .chain([(Resource::SERVICE_CIDRS, cidr), (Resource::SERVICES, service)])
        .chain(classes)
        .collect()
}
