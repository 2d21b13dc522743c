//! PersistentVolumeClaims, whose spec a Pod's ephemeral volume has too.

use towtank_model::views::Read;
use towtank_model::views::storage::{CLASS_ANNOTATION, Claim};
use towtank_model::{ApiError, Part, Quantity, Timestamp, Value, names, resources, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, pod, table};

const ACCESS_MODES: &[&str] = &["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];

const RESIZE_STATES: &[&str] = &[
    "ControllerResizeInProgress",
    "ControllerResizeInfeasible",
    "NodeResizeInProgress",
    "NodeResizeInfeasible",
    "NodeResizePending",
];

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Status"),
    Column::text("Volume"),
    Column::text("Capacity"),
    Column::text("Access Modes"),
    Column::text("StorageClass"),
    Column::text("VolumeAttributesClass"),
    Column::AGE,
    Column::wide("VolumeMode"),
];

pub(super) struct PersistentVolumeClaims;

impl Rules for PersistentVolumeClaims {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", pod::default_claim_spec);
        tree.edit("status", |status| status.fill("phase", "Pending"));
    }

    fn owes_defaults_to_reading(&self, tree: &Value) -> bool {
        Claim(tree).phase() == "Pending"
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        tree.set("status", value!({"phase": "Pending"}));
        tree.edit("spec", |spec| pair_data_sources(spec, &Value::Null));
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        if tree["spec"] != old["spec"] {
            tree.edit("spec", |spec| pair_data_sources(spec, &old["spec"]));
        }
        Ok(())
    }

    fn check(&self, object: Field, old: &Value) {
        if object["spec"] != old["spec"] {
            check_spec(object.at("spec"));
        }
        if !old.is_null() {
            check_update(object, old);
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        let status = object.at("status");
        status.at("capacity").each_entry().for_each(|(_, amount)| check_size(amount));
        let (states, amounts) = (status.at("allocatedResourceStatuses"), status.at("allocatedResources"));
        for (name, state) in states.entries() {
            is_resizable(states, name);
            if !RESIZE_STATES.contains(&state.text()) {
                states.holding(&name.into()).unsupported(RESIZE_STATES);
            }
        }
        amounts.each_entry().filter(|(name, _)| is_resizable(amounts, name)).for_each(|(_, amount)| check_size(amount));
    }

    fn warn(&self, object: Field, _: &Value) {
        warn_of_class_annotation(object);
        pod::warn_of_claim_spec(object.at("spec"));
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (claim, status) = (Claim(tree), &tree["status"]);
        let (capacity, modes) = match claim.volume_name() {
            "" => Default::default(),
            _ => (Quantity::read(&status["capacity"]["storage"]).to_string(), short_modes(&status["accessModes"])),
        };
        let [attributes, mode] = unset_or_given(&tree["spec"]);
        let (name, phase, age) = (table::name(tree), shown_phase(tree), table::age(tree, now));
        value!({"cells": [name, phase, claim.volume_name(), capacity, modes, claim.class(), attributes, age, mode]})
    }
}

pub(super) fn shown_phase(tree: &Value) -> &str {
    if Claim(tree).meta().is_deleting() { "Terminating" } else { tree["status"]["phase"].text() }
}

/// The cells for the attributes class and the volume mode.
pub(super) fn unset_or_given(spec: &Value) -> [&str; 2] {
    ["volumeAttributesClassName", "volumeMode"].map(|field| spec[field].as_str().unwrap_or("<unset>"))
}

pub(super) fn short_modes(modes: &Value) -> String {
    let known =
        [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];
    let given = known.into_iter().filter(|(long, _)| modes.items().iter().any(|mode| mode == long));
    table::joined(given.map(|(_, short)| short))
}

pub(super) fn warn_of_class_annotation(object: Field) {
    if Claim(&object).meta().annotations().contains(CLASS_ANNOTATION) {
        let advice = r#"deprecated since v1.8; use "storageClassName" attribute instead"#;
        object.down("metadata.annotations").key(CLASS_ANNOTATION).warn(advice);
    }
}

pub(super) fn check_size(amount: Field) {
    let size = amount.quantity();
    amount.holding(&size.units().into()).must(!size.is_negative(), "must be a valid resource quantity");
}

/// Blames the list for a key that is not.
fn is_resizable(list: Field, resource: &str) -> bool {
    let (name, before) = (Value::from(resource), list.fault_count());
    let key = list.holding(&name).must_be(names::qualified_name);
    key.only_if(list.fault_count() == before && resources::is_native(resource)).one_of(&["storage"]);
    list.fault_count() == before
}

pub(super) fn check_access_modes(modes: Field) {
    modes.items().iter().for_each(|mode| _ = modes.holding(mode).one_of(ACCESS_MODES));
    let has_any = |wanted: &[&str]| modes.items().iter().any(|mode| wanted.contains(&mode.text()));
    let is_mixed = has_any(&ACCESS_MODES[..3]) && has_any(&ACCESS_MODES[3..]);
    modes.only_if(is_mixed).forbid("may not use ReadWriteOncePod with other access modes");
}

/// Either field implies the other. The older one is dropped if it names what it never could, unless the claim had a source.
fn pair_data_sources(spec: &mut Value, old: &Value) {
    let crosses_namespaces = !spec["dataSourceRef"]["namespace"].is_zero();
    // That feature's gate is off.
    if crosses_namespaces && old["dataSourceRef"].is_null() {
        spec.remove("dataSourceRef");
    }
    let (plain, extended) = (spec["dataSource"].clone(), spec["dataSourceRef"].clone());
    let is_classic = matches!(
        (plain["apiGroup"].text(), plain["kind"].text()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    match extended {
        Value::Null if is_classic || !old["dataSource"].is_null() => spec.set("dataSourceRef", plain),
        Value::Null => spec.set("dataSource", Value::Null),
        _ if crosses_namespaces => {}
        mut extended => {
            extended.remove("namespace");
            spec.fill("dataSource", extended);
        }
    }
}

fn check_update(object: Field, old: &Value) {
    let (claim, before) = (Claim(&object), Claim(old));
    let [annotation, old_annotation] = [claim, before].map(|claim| claim.meta().annotations().text(CLASS_ANNOTATION));
    let class = claim.class_field();
    let gains_class =
        before.class_field().is_none() && class.is_some() && old_annotation.is_none_or(|old| Some(old) == class);
    if annotation != old_annotation && !(gains_class && annotation.is_none()) {
        let annotations = object.down("metadata.annotations");
        annotations.at(CLASS_ANNOTATION).or_empty().invalid("field is immutable");
    }
    if fixed_part(claim, before, gains_class) != fixed_part(before, before, gains_class) {
        object.at("spec").forbidden(
            "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
        );
    }
    if claim.size() < before.size() && claim.size() <= Quantity::read(&old["status"]["capacity"]["storage"]) {
        object.down("spec.resources.requests.storage").forbidden("field can not be less than status.capacity");
    }
    object.at("volumeMode").holding(&object["spec"]["volumeMode"]).immutable(&old["spec"]["volumeMode"]);
    let attributes = object.down("spec.volumeAttributesClassName");
    let is_cleared = attributes.is_zero() && *attributes != old["spec"]["volumeAttributesClassName"];
    if is_cleared && !old["status"]["currentVolumeAttributesClassName"].is_null() {
        let to = if attributes.is_null() { "nil" } else { "empty string" };
        attributes.forbidden(format_args!(
            "update to {to} is forbidden when status.currentVolumeAttributesClassName is not nil"
        ));
    }
}

/// The spec less what an update of `stored` may change.
fn fixed_part(claim: Claim, stored: Claim, gains_class: bool) -> Value {
    let (mut spec, is_bound) = (claim.0["spec"].clone(), stored.phase() == "Bound");
    let loose = [
        ("volumeName", stored.volume_name().is_empty()),
        ("storageClassName", gains_class),
        ("volumeAttributesClassName", is_bound),
    ];
    loose.into_iter().filter(|(_, is_loose)| *is_loose).for_each(|(field, _)| spec.set(field, Value::Null));
    if is_bound || claim.size() == stored.size() {
        spec.edit_at(&["resources", "requests"], |requests| requests.set("storage", Value::Null));
    }
    spec
}

pub(super) fn check_spec(spec: Field) {
    let modes = spec.at("accessModes").require_because("at least 1 access mode is required");
    spec.at("selector").label_selector();
    check_access_modes(modes);
    spec.at("resources").holding(&spec["resources"]["requests"]).key("storage").require().positive();
    let class = |name| spec.at(name).only_if(!spec[name].is_zero());
    class("storageClassName").must_be(names::dns_subdomain);
    spec.at("volumeMode").one_of(&["Block", "Filesystem"]);
    check_data_sources(spec);
    class("volumeAttributesClassName").must_be(names::dns_subdomain);
}

fn check_data_sources(spec: Field) {
    let (plain, extended) = (spec.at("dataSource"), spec.at("dataSourceRef"));
    for source in [plain, extended].into_iter().filter(|source| !source.is_null()) {
        source.require_all(&["name", "kind"]);
        let is_core = source["apiGroup"].is_zero();
        let rule = "must be 'PersistentVolumeClaim' when referencing the default apiGroup";
        source.holding(&source["kind"]).must(!is_core || source["kind"] == "PersistentVolumeClaim", rule);
        source.at("apiGroup").only_if(!is_core).must_be(names::dns_subdomain);
        source.at("namespace").only_if(!source["namespace"].is_zero()).must_be(names::dns_label);
    }
    if !plain.is_null() && !extended.is_null() {
        // Kubernetes shows its own path object here, which has no fields to print.
        let culprit = value!({});
        let agrees = ["apiGroup", "kind", "name"].iter().all(|name| plain[*name] == extended[*name]);
        match extended["namespace"].text() {
            "" => _ = spec.holding(&culprit).must(agrees, "must match dataSourceRef"),
            _ => spec.holding(&culprit).invalid("may not be specified when dataSourceRef.namespace is specified"),
        }
    }
}
