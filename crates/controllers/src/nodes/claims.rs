//! The claims that a Pod has to mount before it starts.

use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource};

pub fn of(pod: Pod<'_>) -> impl Iterator<Item = Key> {
    let key = move |name: &str| Resource::PERSISTENT_VOLUME_CLAIMS.key(pod.meta().namespace(), name);
    pod.spec().volumes().iter().filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str()).map(key)
}

pub fn is_bound(claim: &Object) -> bool {
    claim.tree()["status"]["phase"] == "Bound"
}
