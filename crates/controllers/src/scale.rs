//! Where a kind keeps what its `scale` subresource shows.

use towtank_model::{Resource, Value};
use towtank_store::Mirror;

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
        const BUILT_IN: [Resource; 4] =
            [Resource::DEPLOYMENTS, Resource::REPLICA_SETS, Resource::REPLICATION_CONTROLLERS, Resource::STATEFUL_SETS];
        if { BUILT_IN }.contains(resource) {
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

pub fn at<'a>(tree: &'a Value, path: &str) -> &'a Value {
    path.split('.').skip(1).fold(tree, |value, field| &value[field])
}
