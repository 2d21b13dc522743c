//! What an OpenAPI schema tells an expression: how a value is read, its type, and how large it can be.

use std::collections::BTreeMap;
use std::sync::Arc;

use towtank_model::{Str, Value, value};

use crate::Type;

const REQUEST_BYTES: u64 = 3 << 20;
/// What is left of a request inside a pair of quotes or brackets.
const ROOM: u64 = REQUEST_BYTES - 2;

pub struct Shape {
    pub(crate) form: Form,
    /// In bytes, items or entries.
    pub(crate) most: u64,
    /// Of its JSON.
    least_bytes: u64,
}

pub(crate) enum Form {
    /// Read as the JSON that it is.
    Any,
    Scalar(Type),
    List(Arc<Shape>, Listing),
    Map(Arc<Shape>),
    Object(Properties),
}

/// What makes two items of a list the same one.
pub(crate) enum Listing {
    Position,
    Content,
    Keys(Vec<Str>),
}

/// The fields of one object type, by their names in JSON. Two object types are never equal, whatever their fields.
#[derive(Clone)]
pub struct Properties(Arc<BTreeMap<Str, Arc<Shape>>>);

impl PartialEq for Properties {
    fn eq(&self, other: &Properties) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Properties {
    /// Enough for the type check, though not for reading a value.
    pub(crate) fn of_types<'a>(fields: impl IntoIterator<Item = (&'a str, Type)>) -> Properties {
        let shape = |ty| Arc::new(Shape { form: Form::Scalar(ty), most: ROOM, least_bytes: 1 });
        Properties(Arc::new(fields.into_iter().map(|(name, ty)| (name.into(), shape(ty))).collect()))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Shape>> {
        self.0.get(name)
    }
}

impl Shape {
    /// For a value that has no schema.
    pub fn any() -> &'static Shape {
        static ANY: Shape = Shape { form: Form::Any, most: ROOM, least_bytes: 1 };
        &ANY
    }

    /// `None` if the schema gives no type, which hides the value from expressions.
    pub fn of_schema(schema: &Value) -> Option<Arc<Shape>> {
        if schema["x-kubernetes-embedded-resource"] == Value::Bool(true) {
            return Shape::of_resource(schema);
        }
        Shape::read(schema).map(Arc::new)
    }

    /// For a whole object, whose kind and name can be read though its schema leaves them out.
    pub fn of_resource(schema: &Value) -> Option<Arc<Shape>> {
        let (mut schema, text) = (schema.clone(), value!({"type": "string"}));
        let properties = &mut schema["properties"];
        let names = &properties["metadata"]["properties"];
        let given = [&properties["kind"], &properties["apiVersion"], &names["name"], &names["generateName"]];
        if given.iter().any(|property| property["type"] != "string") {
            properties.set("kind", &text);
            properties.set("apiVersion", &text);
            properties
                .set("metadata", value!({"type": "object", "properties": {"name": &text, "generateName": &text}}));
        }
        Shape::read(&schema).map(Arc::new)
    }

    pub fn ty(&self) -> Type {
        match &self.form {
            Form::Any => Type::Dynamic,
            Form::Scalar(ty) => ty.clone(),
            Form::List(items, _) => Type::list(items.ty()),
            Form::Map(values) => Type::map(Type::Text, values.ty()),
            Form::Object(properties) => Type::Object(properties.clone()),
        }
    }

    /// By its name in JSON.
    pub fn property(&self, name: &str) -> Option<&Arc<Shape>> {
        if let Form::Object(properties) = &self.form { properties.get(name) } else { None }
    }

    /// Of a list's items or a map's values.
    pub fn element(&self) -> Option<&Arc<Shape>> {
        if let Form::List(element, _) | Form::Map(element) = &self.form { Some(element) } else { None }
    }

    /// How many such values one request can hold.
    pub fn most_in_a_request(&self) -> u64 {
        REQUEST_BYTES / (self.least_bytes + 1)
    }

    fn read(schema: &Value) -> Option<Shape> {
        let scalar = |ty, least_bytes| Some(Shape { form: Form::Scalar(ty), most: 0, least_bytes });
        if schema["x-kubernetes-int-or-string"] == Value::Bool(true) {
            return Some(Shape { form: Form::Any, most: most_text(schema).unwrap_or(ROOM), least_bytes: 1 });
        }
        match schema["type"].text() {
            "boolean" => scalar(Type::Bool, 4),
            "integer" => scalar(Type::Int, 1),
            "number" => scalar(Type::Double, 1),
            "string" => Some(Shape::text(schema)),
            "array" => Shape::list(schema),
            "object" if schema["additionalProperties"].as_map().is_some() => Shape::map(schema),
            "object" => Some(Shape::object(schema)),
            _ => None,
        }
    }

    fn text(schema: &Value) -> Shape {
        let longest_choice = || schema["enum"].items().iter().map(|choice| choice.text().len() as u64).max();
        let (ty, most, least_bytes) = match schema["format"].text() {
            "byte" => (Type::Bytes, bound(schema, "maxLength").unwrap_or(ROOM), 2),
            "duration" => (Type::Duration, 32, 3),
            "date" => (Type::Time, 12, 12),
            "date-time" => (Type::Time, 32, 21),
            _ => (Type::Text, most_text(schema).or_else(longest_choice).unwrap_or(ROOM), 2),
        };
        Shape { form: Form::Scalar(ty), most, least_bytes }
    }

    fn list(schema: &Value) -> Option<Shape> {
        let items = Shape::of_schema(&schema["items"])?;
        let listing = match schema["x-kubernetes-list-type"].text() {
            "set" => Listing::Content,
            "map" => Listing::Keys(schema["x-kubernetes-list-map-keys"].items().iter().map(Value::to_str).collect()),
            _ => Listing::Position,
        };
        let most = bound(schema, "maxItems").unwrap_or(ROOM / (items.least_bytes + 1));
        Some(Shape { form: Form::List(items, listing), most, least_bytes: 2 })
    }

    fn map(schema: &Value) -> Option<Shape> {
        let values = Shape::of_schema(&schema["additionalProperties"])?;
        let most = bound(schema, "maxProperties").unwrap_or(ROOM / (values.least_bytes + 6));
        Some(Shape { form: Form::Map(values), most, least_bytes: 2 })
    }

    fn object(schema: &Value) -> Shape {
        let typed = |(name, property): (&Str, &Value)| Some((name.clone(), Shape::of_schema(property)?));
        let properties: BTreeMap<_, _> = schema["properties"].entries().iter().filter_map(typed).collect();
        let required = schema["required"].items().iter().map(Value::text);
        let unavoidable = required.filter(|name| schema["properties"][*name]["default"].is_null());
        let bytes = unavoidable.filter_map(|name| Some(name.len() as u64 + properties.get(name)?.least_bytes + 4));
        Shape { most: 0, least_bytes: 2 + bytes.sum::<u64>(), form: Form::Object(Properties(properties.into())) }
    }
}

fn bound(schema: &Value, keyword: &str) -> Option<u64> {
    Some(schema[keyword].as_int()?.try_into().unwrap_or(0))
}

/// `maxLength` counts characters, of up to four bytes each.
fn most_text(schema: &Value) -> Option<u64> {
    Some(bound(schema, "maxLength")?.saturating_mul(4))
}

/// The name in JSON of a field that an expression selects: `x__dash__y` is `x-y`, and `__if__` is `if`.
pub(crate) fn unescape(field: &str) -> Str {
    const ESCAPES: [(&str, &str); 4] =
        [("__underscores__", "__"), ("__dot__", "."), ("__dash__", "-"), ("__slash__", "/")];
    let word = field.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| is_reserved(word)) {
        return word.into();
    }
    let (mut name, mut rest) = (String::new(), field);
    while let Some(first) = rest.chars().next() {
        let plain = &rest[..first.len_utf8()];
        let (written, meant) =
            ESCAPES.into_iter().find(|(escape, _)| rest.starts_with(escape)).unwrap_or((plain, plain));
        name.push_str(meant);
        rest = &rest[written.len()..];
    }
    name.into()
}

/// Whether CEL keeps a word for itself.
pub fn is_reserved(word: &str) -> bool {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop package namespace return \
         var void while";
    RESERVED.split(' ').any(|reserved| reserved == word)
}
