//! Schemas grown from the pieces in `schemas.yaml`, and custom objects that keep to them or break one rule.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};
use towtank_model::Seed;

use super::Plan;
use super::tree::{chance, pick, supply};
use super::values::data;
use crate::case::Request;

pub const ROW: &str = "CustomResource";
pub const SCHEMA_POINTER: &str = "/spec/versions/0/schema/openAPIV3Schema";

static PIECES: LazyLock<Pieces> = LazyLock::new(|| data(include_str!("../../../../agreement/schemas.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pieces {
    properties: Vec<Property>,
    keywords: Vec<Value>,
}

/// A schema, with values that it admits and values that it does not.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Property {
    schema: Value,
    good: Vec<Value>,
    bad: Vec<Value>,
}

impl Property {
    fn grow(seed: Seed) -> Self {
        let mut property = pick(&PIECES.properties, seed).expect("some properties").clone();
        if chance(seed, "nullable", 15) {
            property.schema["nullable"] = true.into();
        }
        if chance(seed, "default", 20) {
            property.schema["default"] = property.good[0].clone();
        }
        property.bad.push(Value::Null);
        match seed.with("nesting").below(8) {
            0 => property.inside(|items| json!({"type": "array", "maxItems": 4, "items": items}), |one| json!([one])),
            1 => property.inside(
                |values| json!({"type": "object", "maxProperties": 4, "additionalProperties": values}),
                |one| json!({"key": one}),
            ),
            2 => property
                .inside(|own| json!({"type": "object", "properties": {"inner": own}}), |one| json!({"inner": one})),
            _ => property,
        }
    }

    fn inside(self, schema: fn(Value) -> Value, value: fn(Value) -> Value) -> Self {
        let [good, bad] = [self.good, self.bad].map(|values| values.into_iter().map(value).collect());
        Self { schema: schema(self.schema), good, bad }
    }

    fn value(&self, seed: Seed, is_broken: bool) -> Value {
        pick(if is_broken { &self.bad } else { &self.good }, seed).cloned().unwrap_or_default()
    }
}

/// `first` and `second` are the fields of both the spec and the status.
fn root_schema([first, second]: &[Property; 2], seed: Seed) -> Value {
    let mut part = json!({"type": "object", "properties": {"first": first.schema, "second": second.schema}});
    if chance(seed, "required", 30) {
        part["required"] = json!(["first"]);
    }
    json!({"type": "object", "properties": {"spec": part, "status": part}})
}

fn properties(seed: Seed) -> [Property; 2] {
    ["first", "second"].map(|name| Property::grow(seed.with(name)))
}

/// A schema for a definition, at times with a keyword that may not be allowed where it stands.
pub fn any_schema(seed: Seed) -> Value {
    let mut schema = root_schema(&properties(seed), seed);
    let places = ["", "/properties/spec", "/properties/spec/properties/first", "/properties/spec/properties/first"];
    let place = pick(&places, seed.with("place")).and_then(|place| schema.pointer_mut(place));
    if let (Some(place), Some(keyword)) = (place, pick(&PIECES.keywords, seed.with("keyword")))
        && chance(seed, "has a keyword", 35)
    {
        supply(place, keyword);
    }
    schema
}

/// A definition of its own, and then the life of one object.
pub fn play_out(number: usize, seed: Seed) -> (Vec<Request>, Plan) {
    let is_broken = number % 5 % 2 == 1;
    let properties = properties(seed);
    let part = |purpose: &str, is_broken| {
        let seed = seed.with(purpose);
        let mut part = json!({"first": properties[0].value(seed, is_broken)});
        if chance(seed, "second", 50) {
            part["second"] = properties[1].value(seed, false);
        }
        if chance(seed, "unknown", 10) {
            part["third"] = 3.into();
        }
        part
    };
    let object = |spec| json!({"apiVersion": "$name.example.com/v1", "kind": "Widget", "metadata": {"name": "one"}, "spec": spec});
    let changed = part("change", chance(seed, "broken change", 30));
    let definition = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let own_definition = format!("{definition}/widgets.$name.example.com");
    let path = |rest: &str| format!("/apis/$name.example.com/v1/namespaces/default/widgets{rest}");
    let requests = vec![
        Request::new("POST", definition, "needed quiet", self::definition(&properties, seed)),
        Request::new("GET", &path(""), "quiet until=WidgetList", ""),
        // The reference holds back a POST for two seconds after a definition is established, but not an apply.
        Request::new("PATCH", &path("/one?fieldManager=maker"), "apply", object(part("create", is_broken))),
        Request::new("GET", &path("/one?includeObject=None"), "as-table", ""),
        match seed.with("verb").below(4) {
            0 => Request::new("PUT", &path("/one"), "edit", json!([{"op": "add", "path": "/spec", "value": changed}])),
            1 => Request::new("PATCH", &path("/one?fieldManager=maker"), "apply", object(changed)),
            2 => Request::new("PATCH", &path("/one?fieldManager=changer"), "apply", object(changed)),
            _ => Request::new("PATCH", &path("/one"), "merge", json!({"spec": changed})),
        },
        Request::new(
            "PATCH",
            &path("/one/status"),
            "merge",
            json!({"status": part("status", chance(seed, "broken status", 30))}),
        ),
        Request::new("DELETE", &path("/one"), "", ""),
        Request::new("DELETE", &own_definition, "quiet", ""),
    ];
    (requests, Plan { is_broken, main: 2, fields: Vec::new() })
}

fn definition(properties: &[Property; 2], seed: Seed) -> Value {
    let column_type = pick(&["string", "integer", "number", "boolean"], seed.with("column"));
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": root_schema(properties, seed)},
        "additionalPrinterColumns": [{"name": "First", "type": column_type, "jsonPath": ".spec.first"}],
    });
    let names = json!({"plural": "widgets", "kind": "Widget"});
    json!({
        "metadata": {"name": "widgets.$name.example.com"},
        "spec": {"group": "$name.example.com", "scope": "Namespaced", "names": names, "versions": [version]},
    })
}
