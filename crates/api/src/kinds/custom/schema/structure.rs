//! The checks that Kubernetes' extensions bring: embedded resources, and lists whose items must differ.

use rustc_hash::FxHashMap;
use towtank_model::Value;

use super::{EMBEDS, LIST_TYPE, Schema};
use crate::kinds::check::{Field, faults_of, formats};
use crate::kinds::metadata;

impl Schema {
    pub fn check_embedded_resources(&self, object: Field) {
        self.visit(object, Schema::check_embedded);
    }

    /// An object that has repeated items already may have more.
    pub fn check_lists(&self, object: Field, old: &Value) {
        let repeats = |tree| !faults_of(tree, |object| self.visit(object, Schema::check_repeats)).is_empty();
        if repeats(object.value) && !repeats(old) {
            self.visit(object, Schema::check_repeats);
        }
    }

    fn visit(&self, field: Field, check: fn(&Schema, Field)) {
        check(self, field);
        if let Some(schema) = &self.items {
            field.each_item().for_each(|item| schema.visit(item, check));
        }
        self.each_entry(field, |_, schema, entry| schema.visit(entry, check));
    }

    /// Gives each entry that has a schema.
    pub(super) fn each_entry(&self, map: Field, mut visit: impl FnMut(&str, &Schema, Field)) {
        for (key, keyed) in map.each_entry() {
            match (self.properties.get(key), &self.others) {
                (Some(schema), _) => visit(key, schema, map.at(key)),
                (None, Some(schema)) => visit(key, schema, keyed),
                (None, None) => {}
            }
        }
    }

    fn check_embedded(&self, resource: Field) {
        if !self.is(EMBEDS) || resource.as_map().is_none() {
            return;
        }
        let (api_version, kind) = (resource.at("apiVersion"), resource.at("kind"));
        for field in [api_version, kind] {
            match field.as_str() {
                None => field.required(""),
                Some(text) => _ = field.must(!text.is_empty(), "must not be empty"),
            }
        }
        let has_one_group = api_version.text().matches('/').count() <= 1;
        api_version.must(has_one_group, format_args!("unexpected GroupVersion string: {}", api_version.text()));
        kind.only_if(!kind.is_zero()).must_be(formats::kind_name);
        resource.with("metadata", metadata::check_embedded);
    }

    /// Only the second of several is blamed.
    fn check_repeats(&self, list: Field) {
        let is_keyed = self[LIST_TYPE] == "map";
        let mut counts = FxHashMap::<String, usize>::default();
        for item in list.only_if(is_keyed || self[LIST_TYPE] == "set").each_item() {
            if is_keyed && !item.is_null() && item.as_map().is_none() {
                return item.invalid("must be an object for an array of list-type map");
            }
            let identity = if is_keyed { self.key_of(item.value) } else { item.value.clone() };
            let count = counts.entry(identity.to_string()).or_default();
            *count += 1;
            if *count == 2 {
                item.holding(&identity).duplicate("");
            }
        }
    }
}
