//! Reads the table of facts, `facts/kubernetes.txt`. The table is part of the binary, so a fault in it is a panic.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;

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
    /// Each with its rows, which are read at its first use: a start needs few of them.
    structs: Vec<(&'static str, OnceLock<Struct>)>,
    places: FxHashMap<&'static str, usize>,
    /// Never freed, so cloning one touches no reference count.
    field_names: FxHashMap<&'static str, OnceLock<Str>>,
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
    fn of(line: &'static str) -> Row {
        Row(line.split_ascii_whitespace().collect())
    }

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

    pub fn struct_count(&self) -> usize {
        self.structs.len()
    }

    /// The struct at the place that a [`StructRef::BuiltIn`] names.
    #[inline]
    pub fn definition(&self, place: usize) -> &Struct {
        let (rows, definition) = &self.structs[place];
        definition.get_or_init(|| self.read_struct(rows))
    }

    pub(crate) fn field_name(&self, text: &str) -> Option<Str> {
        let leak = || {
            let name = Str::from(text);
            name.leak();
            name
        };
        Some(self.field_names.get(text)?.get_or_init(leak).clone())
    }

    fn read(table: &'static str) -> Facts {
        let mut facts = Facts::default();
        // About what the table holds, as each page that a growing map leaves behind costs a fault.
        facts.places.reserve(600);
        facts.field_names.reserve(1_000);
        let first_word = |text: &'static str| &text[..text.bytes().take_while(|byte| *byte > b' ').count()];
        let (served, types) = table.split_at(table.find("\ntype ").expect("the table of facts has types") + 1);
        let mut offset = 0;
        for line in types.split_inclusive('\n') {
            if let Some(field) = line.strip_prefix("  ") {
                facts.field_names.entry(first_word(field)).or_default();
            } else if let Some(heading) = line.strip_prefix("type ") {
                facts.places.insert(first_word(heading), facts.structs.len());
                facts.structs.push((&types[offset..], OnceLock::new()));
            } else {
                assert!(matches!(first_word(line), "" | "#"), "the table of facts has an unknown row: {line}");
            }
            offset += line.len();
        }
        for row in served.lines().map(Row::of) {
            match row.0[..] {
                ["kubernetes", version] => facts.kubernetes_version = version,
                ["version", api_version] => {
                    facts.group_versions.push(GroupVersionFacts { api_version, resources: Vec::new() })
                }
                ["resource", ..] => {
                    let resource = facts.read_resource(&row);
                    facts.group_versions.last_mut().expect("a resource follows its version").resources.push(resource);
                }
                [] | ["#", ..] => {}
                _ => panic!("the table of facts has an unknown row: {}", row.0.join(" ")),
            }
        }
        facts
    }

    fn read_struct(&self, rows: &'static str) -> Struct {
        let mut lines = rows.lines();
        let heading = Row::of(lines.next().expect("a type has a heading"));
        let fields = lines.take_while(|line| line.starts_with(' ')).map(|line| self.read_field(&Row::of(line)));
        let is_atomic = heading.is_atomic() == Some(true);
        Struct { name: heading.0[1], fields: fields.collect(), is_atomic, keeps_unknown: false }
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

    fn read_field(&self, row: &Row) -> Field {
        let name = |text| self.field_name(text).expect("every key is a field");
        let list_kind = row.option("list").map(|kind| match kind {
            "atomic" => ListKind::Atomic,
            "set" => ListKind::Set,
            _ => ListKind::Map { keys: row.list("keys").into_iter().map(name).collect() },
        });
        let ty = self.read_type(row.0[2], list_kind);
        Field {
            name: name(row.0[0]),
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_table_can_be_read() {
        let fields: usize = (0..facts().struct_count()).map(|place| facts().definition(place).fields.len()).sum();
        assert_eq!(fields, TABLE.lines().filter(|line| line.starts_with(' ')).count());
    }
}
