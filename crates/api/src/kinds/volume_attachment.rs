//! VolumeAttachments.

use towtank_model::{Timestamp, Value, names, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, persistent_volume, pod, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column { format: "name", ..Column::text("Attacher") },
    Column::text("PV"),
    Column::text("Node"),
    Column::boolean("Attached"),
    Column::AGE,
];

const ERRORS: [&str; 2] = ["attachError", "detachError"];
const MOST_METADATA_BYTES: usize = 256 << 10;
const MOST_MESSAGE_BYTES: usize = 1024;

pub(super) struct VolumeAttachments;

impl Rules for VolumeAttachments {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit_at(&["spec", "source", "inlineVolumeSpec"], persistent_volume::default_sources);
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        for error in ERRORS.into_iter().filter(|error| old["status"][*error]["errorCode"].is_null()) {
            tree.edit_at(&["status", error], |error| error.set("errorCode", Value::Null));
        }
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        check_source(spec.at("source"));
        spec.at("nodeName").must_be(names::dns_subdomain);
        if old.is_null() {
            pod::storage_drivers::check_driver_name(spec.at("attacher"));
            spec.down("source.persistentVolumeName").must_be(names::dns_subdomain);
        } else {
            spec.at("attacher").require();
            spec.immutable(&old["spec"]);
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        let status = object.at("status");
        status.at("attachmentMetadata").entries_at_most_bytes(MOST_METADATA_BYTES);
        for error in ERRORS.into_iter().filter(|error| status[*error]["message"].text().len() > MOST_MESSAGE_BYTES) {
            // Kubernetes names the wrong limit.
            status.at(error).at("message").too_long(MOST_METADATA_BYTES);
        }
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (spec, age) = (&tree["spec"], table::age(tree, now));
        let (volume, is_attached) =
            (spec["source"]["persistentVolumeName"].text(), !tree["status"]["attached"].is_zero());
        value!({"cells": [table::name(tree), &spec["attacher"], volume, &spec["nodeName"], is_attached, age]})
    }
}

fn check_source(source: Field) {
    const RULE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
    match (source.given("inlineVolumeSpec"), source.given("persistentVolumeName")) {
        (None, None) => source.required(RULE),
        (Some(_), Some(_)) => source.forbidden(RULE),
        (Some(inline), None) => persistent_volume::check_inline_spec(inline),
        (None, Some(name)) => _ = name.require_because("must specify non empty persistentVolumeName"),
    }
}
