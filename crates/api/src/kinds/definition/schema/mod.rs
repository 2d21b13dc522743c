//! The checks on a definition's schema. Its defaults and rules are looked at only once it is structural.

mod defaults;
mod keywords;
mod rules;
mod structural;

use towtank_model::Value;

use crate::kinds::check::Field;
use crate::kinds::custom::schema::{PRESERVES, RULES, Schema, is_known_format};

const ALLOWED_BESIDE_STATUS: [&str; 22] = [
    "description",
    "type",
    "format",
    "title",
    "maximum",
    "exclusiveMaximum",
    "minimum",
    "exclusiveMinimum",
    "maxLength",
    "minLength",
    "pattern",
    "maxItems",
    "minItems",
    "uniqueItems",
    "multipleOf",
    "required",
    "items",
    "properties",
    "externalDocs",
    "example",
    PRESERVES,
    RULES,
];

/// A schema that an update leaves alone is not checked again.
pub(super) fn check(root: Field, has_status: bool, is_unchanged: bool) {
    if has_status {
        check_root_beside_status(root);
    }
    if is_unchanged {
        return;
    }
    root.at("nullable").forbid("nullable cannot be true at the root");
    let (schema, before) = (Schema::of_resource(root.value), root.fault_count());
    let is_readable = !has_any(root.value, keywords::is_unsupported);
    if is_readable {
        structural::check(root);
    }
    if is_readable && root.fault_count() == before {
        defaults::check(root, &schema);
    }
    let is_sound = is_readable && root.fault_count() == before;
    keywords::check(root);
    let has_faults = root.fault_count() != before;
    if is_sound {
        rules::check(root, &schema, has_faults);
    } else if !has_faults {
        root.holding(&"".into()).invalid("OpenAPIV3Schema 'schema' is not supported");
    }
}

fn check_root_beside_status(root: Field) {
    let only_object =
        r#"only "object" is allowed as the type at the root of the schema if the status subresource is enabled"#;
    root.at("type").must(root["type"] == "object", only_object);
    if root.entries().keys().any(|keyword| !ALLOWED_BESIDE_STATUS.contains(&keyword.as_str())) {
        let names = "Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength \
            MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example \
            XPreserveUnknownFields XValidations";
        root.invalid(format_args!(
            "only [{names}] fields are allowed at the root of the schema if the status subresource is enabled"
        ));
    }
}

/// The formats of strings that will not be checked, once for each use.
pub(super) fn unknown_formats<'a>(schema: &'a Value, found: &mut Vec<&'a str>) {
    found.extend(schema["format"].as_str().filter(|format| schema["type"] == "string" && !is_known_format(format)));
    parts(schema).for_each(|part| unknown_formats(part, found));
}

fn has_any(schema: &Value, test: fn(&Value) -> bool) -> bool {
    test(schema) || parts(schema).any(|part| has_any(part, test))
}

/// The schemas directly inside one.
fn parts(schema: &Value) -> impl Iterator<Item = &Value> {
    let single = ["items", "not", "additionalProperties"].into_iter().map(|keyword| &schema[keyword]);
    let listed = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| schema[keyword].items());
    single.chain(listed).chain(schema["properties"].entries().values()).filter(|part| part.as_map().is_some())
}

/// `allOf`, `anyOf`, `oneOf` and `not`, which only judge values.
fn each_alternative(schema: Field, mut visit: impl FnMut(Field)) {
    for keyword in ["allOf", "anyOf", "oneOf"] {
        schema.each(keyword, &mut visit);
    }
    schema.with("not", visit);
}

/// `items` or `additionalProperties`, where that is one schema.
fn with_part(schema: Field, keyword: &str, visit: impl FnOnce(Field)) {
    schema.only_if(schema[keyword].as_map().is_some()).with(keyword, visit);
}

/// A keyword that must have this value, and may not be left out.
fn must_equal(field: Field, wanted: &str, rule: &str) {
    field.require_because(rule).must(*field == wanted, rule);
}
