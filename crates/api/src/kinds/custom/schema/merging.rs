//! A schema as the type by which server-side apply merges objects and divides them among owners.

use std::sync::Arc;

use towtank_model::schema::{Field, ListKind, ListType, MapType, Omission, Struct, StructRef, Type};
use towtank_model::{Str, Value};

use super::{LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVES, Schema};

impl Schema {
    pub fn merging_type(&self) -> Type {
        self.object_type(self.is(PRESERVES))
    }

    /// Unlike pruning, applying takes unknown fields at any depth below a schema that preserves them.
    fn type_within(&self, is_open: bool) -> Type {
        let is_open = is_open || self.is(PRESERVES);
        match (self["type"].text(), &self.others, &self.items) {
            ("boolean", ..) => Type::Bool,
            ("integer" | "number", ..) => Type::Float,
            ("string", ..) if matches!(self["format"].text(), "" | "byte") => Type::String,
            ("array", _, Some(items)) => {
                Type::List(Arc::new(ListType { item: items.type_within(is_open), kind: self.list_kind() }))
            }
            ("object", Some(values), _) if self[MAP_TYPE] != "atomic" => {
                Type::Map(Arc::new(MapType { value: values.type_within(is_open) }))
            }
            ("object", ..) => self.object_type(is_open),
            _ => Type::Any,
        }
    }

    fn list_kind(&self) -> Option<ListKind> {
        match self[LIST_TYPE].text() {
            "set" => Some(ListKind::Set),
            "map" => Some(ListKind::Map { keys: self[LIST_KEYS].items().iter().map(Value::to_str).collect() }),
            _ => None,
        }
    }

    fn object_type(&self, is_open: bool) -> Type {
        let resource = self.is_resource.then(Type::schemaless_object);
        let own = resource.as_ref().and_then(Type::as_struct).map_or(&[][..], |resource| &resource.fields);
        let declared = self.properties.iter().filter(|(name, _)| own.iter().all(|field| field.name != **name));
        let declared =
            declared.map(|(name, property)| field(name, property.type_within(is_open), &property["default"]));
        let fields: Vec<Field> = own.iter().cloned().chain(declared).collect();
        let keeps_unknown = is_open || fields.is_empty() || self["additionalProperties"] == Value::Bool(true);
        let definition = Struct { name: "", fields, is_atomic: self[MAP_TYPE] == "atomic", keeps_unknown };
        Type::Struct(StructRef::Custom(definition.into()))
    }
}

fn field(name: &Str, ty: Type, default: &Value) -> Field {
    Field {
        name: name.clone(),
        numbers: Vec::new(),
        ty,
        omission: Omission::Optional,
        is_required: false,
        is_atomic: None,
        patch_strategy: "",
        patch_key: "",
        default: default.clone(),
        choices: "",
    }
}
