//! Binds claims to volumes, keeps both while they are in use, and plays the provisioner.

mod binder;
mod claim;
mod ephemeral;
mod explain;
mod protection;
mod provisioner;
mod users;
mod volume;

pub use binder::Binder;
pub use ephemeral::EphemeralVolumes;
pub use protection::{AttributesProtection, ClaimProtection, VolumeProtection};
pub use provisioner::Provisioner;
use towtank_model::volumes::BUILT_IN;
use towtank_model::{Key, Object, Resource};
use towtank_store::Mirror;

const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const PROVISIONER: &str = "volume.kubernetes.io/storage-provisioner";

fn annotation<'a>(object: &'a Object, key: &str) -> Option<&'a str> {
    object.meta().annotations().text(key)
}

fn volume_key(name: &str) -> Key {
    Resource::PERSISTENT_VOLUMES.key("", name)
}

fn find_class<'a>(name: &str, cluster: &'a Mirror) -> Option<&'a Object> {
    cluster.get(&Resource::STORAGE_CLASSES.key("", name))
}

/// Whether a volume's storage is a provisioner's to delete, not the binder's.
fn is_external(volume: &Object) -> bool {
    !volume.tree()["spec"]["csi"].is_null()
        || annotation(volume, "pv.kubernetes.io/migrated-to").is_some()
        || annotation(volume, PROVISIONED_BY).is_some_and(|provisioner| !provisioner.starts_with(BUILT_IN))
}
