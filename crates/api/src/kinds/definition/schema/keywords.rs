//! The keywords that a schema may use, and how Kubernetes' extensions go together.

use towtank_model::Value;

use super::{each_alternative, must_equal, with_part};
use crate::kinds::check::{Field, Seen, faults_of};
use crate::kinds::custom::schema::{EMBEDS, LIST_KEYS, LIST_TYPE, MAP_TYPE, OWN_FIELDS, PRESERVES, RULES, Schema};

const UNSUPPORTED: [&str; 6] = ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"];
const REASONS: [&str; 4] = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    is_root: bool,
    is_in_own_field: bool,
    /// Where it is, if no default is allowed there.
    bars_defaults: Option<&'a str>,
}

pub(super) fn is_unsupported(schema: &Value) -> bool {
    schema["items"].as_list().is_some()
        || UNSUPPORTED.iter().chain(&["$schema"]).any(|keyword| !schema[*keyword].is_null())
}

pub(super) fn check(root: Field) {
    check_schema(root, Place { is_root: true, ..Place::default() });
}

/// In a part of a schema, or further in.
pub(super) fn has_misuse(part: &Value) -> bool {
    !faults_of(part, |part| check_schema(part, Place::default())).is_empty()
}

fn check_schema(schema: Field, place: Place) {
    schema.at("type").one_of(&["array", "boolean", "integer", "number", "object", "string"]);
    if let Some(place) = place.bars_defaults {
        schema.at("default").forbid(format_args!("must not be set {place}"));
    }
    for keyword in UNSUPPORTED {
        schema.at(keyword).forbid(format_args!("{keyword} is not supported"));
    }
    schema
        .at("type")
        .only_if(schema["type"] == "null")
        .forbid("type cannot be set to null, use nullable as an alternative");
    schema
        .at("items")
        .only_if(schema["items"].as_list().is_some())
        .forbid("items must be a schema object and not an array");
    schema.at(EMBEDS).only_if(place.is_in_own_field).forbid("must not be used inside of resource meta");
    schema.at("uniqueItems").forbid("uniqueItems cannot be set to true since the runtime complexity becomes quadratic");
    let is_mixed = !schema["properties"].is_null() && schema["additionalProperties"] != Value::Bool(true);
    schema
        .at("additionalProperties")
        .only_if(is_mixed)
        .forbid("additionalProperties and properties are mutual exclusive");
    check_parts(schema, place);
    schema.at(PRESERVES).must(!schema[PRESERVES].is_zero(), "must be true or undefined");
    if !schema[MAP_TYPE].is_null() {
        must_equal(schema.at("type"), "object", &format!("must be object if {MAP_TYPE} is specified"));
        schema.at(MAP_TYPE).one_of(&["atomic", "granular"]);
    }
    check_list(schema);
    schema.each(RULES, |rule| check_rule(rule, schema.value));
}

fn check_parts(schema: Field, place: Place) {
    let inner = Place { is_root: false, ..place };
    let bars_defaults = place.is_in_own_field.then_some("inside additionalProperties applying to object metadata");
    with_part(schema, "additionalProperties", |values| {
        check_schema(values, Place { bars_defaults: bars_defaults.or(place.bars_defaults), ..inner })
    });
    for (name, property) in schema.at("properties").each_entry() {
        let is_own = (place.is_root || !schema[EMBEDS].is_zero()) && OWN_FIELDS.contains(&name.as_str());
        let top_level = (is_own && place.is_root).then(|| format!("in top-level {name}"));
        let bars_defaults = top_level.as_deref().or(place.bars_defaults);
        check_schema(property, Place { is_in_own_field: is_own || place.is_in_own_field, bars_defaults, ..inner });
    }
    each_alternative(schema, |alternative| check_schema(alternative, inner));
    with_part(schema, "items", |items| check_schema(items, inner));
}

fn check_list(schema: Field) {
    let (list_type, items) = (schema.at(LIST_TYPE), schema.at("items"));
    if !list_type.is_null() {
        must_equal(schema.at("type"), "array", &format!("must be array if {LIST_TYPE} is specified"));
    }
    let must_be_atomic = format_args!("must be atomic as item of a list with {LIST_TYPE}=set");
    match items["type"].text() {
        _ if *list_type != "set" || schema["type"] != "array" => {}
        "array" => _ = items.at(LIST_TYPE).must(items[LIST_TYPE] == "atomic", must_be_atomic),
        "object" if items[MAP_TYPE] != "atomic" => {
            items.at(MAP_TYPE).holding(&items[LIST_TYPE]).invalid(must_be_atomic)
        }
        _ => {}
    }
    list_type.one_of(&["atomic", "set", "map"]);
    if !schema[LIST_KEYS].is_null() {
        must_equal(list_type, "map", &format!("must be map if {LIST_KEYS} is non-empty"));
    }
    if *list_type == "map" {
        check_keyed_list(schema);
    }
    let must_differ = matches!(list_type.text(), "set" | "map");
    items
        .at("nullable")
        .only_if(must_differ)
        .forbid(format_args!("cannot be nullable when {LIST_TYPE} is {}", list_type.text()));
    let properties = items.at("properties");
    for name in schema.only_if(*list_type == "map")[LIST_KEYS].items() {
        let key = properties.key(name.text());
        if !key.is_null() && key["default"].is_null() && !items["required"].items().contains(name) {
            key.at("default").required(format_args!(
                "this property is in {LIST_KEYS}, so it must have a default or be a required property"
            ));
        }
        key.at("nullable").forbid(format_args!("this property is in {LIST_KEYS}, so it cannot be nullable"));
    }
}

fn check_keyed_list(schema: Field) {
    let (keys, items) = (schema.at(LIST_KEYS), schema.at("items"));
    keys.require_because(format_args!("must not be empty if {LIST_TYPE} is map"));
    match items.value {
        Value::Null => return items.required(format_args!("must have a schema if {LIST_TYPE} is map")),
        Value::List(_) => return items.invalid(format_args!("must only have a single schema if {LIST_TYPE} is map")),
        _ if items["type"] != "object" => {
            return items
                .at("type")
                .or_empty()
                .invalid(format_args!("must be object if parent array's {LIST_TYPE} is map"));
        }
        _ => {}
    }
    let (properties, mut seen) = (items.at("properties"), Seen::default());
    for name in keys.value.items().iter().map(Value::text) {
        let key = properties.key(name);
        let is_scalar = !matches!(key["type"].text(), "array" | "object");
        key.at("type")
            .holding(&items["type"])
            .must(is_scalar, format_args!("must be a scalar type if parent array's {LIST_TYPE} is map"));
        keys.must(!key.is_null(), "entries must all be names of item properties");
        keys.must(seen.insert(name), "must not contain duplicate entries");
    }
}

fn check_rule(rule: Field, schema: &Value) {
    let has_lines = |text: &str| text.contains(['\n', '\r']);
    let is_blank = |name: &str| !rule[name].is_null() && rule[name].text().trim().is_empty();
    let (test, message) = (rule["rule"].text().trim(), rule.at("message"));
    match () {
        () if test.is_empty() => rule.at("rule").required("rule is not specified"),
        () if is_blank("message") => message.invalid("must be non-empty if specified"),
        () if has_lines(message.text().trim()) => message.invalid("must not contain line breaks"),
        () if has_lines(test) => _ = message.require_because("message must be specified if rule contains line breaks"),
        () => {}
    }
    if is_blank("messageExpression") {
        rule.at("messageExpression").required("messageExpression must be non-empty if specified");
    }
    rule.at("reason").one_of(&REASONS);
    rule.with("fieldPath", |path| {
        path.must(!is_blank("fieldPath"), "must be non-empty if specified")
            .must(!has_lines(path.text()), "must not contain line breaks")
            .must(Schema::of_resource(schema).follow(path.text(), true).is_ok(), "must be a valid path");
    });
}
