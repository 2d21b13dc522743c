//! Checks an applied configuration against its type. It may leave anything out, but what it says must make sense.

use rustc_hash::FxHashSet;

use super::element;
use crate::Value;
use crate::patch::go_text;
use crate::schema::{FieldPath, ListKind, ListType, Type};

/// Keeps the reply to a huge configuration small.
const MOST_PROBLEMS: usize = 100;

/// The error lists the problems in the real server's words.
pub fn check(config: &Value, ty: &Type) -> Result<(), String> {
    let mut problems = Problems(Vec::new());
    problems.value(config, ty, &FieldPath::Root);
    match &problems.0[..] {
        [] => Ok(()),
        [only] => Err(only.clone()),
        several => Err(format!("errors:\n  {}", several.join("\n  "))),
    }
}

struct Problems(Vec<String>);

impl Problems {
    fn note(&mut self, path: &FieldPath, problem: impl FnOnce() -> String) {
        if self.0.len() < MOST_PROBLEMS {
            self.0.push(format!("{}: {}", describe(path), problem()));
        }
    }

    fn value(&mut self, value: &Value, ty: &Type, path: &FieldPath) {
        match (ty, value) {
            (Type::Struct(definition), Value::Map(entries)) => {
                for (name, value) in entries {
                    match definition.field(name) {
                        Some(field) => self.value(value, &field.ty, &path.field(name)),
                        None if definition.keeps_unknown => {}
                        None => return self.note(&path.field(name), || "field not declared in schema".into()),
                    }
                }
            }
            (Type::Map(map), Value::Map(entries)) => {
                entries.iter().for_each(|(key, value)| self.value(value, &map.value, &path.field(key)));
            }
            (Type::List(list), Value::List(items)) => self.items(items, list, path),
            _ if holds(ty, value) => {}
            _ => self.note(path, || mismatch(ty, value)),
        }
    }

    fn items(&mut self, items: &[Value], list: &ListType, path: &FieldPath) {
        let mut seen = FxHashSet::default();
        for (index, item) in items.iter().enumerate() {
            if matches!(list.kind, None | Some(ListKind::Atomic)) {
                self.value(item, &list.item, &path.index(index));
                continue;
            }
            if let Some(problem) = lacks_identity(item, list) {
                return self.note(path, || format!("element {index}: associative list {problem}"));
            }
            let element = element::item(item, list);
            if !seen.insert(element.clone()) {
                self.note(path, || format!("duplicate entries for key {}", element::describe(&element)));
            }
            self.value(item, &list.item, &path.key(&element));
        }
    }
}

fn describe(path: &FieldPath) -> String {
    match path {
        FieldPath::Root => String::new(),
        FieldPath::Field(parent, name) => describe(parent) + "." + name,
        FieldPath::Index(parent, index) => format!("{}[{index}]", describe(parent)),
        FieldPath::Key(parent, element) => describe(parent) + &element::describe(element),
    }
}

fn lacks_identity(item: &Value, list: &ListType) -> Option<String> {
    Some(match (&list.kind, item) {
        (Some(ListKind::Map { keys }), Value::Map(_)) => {
            element::key_of(item, keys, list).is_zero().then_some(())?;
            let keys: Vec<String> = keys.iter().map(|key| format!("{key:?}")).collect();
            format!(
                "with keys has an element that omits all key fields [{}] (and doesn't have default values for any key \
                 fields)",
                keys.join(" ")
            )
        }
        (Some(ListKind::Map { .. }), Value::Null) => "with keys may not have a null element".into(),
        (Some(ListKind::Map { .. }), _) => "with keys may not have non-map elements".into(),
        (_, Value::Map(_)) => "without keys has an element that's a map type".into(),
        (_, Value::Null) => "without keys has an element that's an explicit null".into(),
        _ => return None,
    })
}

fn holds(ty: &Type, value: &Value) -> bool {
    match ty {
        _ if value.is_null() => true,
        Type::Struct(_) | Type::Map(_) | Type::List(_) => false,
        Type::String | Type::Bytes => matches!(value, Value::Str(_)),
        Type::Bool => matches!(value, Value::Bool(_)),
        Type::Int32 | Type::Int64 | Type::Float => matches!(value, Value::Int(_) | Value::Float(_)),
        Type::Time | Type::MicroTime | Type::Quantity => !matches!(value, Value::List(_) | Value::Map(_)),
        _ => true,
    }
}

fn mismatch(ty: &Type, value: &Value) -> String {
    let expected = match ty {
        Type::String | Type::Bytes => {
            return format!("expected string, got &value.valueUnstructured{{Value:{}}}", go_text::literal(value));
        }
        Type::Int32 | Type::Int64 | Type::Float => {
            return format!("expected numeric (int or float), got {}", go_text::type_of(value));
        }
        Type::Struct(_) | Type::Map(_) => "map",
        Type::List(_) => "list",
        Type::Bool => "boolean",
        _ => "any scalar",
    };
    format!("expected {expected}, got &{{{}}}", go_text::plain(value))
}
