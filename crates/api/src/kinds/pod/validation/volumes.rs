//! A Pod's volumes, and the sources that the kubelet fills itself.

use rustc_hash::FxHashMap;
use towtank_model::{Value, names};

use super::environment::{FIELDS_FOR_FILES, check_field_reference, check_resource_reference};
use super::storage_drivers as drivers;
use crate::kinds::check::{Alternative, Field, Seen, formats};
use crate::kinds::persistent_volume_claim;

/// The valid ones, by name.
pub(super) type Volumes<'v> = FxHashMap<&'v str, &'v Value>;

/// In Kubernetes' order, which decides the one to blame when there are two.
const SOURCES: &[Alternative] = &[
    ("emptyDir", check_empty_dir),
    ("hostPath", check_host_path),
    ("gitRepo", |source| _ = source.require_all(&["repository"]).at("directory").must_be(formats::descending_path)),
    ("gcePersistentDisk", |_| ()),
    ("awsElasticBlockStore", |source| drivers::check_disk(source, "volumeID")),
    ("secret", |source| check_files(source.require_all(&["secretName"]))),
    ("nfs", drivers::check_nfs),
    ("iscsi", drivers::check_iscsi),
    ("glusterfs", |source| _ = source.require_all(&["endpoints", "path"])),
    ("flocker", drivers::check_flocker),
    ("persistentVolumeClaim", |source| _ = source.require_all(&["claimName"])),
    ("rbd", |source| _ = source.require_all(&["monitors", "image"])),
    ("cinder", |source| drivers::check_secret_reference(source.require_all(&["volumeID"]))),
    ("cephfs", |source| _ = source.require_all(&["monitors"])),
    ("quobyte", drivers::check_quobyte),
    ("downwardAPI", check_downward_files),
    ("fc", drivers::check_fibre_channel),
    ("flexVolume", drivers::check_flex),
    ("configMap", |source| check_files(source.require_all(&["name"]))),
    ("azureFile", |source| _ = source.require_all(&["secretName", "shareName"])),
    ("vsphereVolume", |source| _ = source.require_all(&["volumePath"])),
    ("photonPersistentDisk", |source| _ = source.require_all(&["pdID"])),
    ("portworxVolume", |source| _ = source.require_all(&["volumeID"])),
    ("azureDisk", drivers::check_azure_disk),
    ("storageos", drivers::check_storage_os),
    ("projected", check_projected),
    ("scaleIO", |source| _ = source.require_all(&["gateway", "system", "volumeName"])),
    ("csi", drivers::check_csi),
    ("ephemeral", |source| {
        source.require_all(&["volumeClaimTemplate"]).with("volumeClaimTemplate", check_claim_template)
    }),
    ("image", |_| ()),
];

/// `pod_name` is empty for a template, and may be if no volume is ephemeral.
pub(super) fn check<'v>(volumes: Field<'v, '_>, pod_name: &str) -> Volumes<'v> {
    let ephemeral = volumes.items().iter().filter(|volume| !pod_name.is_empty() && !volume["ephemeral"].is_null());
    let generated: Seen = ephemeral.map(|volume| volume["name"].text()).collect();
    let mut valid = Volumes::default();
    for volume in volumes.each_item() {
        let (name, faults_before) = (volume.at("name"), volume.fault_count());
        check_source(volume);
        if generated.contains(name.text()) && !name.is_zero() {
            let claim = format!("{pod_name}-{}", name.text());
            names::dns_subdomain(&claim)
                .iter()
                .for_each(|fault| name.invalid(format_args!("PVC name {claim:?}: {fault}")));
        }
        name.require().must_be(names::dns_label);
        if valid.contains_key(name.text()) {
            name.duplicate("");
        }
        if volume.fault_count() == faults_before {
            valid.insert(name.text(), volume.value);
        }
        volume.with("persistentVolumeClaim", |source| {
            let claim = source.at("claimName");
            let suffix = claim.text().strip_prefix(pod_name).and_then(|rest| rest.strip_prefix('-'));
            let is_generated = suffix.is_some_and(|suffix| generated.contains(suffix));
            claim.must(!is_generated, "must not reference a PVC that gets created for an ephemeral volume");
        });
    }
    valid
}

/// The check of a source that a PersistentVolume can have too.
pub(crate) fn volume_source_check(name: &str) -> Option<fn(Field)> {
    SOURCES.iter().find(|(source, _)| *source == name).map(|(_, check)| *check)
}

fn check_source(volume: Field) {
    volume.exactly_one("volume", SOURCES);
    // Kubernetes reports this one under another name.
    if let Some(disk) = volume.get("gcePersistentDisk") {
        drivers::check_disk(volume.at("persistentDisk").holding(disk), "pdName");
    }
    if let Some(iscsi) = volume.get("iscsi").filter(|iscsi| !iscsi["initiatorName"].is_null()) {
        let rule = "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if \
            iscsi.initiatorName is specified.";
        volume.at("name").must(volume["name"].text().len() + iscsi["targetPortal"].text().len() < 64, rule);
    }
}

fn check_empty_dir(source: Field) {
    let limit = source.at("sizeLimit");
    limit.only_if(limit.quantity().is_negative()).forbid("SizeLimit field must be a valid resource quantity");
}

fn check_host_path(source: Field) {
    if !source.at("path").require().must_be(formats::path_without_backsteps).is_null() {
        let types =
            ["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];
        source.at("type").one_of(&types);
    }
}

fn check_mode(mode: Field) {
    mode.must((0..=0o777).contains(&mode.number()), "must be a number between 0 and 0777 (octal), both inclusive");
}

fn check_files(source: Field) {
    check_mode(source.at("defaultMode"));
    source.each("items", check_file);
}

fn check_file(file: Field) {
    file.at("key").require();
    file.at("path").require().must_be(formats::projected_path);
    check_mode(file.at("mode"));
}

fn check_downward_files(source: Field) {
    check_mode(source.at("defaultMode"));
    source["items"].items().iter().for_each(|file| check_downward_file(source.holding(file)));
}

/// Kubernetes does not say which of the files it is.
fn check_downward_file(file: Field) {
    file.at("path").require().must_be(formats::projected_path);
    match (file.given("fieldRef"), file.given("resourceFieldRef")) {
        (Some(reference), other) => {
            check_field_reference(reference, FIELDS_FOR_FILES);
            if other.is_some() {
                file.holding(&"resource".into())
                    .invalid("fieldRef and resourceFieldRef can not be specified simultaneously");
            }
        }
        (None, Some(reference)) if reference["containerName"].is_null() => reference.at("containerName").required(""),
        (None, Some(reference)) => check_resource_reference(reference),
        (None, None) => file.required("one of fieldRef and resourceFieldRef is required"),
    }
    check_mode(file.at("mode"));
}

fn check_projected<'v>(projected: Field<'v, '_>) {
    check_mode(projected.at("defaultMode"));
    let mut paths = Seen::default();
    let mut occupy = |file: &'v Value, culprit: &Value| {
        let is_free = file["path"].is_zero() || paths.insert(file["path"].text());
        projected.holding(culprit).or_empty().must(is_free, "conflicting duplicate paths");
    };
    projected.each("sources", |source| {
        for keyed in ["secret", "configMap"].into_iter().filter_map(|kind| source.given(kind)) {
            keyed.require_all(&["name"]).each("items", |file| {
                check_file(file);
                occupy(file.value, &keyed["name"]);
            });
        }
        for file in source.value["downwardAPI"]["items"].items() {
            check_downward_file(source.at("downwardAPI").holding(file));
            occupy(file, &file["path"]);
        }
        source.with("serviceAccountToken", |token| {
            token.at("expirationSeconds").token_lifetime();
            projected.at("path").holding(&token["path"]).require().must_be(formats::projected_path);
        });
        source.only_if(source.entries().len() > 1).forbid("may not specify more than 1 volume type per source");
    });
}

fn check_claim_template(template: Field) {
    template.at("metadata").claim_template_metadata();
    persistent_volume_claim::check_spec(template.at("spec"));
}
