//! Reads `values.yaml`: what is plausible in a field, and what is not. That file explains its own sections.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use towtank_model::schema::{Struct, Type};

use super::routes::Step;
use crate::documents;

pub static VALUES: LazyLock<Values> = LazyLock::new(|| data(include_str!("../../../../agreement/values.yaml")));

/// The data files are part of the program, so a fault in one is a panic.
pub fn data<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_value(documents::from_yaml(text).expect("YAML")).expect("the expected sections")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Values {
    pub plausible: Table<Vec<Value>>,
    pub broken: Table<Vec<Value>>,
    pub least: Table<Value>,
    pub unions: Table<Vec<String>>,
    pub needs: Table<BTreeMap<String, Value>>,
}

/// One entry may have several keys, with spaces between them.
#[derive(Deserialize)]
#[serde(from = "BTreeMap<String, T>")]
pub struct Table<T: Clone>(BTreeMap<String, T>);

impl<T: Clone> From<BTreeMap<String, T>> for Table<T> {
    fn from(entries: BTreeMap<String, T>) -> Self {
        let spread =
            entries.iter().flat_map(|(keys, value)| keys.split(' ').map(|key| (key.to_owned(), value.clone())));
        Self(spread.collect())
    }
}

impl<T: Clone> Table<T> {
    pub fn of_struct(&self, owner: &Struct) -> Option<&T> {
        spellings(owner).find_map(|name| self.0.get(name))
    }

    /// By struct and field, or else by the field alone. `suffix` follows the field's name.
    pub fn of_field(&self, (owner, field): Step, suffix: &str) -> Option<&T> {
        let exact = spellings(owner).find_map(|name| self.0.get(&format!("{name}.{}{suffix}", field.name)));
        exact.or_else(|| self.0.get(&format!("{}{suffix}", field.name)))
    }

    pub fn of_type(&self, ty: &Type) -> Option<&T> {
        self.0.get(&format!("({})", notation(ty)))
    }
}

/// Such as `rbac.v1.Subject`, and then `Subject`.
fn spellings(owner: &Struct) -> impl Iterator<Item = &'static str> {
    [owner.name.trim_start_matches("api."), owner.short_name()].into_iter()
}

fn notation(ty: &Type) -> String {
    match ty {
        Type::Int32 | Type::Int64 => "int".into(),
        Type::List(_) => "list".into(),
        Type::Map(map) => format!("{}-map", notation(&map.value)),
        Type::Struct(_) => "struct".into(),
        simple => format!("{simple:?}").to_lowercase(),
    }
}
