//! Trees to messages.

use std::io::Write;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::schema_type;
use super::wire::{put_bytes, put_double, put_int, put_message};
use crate::codec::json;
use crate::codec::reuse::{Form, reuse};
use crate::schema::{Field, StructRef, Type};
use crate::{Map, Revision, Value, time};

/// Appends the bare message of a tree that conforms to `ty`, less the fields that `ty` has no number for.
/// A `revision` other than zero is written as `metadata.resourceVersion`, for an object or a list.
pub fn encode_message(value: &Value, revision: Revision, ty: &Type, into: &mut Vec<u8>) {
    let Type::Struct(definition) = ty else { return compound(value, ty, into) };
    let all = &definition.fields;
    let Some(place) = all.iter().position(|field| revision != 0 && field.name == "metadata") else {
        return compound(value, ty, into);
    };
    fields(value.entries(), definition, 0..place, 0, into);
    versioned_metadata(&value["metadata"], revision, &all[place], into);
    fields(value.entries(), definition, place + 1..all.len(), 0, into);
}

fn versioned_metadata(metadata: &Value, revision: Revision, field: &Field, into: &mut Vec<u8>) {
    put_message(field.numbers[0], into, |into| {
        compound(metadata, &field.ty, into);
        if let Some(version) = field.ty.as_struct().and_then(|definition| definition.field("resourceVersion")) {
            put_message(version.numbers[0], into, |into| write!(into, "{revision}").expect("a Vec takes every write"));
        }
    });
}

/// `level` counts the inlined structs around these fields, each of which is a message of its own.
fn fields(entries: &Map, definition: &StructRef, mut places: Range<usize>, level: usize, into: &mut Vec<u8>) {
    let all = &definition.fields[..places.end];
    // Most of a struct's fields are absent, and most of those have a name of a length that no entry has.
    let length_bit = |name: &str| 1_u64 << (name.len() % 64);
    let lengths = entries.keys().fold(0, |lengths, key| lengths | length_bit(key));
    while let Some(place) = places.next() {
        let Field { name, numbers, ty, .. } = &all[place];
        match numbers.get(level..) {
            Some([number]) if lengths & length_bit(name) != 0 => {
                let Some(index) = entries.position(name) else { continue };
                let (value, parents) = (entries.at(index).1, entries.holders_at(index));
                match definition {
                    _ if value.is_null() => {}
                    StructRef::BuiltIn(owner) => {
                        reuse(value, parents, Form::Field(*owner, place), into, |into| field(*number, value, ty, into));
                    }
                    StructRef::Custom(_) => field(*number, value, ty, into),
                }
            }
            Some([number, _, ..]) => {
                places.start +=
                    all[places.start..].iter().take_while(|next| next.numbers.get(level) == Some(number)).count();
                put_message(*number, into, |into| fields(entries, definition, place..places.start, level + 1, into));
            }
            _ => {}
        }
    }
}

fn field(number: u32, value: &Value, ty: &Type, into: &mut Vec<u8>) {
    match (ty, value) {
        (Type::String, _) => put_bytes(number, value.text(), into),
        (Type::Bool, _) => put_int(number, (value.as_bool() == Some(true)).into(), into),
        (Type::Int32 | Type::Int64, _) => put_int(number, value.as_int().unwrap_or(0), into),
        (Type::Float, Value::Float(fraction)) => put_double(number, *fraction, into),
        (Type::Float, _) => put_double(number, value.as_int().unwrap_or(0) as f64, into),
        (Type::Bytes, _) => put_bytes(number, BASE64_STANDARD.decode(value.text()).unwrap_or_default(), into),
        (Type::List(list), _) => items(number, value, &list.item, into),
        (Type::Map(map), _) => {
            for (key, value) in value.entries() {
                put_message(number, into, |into| entry(key, value, &map.value, into));
            }
        }
        _ => put_message(number, into, |into| compound(value, ty, into)),
    }
}

fn items(number: u32, list: &Value, ty: &Type, into: &mut Vec<u8>) {
    for item in list.items() {
        field(number, item, ty, into);
    }
}

fn entry(key: &str, value: &Value, ty: &Type, into: &mut Vec<u8>) {
    put_bytes(1, key, into);
    match ty {
        Type::List(_) => put_message(2, into, |into| field(1, value, ty, into)),
        _ => field(2, value, ty, into),
    }
}

/// Writes the inside of a type that travels as a message.
fn compound(value: &Value, ty: &Type, into: &mut Vec<u8>) {
    match (ty, value) {
        (Type::Struct(definition), _) => {
            let encode = |into: &mut _| fields(value.entries(), definition, 0..definition.fields.len(), 0, into);
            match definition {
                StructRef::BuiltIn(place) => reuse(value, 1, Form::Message(*place), into, encode),
                StructRef::Custom(_) => encode(into),
            }
        }
        (_, Value::Null) => {}
        (Type::Time | Type::MicroTime, _) => timestamp(value.text(), into),
        (Type::Quantity, _) => put_bytes(1, value.text(), into),
        (Type::IntOrString, Value::Str(text)) => {
            put_int(1, 1, into);
            put_bytes(3, text.as_str(), into);
        }
        (Type::IntOrString, _) => field(2, value, &Type::Int32, into),
        (Type::SchemaOrBool, Value::Bool(_)) => field(1, value, &Type::Bool, into),
        (Type::SchemaOrBool, _) => {
            put_int(1, 1, into);
            field(2, value, &schema_type(), into);
        }
        (Type::SchemaOrArray, Value::List(_)) => items(2, value, &schema_type(), into),
        (Type::SchemaOrStrings, Value::List(_)) => items(2, value, &Type::String, into),
        (Type::SchemaOrArray | Type::SchemaOrStrings, _) => field(1, value, &schema_type(), into),
        _ => put_message(1, into, |into| json::encode_tree(value, into)),
    }
}

fn timestamp(text: &str, into: &mut Vec<u8>) {
    if let Some(at) = time::parse(text) {
        // Before 1970 the seconds round down, so that the nanoseconds are never negative.
        put_int(1, at.as_microsecond().div_euclid(1_000_000), into);
        put_int(2, at.as_microsecond().rem_euclid(1_000_000) * 1_000, into);
    }
}
