//! ConfigMaps, and the rules for data that Secrets share with them.

use towtank_model::{Timestamp, Value, value};

use super::check::{Field, formats};
use super::{Column, Rules, table};

pub(super) const MOST_DATA_BYTES: usize = 1 << 20;

pub(super) struct ConfigMaps;

impl Rules for ConfigMaps {
    fn check(&self, object: Field, old: &Value) {
        check_frozen(object, old, &["data", "binaryData"]);
        let (texts, binaries) = (object.at("data"), object.at("binaryData"));
        check_keys(texts);
        for (key, text) in texts.each_entry().filter(|(key, _)| binaries.entries().contains(key)) {
            text.holding(&key.into()).invalid("duplicate of key present in binaryData");
        }
        check_keys(binaries);
        if texts.entries().values().map(|text| text.text().len()).sum::<usize>() + decoded_size(&binaries)
            > MOST_DATA_BYTES
        {
            object.key("").too_long(MOST_DATA_BYTES);
        }
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Data"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let count = tree["data"].entries().len() + tree["binaryData"].entries().len();
        value!({"cells": [table::name(tree), count, table::age(tree, now)]})
    }
}

pub(super) fn check_keys(data: Field) {
    for (key, entry) in data.each_entry() {
        entry.holding(&key.into()).must_be(formats::data_key);
    }
}

/// The bytes in a map of base64 texts.
pub(super) fn decoded_size(data: &Value) -> usize {
    data.entries().values().map(|encoded| encoded.text().trim_end_matches('=').len() * 3 / 4).sum()
}

pub(super) fn check_frozen(object: Field, old: &Value, fields: &[&str]) {
    if !old["immutable"].is_zero() {
        for name in ["immutable"].iter().chain(fields).filter(|name| object[**name] != old[**name]) {
            object.at(name).forbidden("field is immutable when `immutable` is set");
        }
    }
}
