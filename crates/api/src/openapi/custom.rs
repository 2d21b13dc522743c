//! The schemas of custom kinds, which come from their definitions.

use towtank_model::names::split_api_version;
use towtank_model::{Value, value};

use super::schemas::Schemas;
use super::{Dialect, KIND_TAG, kind_tag};
use crate::catalog::{Custom, Served};
use crate::kinds::{EMBEDS, INT_OR_STRING, PRESERVES};

/// A reference to the kind's schema.
pub fn object(served: &Served, custom: &Custom, schemas: &mut Schemas) -> Value {
    schemas.define(name(served, &served.kind), |schemas| {
        let mut schema = custom.version["schema"]["openAPIV3Schema"].clone();
        if schema.is_null() || schemas.dialect == Dialect::V2 && is_set(&schema, PRESERVES) {
            // Any property here would make kubectl refuse all others.
            schema = value!({"type": "object"});
        } else {
            publish(&mut schema, schemas);
            add_object_fields(&mut schema, "ObjectMeta", schemas);
        }
        schema.set("x-kubernetes-selectable-fields", &custom.version["selectableFields"]);
        schema.set(KIND_TAG, vec![kind_tag(&served.api_version, &served.kind)]);
        schema
    })
}

/// A reference to the schema of a list of `item`.
pub fn list(served: &Served, item: &Value, schemas: &mut Schemas) -> Value {
    schemas.define(name(served, &served.list_kind), |schemas| {
        let mut schema = value!({
            "type": "object",
            "required": ["items"],
            "properties": {"items": {"type": "array", "items": item}},
            KIND_TAG: [(kind_tag(&served.api_version, &served.list_kind))],
        });
        add_object_fields(&mut schema, "ListMeta", schemas);
        schema
    })
}

/// Such as `com.example.v1.Widget`.
fn name(served: &Served, kind: &str) -> String {
    let (group, version) = split_api_version(&served.api_version);
    group.rsplit('.').chain([version, kind]).collect::<Vec<_>>().join(".")
}

fn is_set(schema: &Value, flag: &str) -> bool {
    schema[flag].as_bool() == Some(true)
}

fn add_object_fields(schema: &mut Value, metadata_type: &str, schemas: &mut Schemas) {
    let metadata = schemas.meta(metadata_type);
    schema["properties"].set("apiVersion", value!({"type": "string"}));
    schema["properties"].set("kind", value!({"type": "string"}));
    schema["properties"].set("metadata", schemas.as_property(metadata));
}

/// Spells out what Kubernetes' extensions imply, at every level.
fn publish(schema: &mut Value, schemas: &mut Schemas) {
    // A reference that leads nowhere would spoil the whole document for kubectl.
    schema.remove("$ref");
    if is_set(schema, INT_OR_STRING) && schema["anyOf"].is_null() {
        schema.set("anyOf", value!([{"type": "integer"}, {"type": "string"}]));
    }
    let is_v2 = schemas.dialect == Dialect::V2;
    if is_v2 {
        loosen_for_v2(schema);
    }
    schema.edit("items", |items| publish(items, schemas));
    schema.edit("additionalProperties", |values| publish(values, schemas));
    if let Some(Value::Map(properties)) = schema.get_mut("properties") {
        (0..properties.len()).for_each(|index| properties.edit_at(index, |_, property| publish(property, schemas)));
    }
    if is_set(schema, EMBEDS) && !(is_v2 && is_set(schema, PRESERVES)) {
        add_object_fields(schema, "ObjectMeta", schemas);
        let required = schema["required"].items_mut();
        for name in ["kind", "apiVersion"].map(Value::from) {
            if !required.contains(&name) {
                required.push(name);
            }
        }
    }
}

/// Drops what version 2 cannot say, and whatever would then make a client refuse a valid object.
fn loosen_for_v2(schema: &mut Value) {
    let is_open = is_set(schema, "nullable") || is_set(schema, PRESERVES);
    let has_no_items = schema["type"] == "array" && schema["items"].as_map().is_none();
    let loses_type = is_set(schema, "nullable") || is_open && matches!(schema["type"].text(), "object" | "array");
    let Value::Map(entries) = schema else { return };
    entries.retain(|key, _| match key {
        "allOf" | "anyOf" | "oneOf" | "not" | "nullable" | "default" => false,
        "items" | "properties" => !is_open,
        "type" => !loses_type && !has_no_items,
        _ => true,
    });
    let may_be_null = |name: &Value| {
        is_set(&schema["properties"][name.text()], "nullable") || is_set(&schema["additionalProperties"], "nullable")
    };
    let required: Value = schema["required"].items().iter().filter(|name| !may_be_null(name)).collect();
    schema.set("required", Some(required).filter(|names| !names.is_zero()));
}
