//! Values as Go prints them, for the real server's messages that quote one.

use crate::Value;

/// `%T`
pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int64",
        Value::Float(_) => "float64",
        Value::Str(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

/// `%v`
pub fn plain(value: &Value) -> String {
    let mut text = String::new();
    print(value, false, &mut text);
    text
}

/// `%#v`
pub fn literal(value: &Value) -> String {
    let mut text = String::new();
    print(value, true, &mut text);
    text
}

fn print(value: &Value, is_literal: bool, text: &mut String) {
    let (open, gap, close) = if is_literal { ("{", ", ", "}") } else { ("[", " ", "]") };
    match value {
        Value::Null => text.push_str(if is_literal { "interface {}(nil)" } else { "<nil>" }),
        Value::Str(string) if !is_literal => text.push_str(string),
        Value::Float(number) if *number != 0.0 && !(1e-4..1e21).contains(&number.abs()) => {
            let printed = format!("{number:e}");
            let (digits, power) = printed.split_once('e').unwrap_or_default();
            text.push_str(&format!("{digits}e{:+03}", power.parse().unwrap_or(0)));
        }
        Value::List(items) => {
            text.extend([if is_literal { type_of(value) } else { "" }, open]);
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index > 0 { gap } else { "" });
                print(item, is_literal, text);
            }
            text.push_str(close);
        }
        Value::Map(entries) => {
            text.extend([if is_literal { type_of(value) } else { "map" }, open]);
            for (index, (key, item)) in entries.iter().enumerate() {
                text.push_str(if index > 0 { gap } else { "" });
                print(&key.into(), is_literal, text);
                text.push(':');
                print(item, is_literal, text);
            }
            text.push_str(close);
        }
        _ => text.push_str(&value.to_string()),
    }
}

/// JSON with the escapes that Go adds for HTML. They matter where JSON is kept inside a string.
pub fn json(value: &Value) -> String {
    let mut text = value.to_string();
    if text.bytes().any(|byte| matches!(byte, b'<' | b'>' | b'&' | 0x80..)) {
        for letter in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
            text = text.replace(letter, &format!("\\u{:04x}", u32::from(letter)));
        }
    }
    text
}
