//! A custom kind's `additionalPrinterColumns`.

use towtank_model::json_path::JsonPath;
use towtank_model::patch::go_text;
use towtank_model::{Timestamp, Value, time, value};

use crate::kinds::{Column, table};

/// Each as its definition has it, with its path.
pub(super) struct Columns(Vec<(Value, JsonPath)>);

impl Columns {
    /// Kubernetes leaves out a column whose path it cannot read, and all that follow it.
    pub fn of(version: &Value) -> Columns {
        let age = [value!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"})];
        let columns = version["additionalPrinterColumns"].as_list().map_or(&age[..], |columns| columns).iter();
        Columns(
            columns.map_while(|column| Some((column.clone(), JsonPath::parse(column["jsonPath"].text())?))).collect(),
        )
    }

    pub fn definitions(&self) -> Value {
        let define = |(column, _): &(Value, JsonPath)| {
            let usual =
                || format!("Custom resource definition column (in JSONPath format): {}", column["jsonPath"].text());
            value!({
                "name": &column["name"],
                "type": &column["type"],
                "format": column["format"].text(),
                "description": column["description"].as_str().map_or_else(usual, String::from),
                "priority": column["priority"].as_int().unwrap_or(0),
            })
        };
        [Column::NAME.definition()].into_iter().chain(self.0.iter().map(define)).collect()
    }

    pub fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let cell =
            |(column, path): &(Value, JsonPath)| path.first(tree).map(|found| cell(column["type"].text(), found, now));
        let cells = self.0.iter().map(cell).map(Value::from);
        value!({"cells": [table::name(tree).clone()].into_iter().chain(cells).collect::<Value>()})
    }
}

fn cell(ty: &str, found: &Value, now: Timestamp) -> Value {
    match (ty, found) {
        ("string", Value::Str(_))
        | ("integer", Value::Int(_))
        | ("number", Value::Int(_) | Value::Float(_))
        | ("boolean", Value::Bool(_)) => found.clone(),
        ("string", Value::Null) => "<no value>".into(),
        ("string", Value::Float(_)) => go_text::plain(found).into(),
        ("string", _) => found.to_string().into(),
        ("integer", Value::Float(number)) => Value::Int(*number as i64),
        ("date", Value::Str(text)) if !text.is_empty() && time::parse(text).is_none() => "<invalid>".into(),
        ("date", Value::Str(_)) => table::since(found, now).into(),
        _ => Value::Null,
    }
}
