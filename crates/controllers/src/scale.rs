//! Where a kind keeps what its `scale` subresource shows.

use towtank_model::Resource;
use towtank_store::Mirror;

/// The group, the kind and the resource of each built-in kind that can be scaled.
pub static SCALABLE: [(&str, &str, Resource); 4] = [
    ("apps", "Deployment", Resource::DEPLOYMENTS),
    ("apps", "ReplicaSet", Resource::REPLICA_SETS),
    ("apps", "StatefulSet", Resource::STATEFUL_SETS),
    ("", "ReplicationController", Resource::REPLICATION_CONTROLLERS),
];

/// Each is like `.spec.replicas`.
#[derive(Clone, Copy)]
pub struct ScalePaths<'a> {
    pub desired: &'a str,
    pub present: &'a str,
    pub selector: Option<&'a str>,
}

impl<'a> ScalePaths<'a> {
    /// `None` for a kind that cannot be scaled.
    pub fn of(resource: &Resource, cluster: &'a Mirror) -> Option<ScalePaths<'a>> {
        if SCALABLE.iter().any(|(.., scalable)| scalable == resource) {
            return Some(ScalePaths {
                desired: ".spec.replicas",
                present: ".status.replicas",
                selector: Some(".spec.selector"),
            });
        }
        let definition = cluster.get(&Resource::CUSTOM_RESOURCE_DEFINITIONS.key("", resource.as_str()))?;
        let scale = definition.tree()["spec"]["versions"]
            .items()
            .iter()
            .find_map(|version| version["subresources"].get("scale"))?;
        Some(ScalePaths {
            desired: scale["specReplicasPath"].as_str()?,
            present: scale["statusReplicasPath"].text(),
            selector: scale["labelSelectorPath"].as_str(),
        })
    }
}
