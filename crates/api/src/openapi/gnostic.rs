//! A version 2 document as protobuf, in the messages of gnostic's `OpenAPIv2.proto`, which is all that kubectl reads.

use towtank_model::Value;
use towtank_model::codec::protobuf::wire::{put_bytes, put_double, put_int, put_message};
use towtank_model::codec::yaml;

/// Writes the inside of a message.
type Writer = fn(&Value, &mut Vec<u8>);

pub fn encode(document: &Value) -> Vec<u8> {
    let mut into = Vec::new();
    scalars(document, &[("swagger", 1)], &mut into);
    put_message(2, &mut into, |into| scalars(&document["info"], &[("title", 1), ("version", 2)], into));
    put_message(8, &mut into, |into| named(2, &document["paths"], path_item, into));
    put_message(9, &mut into, |into| named(1, &document["definitions"], schema, into));
    into
}

/// Writes the strings, lists of strings, integers and flags that are under these keys.
fn scalars(owner: &Value, fields: &[(&str, u32)], into: &mut Vec<u8>) {
    for (key, number) in fields {
        match &owner[*key] {
            Value::Str(text) => put_bytes(*number, text.as_str(), into),
            Value::List(texts) => texts.iter().for_each(|text| put_bytes(*number, text.text(), into)),
            Value::Int(count) => put_int(*number, *count, into),
            Value::Bool(set) => put_int(*number, (*set).into(), into),
            _ => {}
        }
    }
}

fn optional(number: u32, value: &Value, write: Writer, into: &mut Vec<u8>) {
    if !value.is_null() {
        put_message(number, into, |into| write(value, into));
    }
}

fn repeated(number: u32, list: &Value, write: Writer, into: &mut Vec<u8>) {
    list.items().iter().for_each(|item| optional(number, item, write, into));
}

/// A map is a repeated pair of a name and a message.
fn named(number: u32, map: &Value, write: Writer, into: &mut Vec<u8>) {
    map.entries().iter().for_each(|(name, value)| pair(number, name, value, write, into));
}

fn pair(number: u32, name: &str, value: &Value, write: Writer, into: &mut Vec<u8>) {
    put_message(number, into, |into| {
        put_bytes(1, name, into);
        optional(2, value, write, into);
    });
}

fn extensions(number: u32, owner: &Value, into: &mut Vec<u8>) {
    for (name, value) in owner.entries().iter().filter(|(name, _)| name.starts_with("x-")) {
        pair(number, name, value, any, into);
    }
}

fn any(value: &Value, into: &mut Vec<u8>) {
    put_bytes(2, yaml::to_text(value), into);
}

fn path_item(item: &Value, into: &mut Vec<u8>) {
    for (method, number) in [("get", 2), ("put", 3), ("post", 4), ("delete", 5), ("patch", 8)] {
        optional(number, &item[method], operation, into);
    }
    repeated(9, &item["parameters"], parameter, into);
}

fn operation(operation: &Value, into: &mut Vec<u8>) {
    scalars(operation, &[("tags", 1), ("operationId", 5), ("produces", 6), ("consumes", 7)], into);
    repeated(8, &operation["parameters"], parameter, into);
    put_message(9, into, |into| named(1, &operation["responses"], response, into));
    extensions(13, operation, into);
}

fn parameter(parameter: &Value, into: &mut Vec<u8>) {
    let outside_body = |place: u32, type_number: u32, into: &mut Vec<u8>| {
        let fields = [("required", 1), ("in", 2), ("name", 4), ("type", type_number)];
        put_message(2, into, |into| put_message(place, into, |into| scalars(parameter, &fields, into)));
    };
    put_message(1, into, |into| match parameter["in"].text() {
        "query" => outside_body(3, 6, into),
        "path" => outside_body(4, 5, into),
        _ => put_message(1, into, |into| {
            scalars(parameter, &[("name", 2), ("in", 3), ("required", 4)], into);
            optional(5, &parameter["schema"], schema, into);
        }),
    });
}

fn response(response: &Value, into: &mut Vec<u8>) {
    put_message(1, into, |into| {
        scalars(response, &[("description", 1)], into);
        optional(2, &response["schema"], wrapped_schema, into);
    });
}

fn wrapped_schema(inner: &Value, into: &mut Vec<u8>) {
    optional(1, inner, schema, into);
}

const SCHEMA_SCALARS: [(&str, u32); 15] = [
    ("$ref", 1),
    ("format", 2),
    ("title", 3),
    ("description", 4),
    ("exclusiveMaximum", 8),
    ("exclusiveMinimum", 10),
    ("maxLength", 11),
    ("minLength", 12),
    ("pattern", 13),
    ("maxItems", 14),
    ("minItems", 15),
    ("uniqueItems", 16),
    ("maxProperties", 17),
    ("minProperties", 18),
    ("required", 19),
];

fn schema(definition: &Value, into: &mut Vec<u8>) {
    scalars(definition, &SCHEMA_SCALARS, into);
    for (key, number) in [("multipleOf", 6), ("maximum", 7), ("minimum", 9)] {
        match definition[key] {
            Value::Int(bound) => put_double(number, bound as f64, into),
            Value::Float(bound) => put_double(number, bound, into),
            _ => {}
        }
    }
    repeated(20, &definition["enum"], any, into);
    match &definition["additionalProperties"] {
        Value::Bool(allows) => put_message(21, into, |into| put_int(2, (*allows).into(), into)),
        values => optional(21, values, wrapped_schema, into),
    }
    optional(22, &definition["type"], |name, into| put_bytes(1, name.text(), into), into);
    optional(23, &definition["items"], wrapped_schema, into);
    optional(25, &definition["properties"], |properties, into| named(1, properties, schema, into), into);
    optional(30, &definition["example"], any, into);
    extensions(31, definition, into);
}
