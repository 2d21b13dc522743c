//! Reads the table of facts, `facts/kubernetes.txt`. The table is part of the binary, so a fault in it is a panic.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Field, ListKind, ListType, MapType, Omission, Struct, StructRef, Type};
use crate::{Str, Value};

const TABLE: &str = include_str!("../../facts/kubernetes.txt");

/// Everything that towtank knows about the built-in types and where they are served.
pub fn facts() -> &'static Facts {
    static FACTS: LazyLock<Facts> = LazyLock::new(|| Facts::read(TABLE));
    &FACTS
}

#[derive(Default)]
pub struct Facts {
    /// Such as `v1.34.3`.
    pub kubernetes_version: &'static str,
    /// In discovery's order.
    pub group_versions: Vec<GroupVersionFacts>,
    pub structs: Vec<Struct>,
    places: FxHashMap<&'static str, usize>,
    /// Never freed, so cloning one touches no reference count.
    field_names: FxHashSet<Str>,
}

pub struct GroupVersionFacts {
    /// Such as `v1` or `apps/v1`.
    pub api_version: &'static str,
    pub resources: Vec<ResourceFacts>,
}

/// One entry of discovery.
pub struct ResourceFacts {
    /// Such as `pods` or `pods/status`.
    pub name: &'static str,
    /// Of the kind, which for a subresource such as `scale` is in another group.
    pub api_version: &'static str,
    pub kind: &'static str,
    pub ty: Type,
    pub list_type: Option<Type>,
    pub is_namespaced: bool,
    pub singular: &'static str,
    pub verbs: Vec<&'static str>,
    pub short_names: Vec<&'static str>,
    pub categories: Vec<&'static str>,
    pub storage_version_hash: &'static str,
}

struct Row(Vec<&'static str>);

impl Row {
    fn option(&self, name: &str) -> Option<&'static str> {
        self.0.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    fn text(&self, name: &str) -> &'static str {
        self.option(name).unwrap_or_default()
    }

    fn list(&self, name: &str) -> Vec<&'static str> {
        self.text(name).split_terminator(',').collect()
    }

    fn is_atomic(&self) -> Option<bool> {
        self.option("map").map(|kind| kind == "atomic")
    }
}

impl Facts {
    /// The struct of this name, such as `api.core.v1.Pod`. Panics if the table has none.
    pub fn named(&self, name: &str) -> Type {
        let place = self.places.get(name).unwrap_or_else(|| panic!("the table of facts has no type {name}"));
        Type::Struct(StructRef::BuiltIn(*place))
    }

    pub(crate) fn field_name(&self, text: &str) -> Option<Str> {
        self.field_names.get(text).cloned()
    }

    fn read(table: &'static str) -> Facts {
        let names = table.lines().filter_map(|line| line.strip_prefix("type ")?.split(' ').next());
        let mut facts = Facts { places: names.zip(0..).collect(), ..Facts::default() };
        let mut row = Row(Vec::new());
        for line in table.lines() {
            row.0.clear();
            row.0.extend(line.split_ascii_whitespace());
            match row.0[..] {
                _ if line.starts_with(' ') => {
                    let field = facts.read_field(&row);
                    facts.structs.last_mut().expect("a field follows its type").fields.push(field);
                }
                ["kubernetes", version] => facts.kubernetes_version = version,
                ["version", api_version] => {
                    facts.group_versions.push(GroupVersionFacts { api_version, resources: Vec::new() })
                }
                ["resource", ..] => {
                    let resource = facts.read_resource(&row);
                    facts.group_versions.last_mut().expect("a resource follows its version").resources.push(resource);
                }
                ["type", name, ..] => {
                    let is_atomic = row.is_atomic() == Some(true);
                    facts.structs.push(Struct { name, fields: Vec::new(), is_atomic, keeps_unknown: false });
                }
                [] | ["#", ..] => {}
                _ => panic!("the table of facts has an unknown row: {line}"),
            }
        }
        facts
    }

    fn read_resource(&self, row: &Row) -> ResourceFacts {
        ResourceFacts {
            name: row.0[1],
            api_version: row.0[2],
            kind: row.0[3],
            ty: self.named(row.0[4]),
            list_type: row.option("list").map(|name| self.named(name)),
            is_namespaced: row.0[5..].contains(&"namespaced"),
            singular: row.text("singular"),
            verbs: row.list("verbs"),
            short_names: row.list("short"),
            categories: row.list("categories"),
            storage_version_hash: row.text("hash"),
        }
    }

    fn read_field(&mut self, row: &Row) -> Field {
        let list_kind = row.option("list").map(|kind| match kind {
            "atomic" => ListKind::Atomic,
            "set" => ListKind::Set,
            _ => ListKind::Map { keys: row.list("keys").into_iter().map(|key| self.leak(key)).collect() },
        });
        let ty = self.read_type(row.0[2], list_kind);
        Field {
            name: self.leak(row.0[0]),
            numbers: row.0[1].split('.').filter_map(|number| number.parse().ok()).collect(),
            omission: match row.0[3] {
                "optional" => Omission::Optional,
                "nullable" => Omission::Nullable,
                "omitzero" => Omission::OmitZero,
                _ => Omission::Always,
            },
            is_required: row.0[4..].contains(&"required"),
            is_atomic: row.is_atomic(),
            patch_strategy: row.text("patch"),
            patch_key: row.text("patchkey"),
            default: row.option("default").map_or(Value::Null, |text| match ty {
                Type::Bool => Value::Bool(text == "true"),
                Type::Int32 | Type::Int64 => Value::Int(text.parse().expect("a whole number")),
                _ => Value::Str(text.into()),
            }),
            choices: row.text("enum"),
            ty,
        }
    }

    fn read_type(&self, notation: &str, kind: Option<ListKind>) -> Type {
        if let Some(item) = notation.strip_prefix("[]") {
            return Type::List(Arc::new(ListType { item: self.read_type(item, None), kind }));
        }
        if let Some(value) = notation.strip_prefix("{}") {
            return Type::Map(Arc::new(MapType { value: self.read_type(value, None) }));
        }
        match notation {
            "string" => Type::String,
            "bool" => Type::Bool,
            "int32" => Type::Int32,
            "int64" => Type::Int64,
            "float" => Type::Float,
            "bytes" => Type::Bytes,
            "time" => Type::Time,
            "microtime" => Type::MicroTime,
            "quantity" => Type::Quantity,
            "intorstring" => Type::IntOrString,
            "raw" => Type::Raw,
            "json" => Type::Json,
            "schemaorarray" => Type::SchemaOrArray,
            "schemaorbool" => Type::SchemaOrBool,
            "schemaorstrings" => Type::SchemaOrStrings,
            name => self.named(name),
        }
    }

    fn leak(&mut self, name: &str) -> Str {
        self.field_name(name).unwrap_or_else(|| {
            let name = Str::from(name);
            name.leak();
            self.field_names.insert(name.clone());
            name
        })
    }
}
