//! One step of a path in `fieldsV1`: `f:name` for a field, `k:{"port":80}` for a keyed item, `v:"text"` for an item of
//! a set, and `i:0` for a position.

use std::cell::RefCell;

use crate::codec::json;
use crate::patch::go_text;
use crate::schema::{ListKind, ListType};
use crate::{Str, Value, intern};

thread_local! {
    static SPELLING: RefCell<String> = const { RefCell::new(String::new()) };
}

fn spell(parts: &[&str]) -> Str {
    SPELLING.with_borrow_mut(|text| {
        text.clear();
        parts.iter().for_each(|part| text.push_str(part));
        intern(text)
    })
}

pub fn field(name: &str) -> Str {
    spell(&["f:", name])
}

pub fn item(item: &Value, list: &ListType) -> Str {
    let Some(ListKind::Map { keys }) = &list.kind else {
        return spell(&["v:", &go_text::json(item)]);
    };
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-./_".contains(&byte));
    if let [key] = &keys[..]
        && let Some(text) = item[key.as_str()].as_str().filter(|text| is_plain(text) && is_plain(key))
    {
        return spell(&["k:{\"", key, "\":\"", text, "\"}"]);
    }
    spell(&["k:", &go_text::json(&key_of(item, keys, list))])
}

/// The key fields of an item. Those that it leaves out take their defaults, if they have any.
pub fn key_of(item: &Value, keys: &[Str], list: &ListType) -> Value {
    let default = |key: &str| Some(&list.item.as_struct()?.field(key)?.default).filter(|value| !value.is_null());
    let fields = keys.iter().filter_map(|key| Some((key.clone(), item.get(key).or_else(|| default(key))?.clone())));
    Value::Map(fields.collect())
}

fn parse(element: &str) -> Option<(&str, Value)> {
    match element.split_once(':')? {
        ("f", name) => Some(("f", name.into())),
        (kind, text) => Some((kind, json::decode(text.as_bytes()).ok()?.value)),
    }
}

/// Our spelling of an element that a client wrote, or `None` if it is malformed.
pub fn canonical(element: &str) -> Option<Str> {
    match parse(element)? {
        ("f", _) => Some(intern(element)),
        (kind @ "k", value @ Value::Map(_)) | (kind @ "i", value @ Value::Int(_)) | (kind @ "v", value) => {
            Some(spell(&[kind, ":", &go_text::json(&value)]))
        }
        _ => None,
    }
}

/// As messages give it: `.name`, `[port=80]`, `[="text"]` or `[0]`.
pub fn describe(element: &str) -> String {
    match parse(element) {
        Some(("f", name)) => format!(".{}", name.text()),
        Some(("k", key)) => {
            let pairs: Vec<String> = key.entries().iter().map(|(name, value)| format!("{name}={value}")).collect();
            format!("[{}]", pairs.join(","))
        }
        Some(("v", value)) => format!("[={value}]"),
        Some((_, index)) => format!("[{index}]"),
        None => format!("[{element}]"),
    }
}

/// The order in which messages list elements: by what they hold, so that port 80 comes before port 443.
pub fn rank(element: &str) -> impl Ord + use<> {
    let (kind, value) = parse(element).unwrap_or_default();
    let scalar = |value: &Value| (value.as_int(), value.to_str());
    let fields: Vec<_> = value.entries().iter().map(|(name, value)| (name.clone(), scalar(value))).collect();
    (kind.to_owned(), fields, scalar(&value))
}
