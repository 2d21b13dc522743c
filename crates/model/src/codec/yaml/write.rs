//! Writes block style, as kubectl does.

use std::io::Write;

use super::scalar;
use crate::Value;
use crate::codec::json;

/// Indentation grows with the square of the depth, so what lies deeper is written on one line.
const MOST_INDENTATION: usize = 200;

/// Readers look no further than 1,024 characters for the colon after a key, and an escape takes up to six.
const LONGEST_SIMPLE_KEY: usize = 160;

/// Appends one document, which [`decode`](super::decode) and kubectl both read back as `value`.
pub fn encode(value: &Value, into: &mut Vec<u8>) {
    block(value, 0, into);
}

pub fn to_text(value: &Value) -> String {
    let mut bytes = Vec::new();
    encode(value, &mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Writes `value` and a line break. The first line's indentation is already written.
fn block(value: &Value, indentation: usize, into: &mut Vec<u8>) {
    if !is_block(value, indentation) {
        return leaf(value, indentation.max(2), into);
    }
    for (index, item) in value.items().iter().enumerate() {
        indent(if index == 0 { 0 } else { indentation }, into);
        into.extend(b"- ");
        block(item, indentation + 2, into);
    }
    for (index, (key, value)) in value.entries().iter().enumerate() {
        indent(if index == 0 { 0 } else { indentation }, into);
        entry(key, value, indentation, into);
    }
}

fn entry(key: &str, value: &Value, indentation: usize, into: &mut Vec<u8>) {
    if key.len() > LONGEST_SIMPLE_KEY {
        into.extend(b"? ");
        one_line(key, into);
        into.push(b'\n');
        indent(indentation, into);
    } else {
        one_line(key, into);
    }
    let inner = if value.as_list().is_some() { indentation } else { indentation + 2 };
    if is_block(value, inner) {
        into.extend(b":\n");
        indent(inner, into);
    } else {
        into.extend(b": ");
    }
    block(value, inner, into);
}

fn is_block(value: &Value, indentation: usize) -> bool {
    indentation < MOST_INDENTATION && !(value.items().is_empty() && value.entries().is_empty())
}

fn indent(width: usize, into: &mut Vec<u8>) {
    into.resize(into.len() + width, b' ');
}

fn leaf(value: &Value, indentation: usize, into: &mut Vec<u8>) {
    match value.as_str() {
        Some(text) if suits_literal(text) => return literal(text, indentation, into),
        Some(text) => one_line(text, into),
        None => json::encode(value, into),
    }
    into.push(b'\n');
}

fn suits_literal(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\t', '\n'])
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| !line.ends_with([' ', '\t']))
        && text.chars().all(|letter| matches!(letter, '\n' | '\t') || is_printable(letter))
}

fn literal(text: &str, indentation: usize, into: &mut Vec<u8>) {
    into.extend(if text.ends_with('\n') { "|\n" } else { "|-\n" }.bytes());
    for line in text.split_terminator('\n') {
        indent(if line.is_empty() { 0 } else { indentation }, into);
        into.extend(line.bytes());
        into.push(b'\n');
    }
}

fn one_line(text: &str, into: &mut Vec<u8>) {
    if suits_plain(text) {
        return into.extend(text.bytes());
    }
    into.push(b'"');
    for letter in text.chars() {
        let written = match letter {
            '"' | '\\' => write!(into, "\\{letter}"),
            '\n' => write!(into, "\\n"),
            '\t' => write!(into, "\\t"),
            _ if is_printable(letter) => write!(into, "{letter}"),
            _ => write!(into, "\\u{:04X}", u32::from(letter)),
        };
        written.expect("a Vec takes every write");
    }
    into.push(b'"');
}

fn is_printable(letter: char) -> bool {
    !letter.is_control() && !matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_plain(text: &str) -> bool {
    scalar::resolve(text).is_none()
        && !looks_like_time(text)
        && !matches!(text, "-" | "<<" | "=")
        && !text.starts_with(|first| " ?:,[]{}#&*!|>'\"%@`".contains(first))
        && !["- ", "---", "..."].iter().any(|start| text.starts_with(start))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && text.chars().all(is_printable)
}

/// Other readers of YAML 1.1 take `2026-01-05` for a date and `1:30` for the number 90.
fn looks_like_time(text: &str) -> bool {
    let is_made_of = |others: &str| text.chars().all(|letter| letter.is_ascii_digit() || others.contains(letter));
    (text.contains(':') && is_made_of("+-_:.")) || (text.as_bytes().get(4) == Some(&b'-') && is_made_of("+-:. TtZ"))
}
