//! The named schemas of one document, and those of built-in types, which come from the table of facts.

use std::collections::BTreeMap;

use towtank_model::schema::{Field, ListKind, Omission, Struct, Type, facts};
use towtank_model::{Map, Value, value};

use super::{Dialect, KIND_TAG, kind_tag};

const META: &str = "apimachinery.pkg.apis.meta.v1";
const EXTENSIONS: &str = "apiextensions-apiserver.pkg.apis.apiextensions.v1";

/// Collects each schema that is referred to.
pub struct Schemas {
    pub dialect: Dialect,
    named: BTreeMap<String, Value>,
}

impl Schemas {
    pub fn new(dialect: Dialect) -> Schemas {
        Schemas { dialect, named: BTreeMap::new() }
    }

    pub fn finish(self) -> Map {
        self.named.into_iter().map(|(name, schema)| (name.into(), schema)).collect()
    }

    /// A reference to `name`, whose schema is built the first time.
    pub fn define(&mut self, name: String, build: impl FnOnce(&mut Schemas) -> Value) -> Value {
        let section = if self.dialect == Dialect::V2 { "definitions" } else { "components/schemas" };
        let reference = value!({"$ref": format!("#/{section}/{name}")});
        if !self.named.contains_key(&name) {
            // The placeholder ends the descent into a type that contains itself.
            self.named.insert(name.clone(), Value::Null);
            let schema = build(self);
            self.named.insert(name, schema);
        }
        reference
    }

    /// A reference to a struct that all groups share, such as `ObjectMeta`.
    pub fn meta(&mut self, name: &str) -> Value {
        self.of(&facts().named(&format!("{META}.{name}")))
    }

    pub fn patch(&mut self) -> Value {
        self.leaf(META, "Patch", value!({"type": "object"}))
    }

    /// Version 3 ignores whatever stands beside a reference, so a property wraps it.
    pub fn as_property(&self, schema: Value) -> Value {
        if self.dialect == Dialect::V3 && schema.get("$ref").is_some() { value!({"allOf": [schema]}) } else { schema }
    }

    /// The schema of a simple type, or a reference to that of a named one.
    pub fn of(&mut self, ty: &Type) -> Value {
        let formatted = |name: &str, format: &str| value!({"type": name, "format": format});
        match ty {
            Type::String => value!({"type": "string"}),
            Type::Bool => value!({"type": "boolean"}),
            Type::Int32 => formatted("integer", "int32"),
            Type::Int64 => formatted("integer", "int64"),
            Type::Float => formatted("number", "double"),
            Type::Bytes => formatted("string", "byte"),
            Type::Time => self.leaf(META, "Time", formatted("string", "date-time")),
            Type::MicroTime => self.leaf(META, "MicroTime", formatted("string", "date-time")),
            Type::Quantity => self.leaf("apimachinery.pkg.api.resource", "Quantity", self.either("string", "number")),
            Type::IntOrString => {
                let mut schema = self.either("integer", "string");
                schema.set("format", "int-or-string");
                self.leaf("apimachinery.pkg.util.intstr", "IntOrString", schema)
            }
            Type::Raw => self.leaf("apimachinery.pkg.runtime", "RawExtension", value!({"type": "object"})),
            Type::Json | Type::Any => self.leaf(EXTENSIONS, "JSON", value!({})),
            Type::SchemaOrArray => self.leaf(EXTENSIONS, "JSONSchemaPropsOrArray", value!({})),
            Type::SchemaOrBool => self.leaf(EXTENSIONS, "JSONSchemaPropsOrBool", value!({})),
            Type::SchemaOrStrings => self.leaf(EXTENSIONS, "JSONSchemaPropsOrStringArray", value!({})),
            Type::List(list) => value!({"type": "array", "items": self.element(&list.item)}),
            Type::Map(map) => value!({"type": "object", "additionalProperties": self.element(&map.value)}),
            Type::Struct(known) => self.define(format!("io.k8s.{}", known.name), |schemas| schemas.object(known)),
        }
    }

    fn leaf(&mut self, package: &str, name: &str, schema: Value) -> Value {
        self.define(format!("io.k8s.{package}.{name}"), |_| schema)
    }

    /// Version 2 has no unions, and calls both of ours strings.
    fn either(&self, first: &str, second: &str) -> Value {
        match self.dialect {
            Dialect::V2 => value!({"type": "string"}),
            Dialect::V3 => value!({"oneOf": [{"type": first}, {"type": second}]}),
        }
    }

    /// An item of a list or a value of a map, whose default is its type's zero.
    fn element(&mut self, ty: &Type) -> Value {
        let schema = self.of(ty);
        match ty {
            Type::String => self.with_default(schema, "".into()),
            Type::Int32 | Type::Int64 => self.with_default(schema, 0.into()),
            Type::Struct(_) => self.with_default(self.as_property(schema), value!({})),
            _ => schema,
        }
    }

    fn with_default(&self, mut schema: Value, default: Value) -> Value {
        if self.dialect == Dialect::V3 {
            schema.set("default", default);
        }
        schema
    }

    fn object(&mut self, definition: &Struct) -> Value {
        let properties: Map =
            definition.fields.iter().map(|field| (field.name.clone(), self.property(field))).collect();
        let required = definition.fields.iter().filter(|field| field.is_required);
        let mut schema = value!({
            "type": "object",
            "properties": properties,
            "required": required.map(|field| &field.name).collect::<Value>(),
            "x-kubernetes-map-type": definition.is_atomic.then_some("atomic"),
            KIND_TAG: kind_of(definition).map(|tag| value!([tag])),
        });
        schema.entries_mut().retain(|_, value| !value.is_zero());
        schema
    }

    fn property(&mut self, field: &Field) -> Value {
        let schema = match field.name.as_str() {
            "fieldsV1" => self.leaf(META, "FieldsV1", value!({"type": "object"})),
            _ => self.of(&field.ty),
        };
        let default = match (&field.ty, field.omission) {
            (Type::Struct(_), Omission::Always | Omission::OmitZero) => value!({}),
            _ => field.default.clone(),
        };
        let mut schema = self.with_default(self.as_property(schema), default);
        if !field.choices.is_empty() {
            let target = if let Type::List(_) = field.ty { &mut schema["items"] } else { &mut schema };
            target.set("enum", field.choices.replace("%20", " ").split(',').collect::<Value>());
        }
        add_merge_rules(&mut schema, field);
        schema
    }
}

/// What kubectl computes its patches from.
fn add_merge_rules(schema: &mut Value, field: &Field) {
    let if_set = |text: &'static str| Some(text).filter(|text| !text.is_empty());
    schema.set("x-kubernetes-patch-strategy", if_set(field.patch_strategy));
    schema.set("x-kubernetes-patch-merge-key", if_set(field.patch_key));
    schema.set("x-kubernetes-map-type", field.is_atomic.map(|is_atomic| if is_atomic { "atomic" } else { "granular" }));
    let Type::List(list) = &field.ty else { return };
    let list_type = list.kind.as_ref().map(|kind| match kind {
        ListKind::Atomic => "atomic",
        ListKind::Set => "set",
        ListKind::Map { keys } => {
            schema.set("x-kubernetes-list-map-keys", keys.clone());
            "map"
        }
    });
    schema.set("x-kubernetes-list-type", list_type);
}

/// The tag of a struct that is a kind: one whose `kind` travels in protobuf's envelope.
fn kind_of(definition: &Struct) -> Option<Value> {
    definition.field("kind").filter(|field| field.numbers.is_empty())?;
    let is_it = |ty: &Type| ty.as_struct().is_some_and(|known| known.name == definition.name);
    let mut rows = facts().group_versions.iter().flat_map(|version| &version.resources);
    let row = rows.find(|row| is_it(&row.ty) || row.list_type.as_ref().is_some_and(is_it));
    Some(kind_tag(row.map_or("v1", |row| row.api_version), definition.short_name()))
}
