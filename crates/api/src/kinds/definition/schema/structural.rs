//! What makes a schema structural: each field has its type outside of `allOf` and its like, which only judge values.

use towtank_cel::Pattern;
use towtank_model::{Value, value};

use super::{each_alternative, must_equal, with_part};
use crate::kinds::check::Field;
use crate::kinds::custom::schema::{EMBEDS, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVES, RULES};

const AT_THE_ROOT: &str = "at the root";

/// What an alternative may not say, and what the keyword must be instead.
const STRUCTURE: [(&str, &str); 13] = [
    ("type", "empty"),
    ("additionalProperties", "undefined"),
    ("default", "undefined"),
    ("title", "empty"),
    ("description", "empty"),
    ("nullable", "false"),
    (PRESERVES, "false"),
    (EMBEDS, "false"),
    (INT_OR_STRING, "false"),
    (LIST_KEYS, "empty"),
    (LIST_TYPE, "undefined"),
    (MAP_TYPE, "undefined"),
    (RULES, "empty"),
];

pub(super) fn check(root: Field) {
    root.with_faults_sorted(|root| {
        check_schema(root, AT_THE_ROOT);
        check_root(root);
        each_alternative(root, |alternative| check_declared(alternative, root));
    });
}

fn check_root(root: Field) {
    root.at("additionalProperties").forbid("must not be used at the root");
    root.at("type").must(root["type"] == "object", "must be object at the root");
    let properties = root.at("properties");
    let metadata = properties.key("metadata");
    let says_more =
        metadata.entries().keys().any(|keyword| !["type", "default", "properties"].contains(&keyword.as_str()))
            || metadata["properties"].entries().keys().any(|name| name != "name" && name != "generateName");
    metadata
        .only_if(says_more)
        .forbid("must not specify anything other than name and generateName, but metadata is implicitly specified");
}

/// `place` says what the schema is for.
fn check_schema(schema: Field, place: &str) {
    let (is_set, properties) = (|flag: &str| !schema[flag].is_zero(), schema.at("properties"));
    if schema["type"] == "array" && schema["items"].is_null() {
        schema.at("items").required("must be specified");
    }
    with_part(schema, "items", |items| check_schema(items, "for specified array items"));
    with_part(schema, "additionalProperties", |values| check_schema(values, "for specified object fields"));
    properties.each_entry().for_each(|(_, property)| check_schema(property, "for specified object fields"));
    for flag in [PRESERVES, EMBEDS].into_iter().filter(|flag| is_set(INT_OR_STRING) && is_set(flag)) {
        schema.at(flag).invalid(format_args!("must be false if {INT_OR_STRING} is true"));
    }
    check_value_keywords(schema, true);
    if is_set(EMBEDS) {
        check_embedding(schema);
    } else if !is_set(INT_OR_STRING) && !is_set(PRESERVES) {
        schema.at("type").require_because(format_args!("must not be empty {place}"));
    }
    for (name, ty) in [("kind", "string"), ("apiVersion", "string"), ("metadata", "object")] {
        let property = properties.key(name);
        let is_own = (is_set(EMBEDS) || place == AT_THE_ROOT) && !property.is_null();
        property.at("type").or_empty().must(!is_own || property["type"] == ty, format_args!("must be {ty}"));
    }
}

fn check_embedding(schema: Field) {
    must_equal(schema.at("type"), "object", &format!("must be object if {EMBEDS} is true"));
    schema.at("additionalProperties").forbid(format_args!("must not be used if {EMBEDS} is set"));
    if schema[PRESERVES].is_zero() {
        schema
            .at("properties")
            .require_because(format_args!("must not be empty if {EMBEDS} is true without {PRESERVES}"));
    }
}

/// An integer or a string may be spelt out as two types in `anyOf`, also inside a first `allOf`.
fn check_value_keywords(schema: Field, is_outermost: bool) {
    let either = value!([{"type": "integer"}, {"type": "string"}]);
    let mut rest = schema.value.clone();
    if is_outermost && schema["anyOf"] == either {
        rest.remove("anyOf");
    }
    if is_outermost && schema["allOf"][0]["anyOf"] == either {
        rest["allOf"].items_mut()[0].remove("anyOf");
    }
    each_alternative(schema.holding(&rest), check_alternative);
    if let Some(Err(cause)) = schema["pattern"].as_str().map(Pattern::check) {
        schema.at("pattern").invalid(format_args!("must be a valid regular expression, but isn't: {cause}"));
    }
}

fn check_alternative(alternative: Field) {
    check_value_keywords(alternative, false);
    with_part(alternative, "items", check_alternative);
    let properties = alternative.at("properties");
    properties.each_entry().for_each(|(_, property)| check_alternative(property));
    properties.key("metadata").forbid("must not be specified in a nested context");
    for (keyword, instead) in STRUCTURE {
        let is_harmless = keyword == PRESERVES && alternative[keyword] == Value::Bool(false);
        alternative.at(keyword).only_if(!is_harmless).forbid(format_args!("must be {instead} to be structural"));
    }
}

/// Whatever an alternative judges must be declared beside it. Kubernetes checks this only for those of the root.
fn check_declared(alternative: Field, schema: Field) {
    if schema.is_null() {
        return schema.required(format_args!("because it is defined in {alternative}"));
    }
    each_alternative(alternative, |inner| check_declared(inner, schema));
    with_part(alternative, "items", |items| check_declared(items, schema.at("items")));
    for (name, property) in alternative.at("properties").each_entry() {
        check_declared(property, schema.at("properties").key(name));
    }
}
