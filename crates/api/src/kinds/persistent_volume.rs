//! PersistentVolumes.

use towtank_model::views::storage::Volume;
use towtank_model::{ApiError, Part, Timestamp, Value, names, value};

use super::check::{Alternative, Field, formats};
use super::defaults::Defaults;
use super::pod::storage_drivers;
use super::{Column, Rules, Surroundings, persistent_volume_claim as claim, pod, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Capacity"),
    Column::text("Access Modes"),
    Column::text("Reclaim Policy"),
    Column::text("Status"),
    Column::text("Claim"),
    Column::text("StorageClass"),
    Column::text("VolumeAttributesClass"),
    Column::text("Reason"),
    Column::AGE,
    Column::wide("VolumeMode"),
];

/// In Kubernetes' order, which decides the one to blame when there are two.
const SOURCES: [&str; 22] = [
    "hostPath",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "glusterfs",
    "flocker",
    "nfs",
    "rbd",
    "quobyte",
    "cephfs",
    "iscsi",
    "cinder",
    "fc",
    "flexVolume",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "scaleIO",
    "local",
    "storageos",
    "csi",
];

pub(super) struct PersistentVolumes;

impl Rules for PersistentVolumes {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| {
            spec.fill("persistentVolumeReclaimPolicy", "Retain");
            spec.fill("volumeMode", "Filesystem");
            default_sources(spec);
        });
        tree.edit("status", |status| status.fill("phase", "Pending"));
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        tree.set("status", value!({"phase": "Pending", "lastPhaseTransitionTime": surroundings.now}));
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, around: &Surroundings) -> Result<(), ApiError> {
        const TIME: &str = "lastPhaseTransitionTime";
        let (status, old) = (&tree["status"], &old["status"]);
        if status[TIME].is_null() || status[TIME] == old[TIME] {
            let time = if status["phase"] == old["phase"] { old[TIME].clone() } else { around.now.into() };
            tree.edit("status", |status| status.set(TIME, time));
        }
        Ok(())
    }

    fn check(&self, object: Field, old: &Value) {
        check_spec(object.at("spec"));
        if !old.is_null() {
            check_update(object, &old["spec"]);
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        const MOUNT_OPTIONS: &str = "volume.beta.kubernetes.io/mount-options";
        claim::warn_of_class_annotation(object);
        if Volume(&object).meta().annotations().contains(MOUNT_OPTIONS) {
            let advice = r#"deprecated since v1.31; use "mountOptions" attribute instead"#;
            object.down("metadata.annotations").key(MOUNT_OPTIONS).warn(advice);
        }
        if Volume(&object).reclaim_policy() == "Recycle" {
            object.down("spec.persistentVolumeReclaimPolicy").warn(
                "The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.",
            );
        }
        object.down("spec.nodeAffinity.required").each("nodeSelectorTerms", pod::warn_of_node_term);
        pod::warn_of_retired_sources(object.at("spec"), &["flocker", "quobyte"]);
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (volume, spec) = (Volume(tree), &tree["spec"]);
        let holder = volume.claim().map(|claim| format!("{}/{}", claim.namespace, claim.name)).unwrap_or_default();
        let [attributes, mode] = claim::unset_or_given(spec);
        value!({"cells": [
            table::name(tree), volume.size(), claim::short_modes(&spec["accessModes"]), volume.reclaim_policy(),
            claim::shown_phase(tree), holder, volume.class(), attributes, tree["status"]["reason"].text(),
            table::age(tree, now), mode,
        ]})
    }
}

pub(super) fn default_sources(spec: &mut Value) {
    spec.round_quantities("capacity");
    SOURCES.iter().for_each(|kind| spec.edit(kind, |source| pod::default_volume_source(kind, source)));
}

/// The spec that a VolumeAttachment holds in place of a volume's name.
pub(super) fn check_inline_spec(spec: Field) {
    const INLINE: &str = "in the context of inline volumes";
    let forbid = |name| spec.at(name).forbid(format_args!("may not be specified {INLINE}"));
    let pin = |name, only: &str, rule: &str| {
        spec.at(name).only_if(spec[name] != only).forbid(format_args!("{rule} {only} {INLINE}"));
    };
    ["claimRef", "capacity"].into_iter().for_each(forbid);
    spec.at("csi").require_because(format_args!("has to be specified {INLINE}"));
    claim::check_access_modes(spec.at("accessModes").require());
    pin("persistentVolumeReclaimPolicy", "Retain", "may only be");
    forbid("nodeAffinity");
    check_source(spec, false);
    forbid("storageClassName");
    pin("volumeMode", "Filesystem", "may not specify volumeMode other than");
}

fn check_spec(spec: Field) {
    claim::check_access_modes(spec.at("accessModes").require());
    check_capacity(spec.at("capacity"));
    let policy = spec.at("persistentVolumeReclaimPolicy").one_of(&["Delete", "Recycle", "Retain"]);
    spec.with("nodeAffinity", |affinity| {
        affinity.at("required").require_because("must specify required node constraints");
        affinity.with("required", pod::check_node_selector);
    });
    check_source(spec, !spec["nodeAffinity"].is_null());
    let is_root = spec["hostPath"]["path"]
        .as_str()
        .is_some_and(|path| path.starts_with('/') && path.split('/').all(|step| matches!(step, "" | ".")));
    policy.only_if(is_root && *policy == "Recycle").forbid("may not be 'recycle' for a hostPath mount of '/'");
    spec.at("storageClassName").must_be(names::dns_subdomain);
    spec.at("volumeMode").one_of(&["Block", "Filesystem"]);
    spec.with("volumeAttributesClassName", |class| {
        class.require_because("an empty string is disallowed").must_be(names::dns_subdomain);
        spec.at("csi").require_because("has to be specified when using volumeAttributesClassName");
    });
}

fn check_capacity(capacity: Field) {
    capacity.require();
    if !capacity.entries().keys().eq(["storage"]) {
        capacity.unsupported(&["storage"]);
    }
    for (_, amount) in capacity.each_entry() {
        claim::check_size(amount);
        amount.positive();
    }
}

fn check_source(spec: Field, has_affinity: bool) {
    let alternative = |name| -> Alternative {
        match name {
            "local" => (name, |source| _ = source.at("path").require().must_be(formats::path_without_backsteps)),
            "csi" => (name, check_csi),
            "glusterfs" => (name, check_gluster),
            "storageos" => (name, |source| check_with_secret(source, "storageos", "namespace")),
            "cinder" => (name, |source| check_with_secret(source, "cinder", "namespace")),
            "iscsi" => (name, |source| check_with_secret(source, "iscsi", "name")),
            "azureFile" => (name, check_azure_file),
            _ => (name, pod::volume_source_check(name).unwrap_or(|_| ())),
        }
    };
    spec.exactly_one("volume", &SOURCES.map(alternative));
    if let Some(disk) = spec.get("gcePersistentDisk") {
        storage_drivers::check_disk(spec.at("persistentDisk").holding(disk), "pdName");
    }
    if SOURCES.into_iter().find(|source| !spec[*source].is_null()) == Some("local") && !has_affinity {
        spec.at("nodeAffinity").required("Local volume requires node affinity");
    }
}

/// As in a Pod, but the reference to a Secret needs one more field.
fn check_with_secret(source: Field, kind: &str, needed: &str) {
    pod::volume_source_check(kind).into_iter().for_each(|check| check(source));
    source.with("secretRef", |secret| _ = secret.at(needed).require());
}

fn check_azure_file(source: Field) {
    source.require_all(&["secretName", "shareName"]).with("secretNamespace", |namespace| _ = namespace.require());
}

fn check_gluster(source: Field) {
    source.require_all(&["endpoints", "path"]).with("endpointsNamespace", |namespace| {
        if namespace.is_zero() {
            namespace.invalid("if the endpointnamespace is set, it must be a valid namespace name");
        } else {
            namespace.must_be(names::dns_label);
        }
    });
}

fn check_csi(source: Field) {
    storage_drivers::check_driver_name(source.at("driver"));
    source.at("volumeHandle").require();
    for name in
        ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"]
    {
        source.with(name, |secret| {
            secret.at("name").require().must_be(names::dns_subdomain);
            secret.at("namespace").require().must_be(names::dns_label);
        });
    }
}

fn check_update(object: Field, old: &Value) {
    let mut spec = object["spec"].clone();
    // The one part of a source that may be added later.
    if old["csi"]["controllerExpandSecretRef"].is_null() {
        spec.edit("csi", |source| source.set("controllerExpandSecretRef", Value::Null));
    }
    if SOURCES.iter().any(|source| spec[*source] != old[*source]) {
        object.down("spec.persistentvolumesource").forbidden("spec.persistentvolumesource is immutable after creation");
    }
    for field in ["volumeMode", "nodeAffinity"].into_iter().filter(|field| !old[*field].is_null()) {
        object.at(field).holding(&spec[field]).immutable(&old[field]);
    }
    if spec["volumeAttributesClassName"].is_null() && !old["volumeAttributesClassName"].is_null() {
        object.down("spec.volumeAttributesClassName").forbidden("update from non-nil value to nil is forbidden");
    }
}
