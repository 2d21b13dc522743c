//! The plugins about storage: a claim's default class, its growth, and the finalizers that keep what is in use.

use towtank_model::views::Meta;
use towtank_model::views::storage::{ATTRIBUTES_PROTECTION, CLAIM_PROTECTION, Claim, VOLUME_PROTECTION, default_class};
use towtank_model::{ApiError, Resource, Value};

use super::{Action, Attributes, Plugin};
use crate::Request;

pub(super) struct DefaultStorageClass;

impl Plugin for DefaultStorageClass {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if attributes.creates(&Resource::PERSISTENT_VOLUME_CLAIMS) && Claim(tree).takes_default_class() {
            let classes = attributes.surroundings.store.snapshot(&Resource::STORAGE_CLASSES);
            tree["spec"].set("storageClassName", default_class(classes.list("")).map(|class| class.name()));
        }
        Ok(())
    }
}

pub(super) struct StorageObjectInUseProtection;

impl Plugin for StorageObjectInUseProtection {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        for (resource, finalizer) in [
            (Resource::PERSISTENT_VOLUME_CLAIMS, CLAIM_PROTECTION),
            (Resource::PERSISTENT_VOLUMES, VOLUME_PROTECTION),
            (Resource::VOLUME_ATTRIBUTES_CLASSES, ATTRIBUTES_PROTECTION),
        ] {
            if attributes.creates(&resource) && !Meta(&tree["metadata"]).has_finalizer(finalizer) {
                tree["metadata"]["finalizers"].items_mut().push(finalizer.into());
            }
        }
        Ok(())
    }
}

pub(super) struct PersistentVolumeClaimResize;

impl Plugin for PersistentVolumeClaimResize {
    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        let Action::Update { old, .. } = attributes.action else { return Ok(()) };
        if !attributes.writes(&Resource::PERSISTENT_VOLUME_CLAIMS) || Claim(tree).size() <= Claim(old).size() {
            return Ok(());
        }
        let class = attributes.surroundings.store.get(&Resource::STORAGE_CLASSES.key("", Claim(old).class()));
        if class.is_some_and(|class| !class.tree()["allowVolumeExpansion"].is_zero()) {
            return Ok(());
        }
        let cause = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must \
            support resize";
        Err(attributes.forbid(tree, cause))
    }
}
