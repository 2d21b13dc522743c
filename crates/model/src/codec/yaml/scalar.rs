//! What a scalar means in YAML 1.1.

use base64::Engine;

use crate::Value;

/// The meaning of an unquoted scalar, or `None` if it is a string. Timestamps stay strings, as JSON has no others.
pub fn resolve(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Value::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Value::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Value::Float(f64::NEG_INFINITY),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => return None,
        _ if text.contains('_') => return number(&text.replace('_', "")),
        _ => return number(text),
    })
}

fn number(text: &str) -> Option<Value> {
    integer(text).or_else(|| float(text))
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    let number = if text.starts_with('-') { -magnitude } else { magnitude };
    Some(number.try_into().map_or(Value::Float(number as f64), Value::Int))
}

fn float(text: &str) -> Option<Value> {
    let mut number = Value::Float(text.parse::<f64>().ok().filter(|number| number.is_finite())?);
    make_whole_floats_integers(&mut number);
    Some(number)
}

/// Kubernetes and kubectl pass what they read through JSON text again, where 2.0 is written 2.
pub fn make_whole_floats_integers(value: &mut Value) {
    match value {
        Value::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
            *value = Value::Int(*number as i64);
        }
        Value::Map(entries) => {
            (0..entries.len()).for_each(|index| entries.edit_at(index, |_, value| make_whole_floats_integers(value)));
        }
        _ => value.edit_items(make_whole_floats_integers),
    }
}

/// The meaning of a scalar with the tag `!!name`. Tags that Kubernetes does not know leave a string.
pub fn resolve_tagged(name: &str, text: &str) -> Result<Value, String> {
    match (name, resolve(text)) {
        ("binary", _) => {
            let bytes = base64::prelude::BASE64_STANDARD.decode(text.replace(['\n', '\r', ' '], ""));
            let bytes = bytes.map_err(|_| "!!binary value contains invalid base64 data")?;
            Ok(String::from_utf8_lossy(&bytes).as_ref().into())
        }
        ("null", Some(value @ Value::Null))
        | ("bool", Some(value @ Value::Bool(_)))
        | ("int" | "float", Some(value @ Value::Int(_)))
        | ("float", Some(value @ Value::Float(_))) => Ok(value),
        ("null" | "bool" | "int" | "float", _) => Err(format!("cannot decode `{text}` as a !!{name}")),
        _ => Ok(text.into()),
    }
}
