//! JSON, through serde.

mod write;

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

pub use write::{encode, encode_tree, encode_untyped};

use super::{Decoded, SyntaxError};
use crate::schema::FieldPath;
use crate::{MAX_DEPTH, Map, Str, Value, intern};

/// Reads one document. As in Kubernetes, bytes that are not UTF-8 become U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<Decoded, SyntaxError> {
    let text = std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let (decoded, length) = decode_prefix(&text)?;
    let rest = text[length..].trim_start_matches([' ', '\t', '\r', '\n']);
    if rest.is_empty() {
        return Ok(decoded);
    }
    let before = &text[..text.len() - rest.len()];
    Err(SyntaxError {
        line: before.matches('\n').count() + 1,
        column: before.rsplit('\n').next().map_or(0, str::len) + 1,
        cause: "trailing characters".into(),
    })
}

/// Reads the document that `text` starts with, and says how many bytes it took.
pub fn decode_prefix(text: &str) -> Result<(Decoded, usize), SyntaxError> {
    decode_within(text, MAX_DEPTH)
}

/// Reads what a store has written. An object's `managedFields` can nest a little deeper than a request may.
pub fn decode_stored(text: &str) -> Result<Value, SyntaxError> {
    Ok(decode_within(text, 2 * MAX_DEPTH)?.0.value)
}

fn decode_within(text: &str, levels: usize) -> Result<(Decoded, usize), SyntaxError> {
    let mut input = serde_json::Deserializer::from_str(text);
    input.disable_recursion_limit();
    let mut duplicates = Vec::new();
    let value = Reader { path: &FieldPath::Root, levels, duplicates: &mut duplicates }.deserialize(&mut input)?;
    Ok((Decoded { value, duplicates, duplicate_lines: Vec::new() }, input.into_iter::<de::IgnoredAny>().byte_offset()))
}

impl From<serde_json::Error> for SyntaxError {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        let cause = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        SyntaxError { line, column: column.max(1), cause }
    }
}

struct Reader<'a> {
    path: &'a FieldPath<'a>,
    /// How many more may open.
    levels: usize,
    duplicates: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn inner_levels<E: de::Error>(&self) -> Result<usize, E> {
        self.levels.checked_sub(1).ok_or_else(|| E::custom("exceeded max depth"))
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, set: bool) -> Result<Value, E> {
        Ok(Value::Bool(set))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.try_into().map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let levels = self.inner_levels()?;
        let mut items = Vec::new();
        loop {
            let path = &self.path.index(items.len());
            match input.next_element_seed(Reader { path, levels, duplicates: self.duplicates })? {
                Some(item) => items.push(item),
                None => return Ok(Value::List(items.into())),
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let levels = self.inner_levels()?;
        let mut entries = Vec::new();
        while let Some(key) = input.next_key_seed(KeyReader)? {
            let path = &self.path.field(&key);
            let value = input.next_value_seed(Reader { path, levels, duplicates: self.duplicates })?;
            entries.push((key, value));
        }
        Ok(Value::Map(Map::from_entries(entries, |key| self.path.field(key).note_in(self.duplicates))))
    }
}

struct KeyReader;

impl<'de> DeserializeSeed<'de> for KeyReader {
    type Value = Str;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Str, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyReader {
    type Value = Str;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, text: &str) -> Result<Str, E> {
        Ok(intern(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{STACK_BYTES, value};

    #[test]
    fn the_later_of_two_equal_keys_wins_and_is_reported() {
        let decoded = decode(br#"{"spec":[{"b":1,"a":2,"b":3}]}"#).unwrap();
        assert_eq!(decoded.value, value!({"spec": [{"a": 2, "b": 3}]}));
        assert_eq!(decoded.duplicates, ["spec[0].b"]);
    }

    #[test]
    fn invalid_utf8_is_replaced() {
        assert_eq!(decode(b"\"a\xffb\"").unwrap().value, "a\u{fffd}b");
    }

    #[test]
    fn errors_have_a_place() {
        assert_eq!(decode(b"{\n \"a\": }").unwrap_err().to_string(), "expected value at line 2 column 7");
        assert_eq!(decode(b"{}\n x").unwrap_err().to_string(), "trailing characters at line 2 column 2");
    }

    #[test]
    fn nesting_passes_up_to_the_limit() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        let check = move || {
            let mut deepest = decode(nested(MAX_DEPTH).as_bytes()).unwrap().value;
            deepest.share();
            assert_eq!(deepest.to_string(), nested(MAX_DEPTH));
            assert_eq!(decode(nested(MAX_DEPTH + 1).as_bytes()).unwrap_err().cause, "exceeded max depth");
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check).unwrap().join().unwrap();
    }
}
