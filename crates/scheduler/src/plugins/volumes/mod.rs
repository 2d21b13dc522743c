//! The four plugins that look at a Pod's volumes.

mod binding;
mod limits;
mod plan;
mod restrictions;
mod zone;

pub use binding::VolumeBinding;
pub use limits::NodeVolumeLimits;
pub(crate) use plan::{Plan, Source};
pub use restrictions::VolumeRestrictions;
use towtank_model::views::storage::{StorageClass, Volume};
use towtank_model::volumes::claims_of;
use towtank_model::{Key, Object, Resource};
use towtank_store::Mirror;
pub use zone::VolumeZone;

use crate::PodInfo;
use crate::plugin::Event;

/// An error is in the words of kube-scheduler's listers.
fn find<'a>(key: &Key, cluster: &'a Mirror) -> Result<&'a Object, String> {
    cluster.get(key).ok_or_else(|| {
        let kind = if key.resource == Resource::STORAGE_CLASSES {
            "storageclass.storage.k8s.io"
        } else {
            key.resource.plural().trim_end_matches('s')
        };
        format!("{kind} {:?} not found", key.name)
    })
}

fn find_class<'a>(name: &str, cluster: &'a Mirror) -> Result<StorageClass<'a>, String> {
    find(&Resource::STORAGE_CLASSES.key("", name), cluster).map(Object::view)
}

fn find_volume<'a>(name: &str, cluster: &'a Mirror) -> Result<Volume<'a>, String> {
    find(&Resource::PERSISTENT_VOLUMES.key("", name), cluster).map(Object::view)
}

/// The claims that a Pod names, without those of its ephemeral volumes.
fn named_claims(pod: &PodInfo) -> impl Iterator<Item = Key> {
    claims_of(pod.view()).filter(|claim| !claim.is_ephemeral).map(|claim| claim.key)
}

/// Whether one of the Pod's claims changed, or a volume that could be theirs, or an object of the `other` resources.
fn touches_storage(pod: &PodInfo, event: Event, other: &[Resource]) -> bool {
    let Event::Other(change) = event else { return false };
    let is_own = |key: &Key| claims_of(pod.view()).any(|claim| claim.key == *key);
    match &change.key().resource {
        resource if *resource == Resource::PERSISTENT_VOLUME_CLAIMS => is_own(change.key()),
        resource if *resource == Resource::PERSISTENT_VOLUMES => {
            change.object().view::<Volume>().claim().is_none_or(|claim| is_own(&claim))
        }
        resource => other.contains(resource),
    }
}

fn brings_labels(event: Event) -> bool {
    matches!(event, Event::Node { before, after } if before.is_none_or(|before| before.labels != after.labels))
}
