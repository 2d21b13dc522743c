//! Trees to JSON. What is stored has a path of its own, which copies common subtrees; serde writes the rest.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::codec::reuse::{Form, reuse};
use crate::{List, Map, Object, Revision, Value};

/// Appends the JSON of a [`Value`], an [`Object`] or anything made of them.
pub fn encode(value: &impl Serialize, into: &mut Vec<u8>) {
    serde_json::to_writer(into, value).expect("values have string keys, and a Vec takes every write");
}

/// The same bytes as [`encode`] gives.
pub fn encode_tree(value: &Value, into: &mut Vec<u8>) {
    put_value(value, 1, into);
}

/// An object less its `apiVersion` and `kind`, as the items of a built-in list are written.
pub fn encode_untyped(object: &Object, into: &mut Vec<u8>) {
    let entries = object.tree().entries();
    let places = (0..entries.len()).filter(|place| !matches!(entries.at(*place).0.as_str(), "apiVersion" | "kind"));
    put_all(*b"{}", places, into, |place, into| {
        put_entry(entries, place, into);
        let (key, value) = entries.at(place);
        if key == "metadata" && object.revision() != 0 {
            into.pop();
            into.extend(Some(b',').filter(|_| !value.is_zero()));
            into.extend_from_slice(b"\"resourceVersion\":\"");
            encode(&object.revision(), into);
            into.extend_from_slice(b"\"}");
        }
    });
}

fn put_value(value: &Value, parents: usize, into: &mut Vec<u8>) {
    match value {
        Value::Str(text) => put_text(text, into),
        Value::List(items) => {
            reuse(value, parents, Form::Json, into, |into| put_all(*b"[]", items.iter(), into, encode_tree));
        }
        Value::Map(entries) => reuse(value, parents, Form::Json, into, |into| {
            put_all(*b"{}", 0..entries.len(), into, |place, into| put_entry(entries, place, into));
        }),
        _ => encode(value, into),
    }
}

#[inline]
fn put_all<T>(brackets: [u8; 2], items: impl Iterator<Item = T>, into: &mut Vec<u8>, put: impl Fn(T, &mut Vec<u8>)) {
    into.push(brackets[0]);
    for (place, item) in items.enumerate() {
        if place > 0 {
            into.push(b',');
        }
        put(item, into);
    }
    into.push(brackets[1]);
}

fn put_entry(entries: &Map, place: usize, into: &mut Vec<u8>) {
    let (key, value) = entries.at(place);
    put_text(key, into);
    into.push(b':');
    put_value(value, entries.holders_at(place), into);
}

fn put_text(text: &str, into: &mut Vec<u8>) {
    // With no early exit, the processor looks at several bytes at once.
    if text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        return encode(&text, into);
    }
    into.reserve(text.len() + 2);
    into.push(b'"');
    into.extend_from_slice(text.as_bytes());
    into.push(b'"');
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => output.serialize_unit(),
            Value::Bool(set) => output.serialize_bool(*set),
            Value::Int(number) => output.serialize_i64(*number),
            // Go writes 2.0 as 2.
            Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e18 => {
                output.serialize_i64(*number as i64)
            }
            Value::Float(number) => output.serialize_f64(*number),
            Value::Str(text) => output.serialize_str(text),
            Value::List(items) => output.collect_seq(items.iter()),
            Value::Map(entries) => entries.serialize(output),
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(self.iter().map(|(key, value)| (key.as_str(), value)))
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        for (key, value) in self.tree().entries() {
            match key.as_str() {
                "metadata" => map.serialize_entry("metadata", &VersionedMetadata(value.entries(), self.revision()))?,
                key => map.serialize_entry(key, value)?,
            }
        }
        map.end()
    }
}

struct VersionedMetadata<'a>(&'a Map, Revision);

impl Serialize for VersionedMetadata<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        for (key, value) in self.0 {
            map.serialize_entry(key.as_str(), value)?;
        }
        if self.1 != 0 {
            map.serialize_entry("resourceVersion", &format_args!("{}", self.1))?;
        }
        map.end()
    }
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Value::Map(self.clone()).fmt(formatter)
    }
}

impl fmt::Debug for List {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Value::List(self.clone()).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Resource, value};

    #[test]
    fn both_paths_give_the_same_bytes() {
        let every_byte: String = (0..=0x100).filter_map(char::from_u32).collect();
        let letters: Value = every_byte.chars().map(String::from).collect();
        let mut spec = value!({"a\"b": [null, true, -1, 2.0, 0.5, [], {}], "letters": letters});
        spec.share();
        for metadata in [value!({}), value!({"name": "web"})] {
            let tree = value!({"metadata": metadata, "copies": vec![spec.clone(); 10]});
            for revision in [0, 7] {
                let object = Object::new(Resource::PODS.key("a", "b"), revision, tree.clone());
                let (mut direct, mut by_serde) = (Vec::new(), Vec::new());
                encode_untyped(&object, &mut direct);
                encode(&object, &mut by_serde);
                assert_eq!(String::from_utf8(direct), String::from_utf8(by_serde));
            }
        }
    }
}
