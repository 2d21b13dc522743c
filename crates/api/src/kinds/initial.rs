//! The objects that an empty cluster has.

use towtank_model::{Resource, Value, value};

use super::ServiceRanges;

/// What kube-apiserver makes for itself at its start, in the order of creation.
pub(crate) fn initial_objects(ranges: &ServiceRanges, secure_port: u16) -> Vec<(Resource, Value)> {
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
    let classes = [
        ("system-node-critical", 2_000_001_000, "must not be moved from their current node"),
        (
            "system-cluster-critical",
            2_000_000_000,
            "must run in the cluster, but can be moved to another node if necessary",
        ),
    ];
    let classes = classes.map(|(name, priority, need)| {
        let class = value!({
            "metadata": {"name": name},
            "value": priority,
            "description": format!("Used for system critical pods that {need}."),
            "preemptionPolicy": "PreemptLowerPriority",
        });
        (Resource::PRIORITY_CLASSES, class)
    });
    namespaces.into_iter().chain([(Resource::SERVICES, service)]).chain(classes).collect()
}
