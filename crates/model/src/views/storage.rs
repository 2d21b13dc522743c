//! PersistentVolumes, the claims on them, and their classes.

use std::cmp::Reverse;

use super::Meta;
use crate::{Key, Object, Quantity, Resource, Value, view};

/// The old way to name a class, which wins over `storageClassName`.
pub const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
pub const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
pub const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";
pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
pub const ATTRIBUTES_PROTECTION: &str = "kubernetes.io/vac-protection";
pub const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";

view! {
    pub struct Claim<'a> {
        meta: Meta<'a> = metadata,
        access_modes: &'a [Value] = spec.accessModes,
        size: Quantity = spec.resources.requests.storage,
        class_field: Option<&'a str> = spec.storageClassName,
        attributes_class: &'a str = spec.volumeAttributesClassName,
        mode: &'a str = spec.volumeMode,
        volume_name: &'a str = spec.volumeName,
        phase: &'a str = status.phase,
    }

    pub struct Volume<'a> {
        meta: Meta<'a> = metadata,
        access_modes: &'a [Value] = spec.accessModes,
        size: Quantity = spec.capacity.storage,
        attributes_class: &'a str = spec.volumeAttributesClassName,
        mode: &'a str = spec.volumeMode,
        reclaim_policy: &'a str = spec.persistentVolumeReclaimPolicy,
        /// Empty while the volume is free, or only reserved by name.
        claim_uid: &'a str = spec.claimRef.uid,
        phase: &'a str = status.phase,
    }

    pub struct StorageClass<'a> {
        meta: Meta<'a> = metadata,
        provisioner: &'a str = provisioner,
        binding_mode: &'a str = volumeBindingMode,
    }
}

fn class_of(tree: &Value) -> Option<&str> {
    Meta(&tree["metadata"]).annotations().text(CLASS_ANNOTATION).or(tree["spec"]["storageClassName"].as_str())
}

impl<'a> Claim<'a> {
    pub fn class(self) -> &'a str {
        class_of(self.0).unwrap_or_default()
    }

    /// The binder has finished with its spec, though its status may lag.
    pub fn is_bound(self) -> bool {
        !self.volume_name().is_empty() && self.meta().annotations().contains(BIND_COMPLETED)
    }

    /// The Node that a volume is to be provisioned for.
    pub fn selected_node(self) -> Option<&'a str> {
        self.meta().annotations().text(SELECTED_NODE)
    }

    /// An empty name is a choice too: it asks for no class.
    pub fn takes_default_class(self) -> bool {
        class_of(self.0).is_none()
    }
}

impl<'a> Volume<'a> {
    pub fn class(self) -> &'a str {
        class_of(self.0).unwrap_or_default()
    }

    pub fn is_free(self) -> bool {
        self.0["spec"]["claimRef"].is_null()
    }

    /// The claim that it is bound to or reserved for.
    pub fn claim(self) -> Option<Key> {
        let reference = self.0["spec"].get("claimRef")?;
        Some(Resource::PERSISTENT_VOLUME_CLAIMS.key(reference["namespace"].text(), reference["name"].text()))
    }
}

impl StorageClass<'_> {
    pub fn waits_for_consumer(self) -> bool {
        self.binding_mode() == "WaitForFirstConsumer"
    }

    pub fn is_default(self) -> bool {
        ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"]
            .iter()
            .any(|key| self.meta().annotations().text(key) == Some("true"))
    }
}

/// Of several defaults, the newest counts.
pub fn default_class<'a>(classes: impl Iterator<Item = &'a Object>) -> Option<&'a Object> {
    let defaults = classes.filter(|class| class.view::<StorageClass>().is_default());
    defaults.min_by_key(|class| (Reverse(class.meta().created_at()), class.name()))
}

/// The VolumeAttributesClasses that a claim or a volume asks for, has, or is on its way to.
pub fn attributes_classes(tree: &Value) -> impl Iterator<Item = &str> {
    let status = &tree["status"];
    let names = [
        &tree["spec"]["volumeAttributesClassName"],
        &status["currentVolumeAttributesClassName"],
        &status["modifyVolumeStatus"]["targetVolumeAttributesClassName"],
    ];
    names.into_iter().map(Value::text).filter(|name| !name.is_empty())
}
