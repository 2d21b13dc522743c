//! Makes a tree what Go would write after reading it into the type: the one form in which objects are stored.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;

use super::{Field, FieldPath, Omission, Struct, Type, facts};
use crate::{Map, Memo, Quantity, Value, time};

/// A value that its field's type cannot hold.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct TypeError {
    /// Such as `spec.containers[0].image`.
    pub path: String,
    /// In the real server's words.
    pub message: String,
}

/// Checks types, prunes unknown fields, applies the omission rules, and makes quantities and times canonical.
/// Returns the paths of the pruned fields.
///
/// `before` is an earlier form of the value that conformed, or null. What the two still share is not walked.
pub fn conform(value: &mut Value, ty: &Type, before: &Value) -> Result<Vec<String>, TypeError> {
    let mut walk = Walk::default();
    walk.value(value, ty, before, ROOT);
    walk.error.map_or(Ok(walk.unknown), Err)
}

#[derive(Default)]
struct Walk {
    unknown: Vec<String>,
    error: Option<TypeError>,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a FieldPath<'a>,
    /// The struct whose field this is.
    owner: &'static str,
}

const ROOT: Place = Place { path: &FieldPath::Root, owner: "" };

impl Walk {
    fn value(&mut self, value: &mut Value, ty: &Type, before: &Value, place: Place) {
        if self.error.is_some() || !before.is_null() && value.is_same(before) {
            return;
        }
        if before.is_null()
            && ty.is_pod_spec()
            && let Some(spec) = flawless_pod_spec(value, ty)
        {
            return *value = spec;
        }
        self.afresh(value, ty, before, place);
    }

    fn afresh(&mut self, value: &mut Value, ty: &Type, before: &Value, place: Place) {
        if value.is_null() {
            *value = zero(ty);
        }
        match (ty, &mut *value) {
            (Type::Struct(definition), Value::Map(entries)) => self.fields(entries, definition, before, place.path),
            (Type::SchemaOrArray | Type::SchemaOrBool | Type::SchemaOrStrings, Value::Map(_)) => {
                let schema = facts().named("apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps");
                self.value(value, &schema, before, place);
            }
            (Type::List(list), Value::List(items)) => {
                for index in 0..items.len() {
                    let place = Place { path: &place.path.index(index), ..place };
                    items.edit(index, |item| self.value(item, &list.item, &before[index], place));
                }
            }
            (Type::Map(map), Value::Map(entries)) => {
                for index in 0..entries.len() {
                    entries.edit_at(index, |key, item| {
                        self.value(
                            item,
                            &map.value,
                            &before[key.as_str()],
                            Place { path: &place.path.key(key), ..place },
                        );
                    });
                }
            }
            _ => match leaf(value, ty, place) {
                Ok(None) => {}
                Ok(Some(canonical)) => *value = canonical,
                Err(message) => self.error = Some(TypeError { path: place.path.to_string(), message }),
            },
        }
    }

    fn fields(&mut self, entries: &mut Map, definition: &Struct, before: &Value, path: &FieldPath) {
        for field in &definition.fields {
            if matches!(field.omission, Omission::Always | Omission::Nullable) && !entries.contains(&field.name) {
                entries.insert(&field.name, Value::Null);
            }
        }
        let mut dropped = Vec::new();
        for index in 0..entries.len() {
            entries.edit_at(index, |key, value| {
                let path = &path.field(key);
                let is_kept = match definition.field(key) {
                    Some(field) => {
                        self.field(value, field, &before[key.as_str()], Place { path, owner: definition.name })
                    }
                    None if definition.keeps_unknown => true,
                    None => {
                        path.note_in(&mut self.unknown);
                        false
                    }
                };
                if !is_kept {
                    dropped.push(key.clone());
                }
            });
        }
        if !dropped.is_empty() {
            entries.retain(|key, _| dropped.binary_search_by(|gone| gone.as_str().cmp(key)).is_err());
        }
    }

    /// Says whether the field stays.
    fn field(&mut self, value: &mut Value, field: &Field, before: &Value, place: Place) -> bool {
        if !value.is_null() || field.omission == Omission::Always {
            self.value(value, &field.ty, before, place);
        }
        match field.omission {
            Omission::Optional => !value.is_null(),
            Omission::OmitZero => !value.is_zero(),
            Omission::Nullable => true,
            Omission::Always => {
                // Storage in protobuf cannot tell an empty list from none.
                if matches!(field.ty, Type::List(_) | Type::Map(_) | Type::Bytes) && value.is_zero() {
                    *value = Value::Null;
                }
                true
            }
        }
    }
}

/// `None` if there is something to report, which depends on where the spec stands.
fn flawless_pod_spec(spec: &Value, ty: &Type) -> Option<Value> {
    thread_local!(static CONFORMED: Memo<Value, Option<Value>> = Memo::default());
    Memo::recall(&CONFORMED, spec, |spec| {
        let (mut walk, mut spec) = (Walk::default(), spec.clone());
        walk.afresh(&mut spec, ty, &Value::Null, ROOT);
        (walk.error.is_none() && walk.unknown.is_empty()).then_some(spec)
    })
}

fn zero(ty: &Type) -> Value {
    match ty {
        Type::String => "".into(),
        Type::Bool => Value::Bool(false),
        Type::Int32 | Type::Int64 | Type::Float | Type::IntOrString => Value::Int(0),
        Type::Quantity => "0".into(),
        Type::Struct(_) => Value::Map(Map::new()),
        _ => Value::Null,
    }
}

/// The canonical form of a value with nothing to descend into, where it differs.
fn leaf(value: &Value, ty: &Type, place: Place) -> Result<Option<Value>, String> {
    let canonical = |text: String| Some(text).filter(|text| value.as_str() != Some(text)).map(Value::from);
    match (ty, value) {
        (_, Value::Null)
        | (Type::Any | Type::Raw | Type::Json, _)
        | (Type::String | Type::IntOrString, Value::Str(_))
        | (Type::Bool | Type::SchemaOrBool, Value::Bool(_))
        | (Type::Int64 | Type::Float, Value::Int(_))
        | (Type::Float, Value::Float(_))
        | (Type::SchemaOrArray | Type::SchemaOrStrings, Value::List(_)) => Ok(None),
        (Type::Int32 | Type::IntOrString, Value::Int(number)) if i32::try_from(*number).is_ok() => Ok(None),
        (Type::Quantity, _) => {
            let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
            Ok(canonical(Quantity::canonical(&text).map_err(|error| error.to_string())?.unwrap_or(text)))
        }
        (Type::Time | Type::MicroTime, Value::Str(text)) => {
            let layout =
                if let Type::Time = ty { "2006-01-02T15:04:05Z07:00" } else { "2006-01-02T15:04:05.000000Z07:00" };
            let has_micros = text
                .get(19..)
                .and_then(|rest| rest.strip_prefix('.'))
                .is_some_and(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() == 6);
            let time = time::parse(text)
                .filter(|_| has_micros || matches!(ty, Type::Time))
                .ok_or_else(|| format!("parsing time {text:?} as {layout:?}: cannot parse {text:?} as \"2006\""))?;
            Ok(canonical(if let Type::Time = ty { time::format(time) } else { time::format_micros(time) }))
        }
        (Type::Bytes, Value::Str(text)) => Ok(canonical(BASE64_STANDARD.encode(decode_base64(text)?))),
        _ => Err(mismatch(value, ty, place)),
    }
}

/// Go's reading: line breaks are skipped, and padding is required.
fn decode_base64(text: &str) -> Result<Vec<u8>, String> {
    let config = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireCanonical);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text.replace(['\r', '\n'], "")).map_err(|_| {
        let stray = text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"+/=\r\n".contains(letter));
        format!("illegal base64 data at input byte {}", stray.unwrap_or(text.len() / 4 * 4))
    })
}

fn mismatch(value: &Value, ty: &Type, place: Place) -> String {
    let found = match (value, ty) {
        (Value::Int(_) | Value::Float(_), Type::Int32 | Type::Int64 | Type::IntOrString) => format!("number {value}"),
        _ => value.type_name().into(),
    };
    let mut names = Vec::new();
    let mut path = place.path;
    while let FieldPath::Field(parent, _) | FieldPath::Index(parent, _) | FieldPath::Key(parent, _) = path {
        if let FieldPath::Field(_, name) = path {
            names.insert(0, *name);
        }
        path = parent;
    }
    let target = match place.owner.rsplit_once('.') {
        Some((_, owner)) => format!("struct field {owner}.{}", names.join(".")),
        None => "value".into(),
    };
    format!("json: cannot unmarshal {found} into Go {target} of type {}", go_name(ty))
}

fn go_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Int32 | Type::IntOrString => "int32".into(),
        Type::Int64 => "int64".into(),
        Type::Float => "float64".into(),
        Type::Bytes => "[]uint8".into(),
        Type::List(list) => format!("[]{}", go_name(&list.item)),
        Type::Map(map) => format!("map[string]{}", go_name(&map.value)),
        Type::Struct(definition) => {
            format!("{}.{}", definition.name.rsplit('.').nth(1).unwrap_or("v1"), definition.short_name())
        }
        Type::SchemaOrArray | Type::SchemaOrBool | Type::SchemaOrStrings => "v1.JSONSchemaProps".into(),
        _ => "string".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value;

    fn conformed(type_name: &str, mut value: Value) -> Result<(Value, Vec<String>), TypeError> {
        conform(&mut value, &facts().named(type_name), &Value::Null).map(|unknown| (value, unknown))
    }

    #[test]
    fn zeros_go_or_stay_by_the_omission_rules() {
        let spec = value!({"hostNetwork": false, "priority": 0, "nodeSelector": {}, "containers": [{"imagee": "x"}]});
        let (spec, unknown) = conformed("api.core.v1.PodSpec", spec).unwrap();
        assert_eq!(spec, value!({"priority": 0, "containers": [{"name": "", "resources": {}}]}));
        assert_eq!(unknown, ["containers[0].imagee"]);
    }

    #[test]
    fn quantities_and_times_become_canonical() {
        let (limits, _) =
            conformed("api.core.v1.ResourceRequirements", value!({"limits": {"cpu": 0.5, "pods": 2}})).unwrap();
        assert_eq!(limits, value!({"limits": {"cpu": "500m", "pods": "2"}}));
        let (taint, _) = conformed("api.core.v1.Taint", value!({"timeAdded": "2026-01-05T02:00:00.5+02:00"})).unwrap();
        assert_eq!(taint["timeAdded"], "2026-01-05T00:00:00Z");
    }

    #[test]
    fn a_wrong_type_is_named_as_go_names_it() {
        let error =
            conformed("api.core.v1.Pod", value!({"spec": {"containers": [{"env": [{"value": 1}]}]}})).unwrap_err();
        assert_eq!(error.path, "spec.containers[0].env[0].value");
        assert_eq!(
            error.message,
            "json: cannot unmarshal number into Go struct field EnvVar.spec.containers.env.value of type string"
        );
    }

    #[test]
    fn a_conforming_tree_is_not_copied() {
        let (pod, _) = conformed("api.core.v1.Pod", value!({"spec": {"containers": [{"name": "a"}]}})).unwrap();
        assert!(conformed("api.core.v1.Pod", pod.clone()).unwrap().0.is_same(&pod));
    }
}
