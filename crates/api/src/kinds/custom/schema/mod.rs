//! A version's OpenAPI schema, and what it does to objects. Patterns and rules are compiled when first needed.

mod coercion;
mod formats;
mod merging;
mod numbers;
mod path;
mod rules;
mod structure;
mod values;

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

pub(crate) use formats::is_known_format;
pub(crate) use rules::Rule;
use rustc_hash::FxHashMap;
use towtank_cel::{Pattern, Shape};
use towtank_model::{Str, Value};

pub(crate) const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
pub(crate) const EMBEDS: &str = "x-kubernetes-embedded-resource";
pub(crate) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(crate) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(crate) const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub(crate) const MAP_TYPE: &str = "x-kubernetes-map-type";
pub(crate) const RULES: &str = "x-kubernetes-validations";
/// What every resource has, whatever its schema says.
pub(crate) const OWN_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Indexing gives a keyword's value.
pub(crate) struct Schema {
    keywords: Value,
    pub properties: BTreeMap<Str, Schema>,
    /// Of the entries that no property names.
    pub others: Option<Box<Schema>>,
    pub items: Option<Box<Schema>>,
    all_of: Vec<Schema>,
    any_of: Vec<Schema>,
    one_of: Vec<Schema>,
    not: Option<Box<Schema>>,
    /// The root, or an embedded resource.
    pub is_resource: bool,
    /// Here or further in.
    has_rules: bool,
    pattern: OnceLock<Option<Pattern>>,
    rules: OnceLock<(Option<Arc<Shape>>, Vec<Rule>)>,
}

impl Index<&str> for Schema {
    type Output = Value;

    fn index(&self, keyword: &str) -> &Value {
        &self.keywords[keyword]
    }
}

impl Schema {
    /// An imported definition may have no schema, and its objects then keep all their fields.
    pub fn of_resource(keywords: &Value) -> Schema {
        let open = towtank_model::value!({PRESERVES: true});
        Schema { is_resource: true, ..Schema::new(if keywords.is_null() { &open } else { keywords }) }
    }

    fn new(keywords: &Value) -> Schema {
        let one = |name: &str| keywords[name].as_map().map(|_| Box::new(Schema::new(&keywords[name])));
        let several = |name: &str| keywords[name].items().iter().map(Schema::new).collect();
        let properties = keywords["properties"].entries().iter();
        let mut schema = Schema {
            keywords: keywords.clone(),
            properties: properties.map(|(name, keywords)| (name.clone(), Schema::new(keywords))).collect(),
            others: one("additionalProperties"),
            items: one("items"),
            all_of: several("allOf"),
            any_of: several("anyOf"),
            one_of: several("oneOf"),
            not: one("not"),
            is_resource: !keywords[EMBEDS].is_zero(),
            has_rules: !keywords[RULES].is_zero(),
            pattern: OnceLock::new(),
            rules: OnceLock::new(),
        };
        let mut parts = schema.properties.values().chain(schema.others.as_deref()).chain(schema.items.as_deref());
        schema.has_rules |= parts.any(|part| part.has_rules);
        schema
    }

    pub fn is(&self, flag: &str) -> bool {
        !self[flag].is_zero()
    }

    fn of_entry(&self, key: &str) -> Option<&Schema> {
        self.properties.get(key).or(self.others.as_deref())
    }

    /// The fields that tell an item of a keyed list from the others.
    fn key_of(&self, item: &Value) -> Value {
        let keys = self[LIST_KEYS].items().iter();
        Value::Map(keys.filter_map(|key| Some((key.to_str(), item.get(key.text())?.clone()))).collect())
    }

    /// Finds what an item was before an update, which is known only in a keyed list.
    fn earlier_items<'a>(&'a self, old: Option<&'a Value>) -> impl Fn(&Value) -> Option<&'a Value> {
        let items = old.filter(|_| self[LIST_TYPE] == "map").map_or(&[][..], Value::items);
        let by_key: FxHashMap<_, _> = items.iter().rev().map(|item| (self.key_of(item).to_string(), item)).collect();
        move |item| if by_key.is_empty() { None } else { by_key.get(&self.key_of(item).to_string()).copied() }
    }
}
