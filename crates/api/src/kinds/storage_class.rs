//! StorageClasses.

use std::collections::{BTreeMap, BTreeSet};

use towtank_model::views::Read;
use towtank_model::views::storage::StorageClass;
use towtank_model::{Timestamp, Value, names, value};

use super::check::{Field, Seen};
use super::defaults::Defaults;
use super::{Column, Rules, pod, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Provisioner"),
    Column::text("ReclaimPolicy"),
    Column::text("VolumeBindingMode"),
    Column::text("AllowVolumeExpansion"),
    Column::AGE,
];

const MOST_PARAMETERS: usize = 512;
const MOST_PARAMETER_BYTES: usize = 256 << 10;

pub(super) struct StorageClasses;

impl Rules for StorageClasses {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.fill("reclaimPolicy", "Delete");
        tree.fill("volumeBindingMode", "Immediate");
    }

    fn check(&self, object: Field, old: &Value) {
        check_provisioner(object.at("provisioner"));
        check_parameters(object.at("parameters"));
        object.at("reclaimPolicy").only_if(!object["reclaimPolicy"].is_zero()).one_of(&["Delete", "Retain"]);
        let mode = object.at("volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"]);
        check_topologies(object.at("allowedTopologies"));
        object.never_updated(&["parameters", "provisioner", "reclaimPolicy"], old);
        if !old.is_null() {
            mode.immutable(&old["volumeBindingMode"]);
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        object.each("allowedTopologies", |term| term.each("matchLabelExpressions", warn_of_label));
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let class = StorageClass(tree);
        let name = format!("{}{}", class.meta().name(), if class.is_default() { " (default)" } else { "" });
        let (expands, age) = (bool::read(&tree["allowVolumeExpansion"]), table::age(tree, now));
        value!({"cells": [name, class.provisioner(), &tree["reclaimPolicy"], class.binding_mode(), expands, age]})
    }
}

fn warn_of_label(label: Field) {
    if let Some(advice) = pod::label_deprecation(label["key"].text()) {
        label.at("key").warn(advice);
    }
}

pub(super) fn check_provisioner(provisioner: Field) {
    provisioner.holding(&provisioner.require().as_str().map(str::to_lowercase).into()).must_be(names::qualified_name);
}

pub(super) fn check_parameters(parameters: Field) {
    let entries = parameters.entries();
    if entries.len() > MOST_PARAMETERS {
        return parameters.too_long(MOST_PARAMETERS);
    }
    parameters.holding(&"".into()).must(!entries.contains(""), "field can not be empty.");
    parameters.entries_at_most_bytes(MOST_PARAMETER_BYTES);
}

fn check_topologies(terms: Field) {
    let mut earlier = BTreeSet::new();
    for term in terms.each_item() {
        let mut labels = BTreeMap::new();
        term.each("matchLabelExpressions", |label| {
            let (key, mut values) = (label.at("key"), Seen::default());
            label.at("values").require().each_item().for_each(|value| _ = value.unique_in(&mut values));
            key.must_be(names::qualified_name);
            if labels.insert(key.text(), BTreeSet::from_iter(values)).is_some() {
                key.duplicate("");
            }
        });
        // Kubernetes compares a term with some empty places that it has reserved, too.
        if labels.is_empty() || !earlier.insert(labels) {
            term.at("matchLabelExpressions").holding(&"".into()).duplicate("");
        }
    }
}
