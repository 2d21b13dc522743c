//! A default must pass its own schema.

use crate::kinds::check::Field;
use crate::kinds::custom::schema::{OWN_FIELDS, Schema};

pub(super) fn check(root: Field, schema: &Schema) {
    check_within(root, schema, false);
}

fn check_within(keywords: Field, schema: &Schema, is_in_own_field: bool) {
    keywords.with("default", |default| check_default(default, schema, is_in_own_field));
    if let Some(items) = &schema.items {
        check_within(keywords.at("items"), items, is_in_own_field);
    }
    for (name, property) in &schema.properties {
        let is_own = if schema.is_resource { OWN_FIELDS.contains(&name.as_str()) } else { is_in_own_field };
        check_within(keywords.at("properties").key(name), property, is_own);
    }
}

/// A resource's own fields are never pruned by its schema.
fn check_default(default: Field, schema: &Schema, is_in_own_field: bool) {
    let has_no_unknown =
        is_in_own_field || schema.prune(&mut default.value.clone()).is_ok_and(|unknown| unknown.is_empty());
    default.must(has_no_unknown, "must not have unknown fields");
    let before = default.fault_count();
    schema.check_embedded_resources(default);
    if default.fault_count() == before {
        schema.check_values(default, None);
    }
    if default.fault_count() == before {
        schema.check_rules_on_default(default);
    }
}
