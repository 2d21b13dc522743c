//! A JSON Schema of the scenario file, so that editors complete and check one.

use towtank_autoscaler::{FlagError, Flags, Overrides};
use towtank_model::codec::yaml;
use towtank_model::{Value, value};

use super::node_groups::{EFFECTS, RESOURCES};
use super::steps::ACTIONS;
use super::{SETTINGS, flag_notice};
use crate::report::{Measure, Relation};

/// Of draft 7, which editors know best. Names that the reader has in a table are taken from there.
pub fn scenario_schema() -> Value {
    let mut schema = yaml::decode_text(include_str!("schema.yaml")).expect("the schema is YAML").value;
    for setting in SETTINGS {
        let shape = schema["definitions"]["variant"]["properties"][setting].clone();
        schema["properties"].set(setting, shape);
    }
    let definitions = &mut schema["definitions"];
    definitions.set("flags", flags(Flags::names().collect(), flag));
    definitions.set("groupFlags", flags(Overrides::names().collect(), flag));
    definitions["taint"]["properties"]["effect"].set("enum", EFFECTS.into_iter().collect::<Value>());
    definitions["resources"].set("properties", each(RESOURCES, |_| reference("amount")));
    definitions["step"].set("oneOf", requirements(ACTIONS.map(|(verb, _)| verb)));
    complete_sweep(&mut definitions["sweep"]);
    complete_expectation(&mut definitions["expectation"]);
    allow_null(&mut schema);
    schema
}

fn complete_sweep(sweep: &mut Value) {
    let axis = |_: &str| reference("axis");
    sweep.set("properties", each(SETTINGS.into_iter().filter(|setting| *setting != "seed"), axis));
    let autoscaler = &mut sweep["properties"]["autoscaler"];
    *autoscaler = flags(Flags::names().collect(), axis);
    autoscaler.set("type", value!(["object", "array"]));
}

fn complete_expectation(expectation: &mut Value) {
    let relations = Relation::ALL.map(Relation::key);
    relations.into_iter().for_each(|relation| expectation["properties"].set(relation, reference("bound")));
    expectation.set("anyOf", requirements(relations));
    let (figure, names) = (&mut expectation["properties"]["figure"], Measure::ALL.map(Measure::name));
    figure.set("pattern", format!("^({})(/.*)?$", names.join("|")));
    figure.set("examples", names.into_iter().collect::<Value>());
}

/// A name may keep the dashes that it has on a command line.
fn flags(names: Vec<&str>, shape: impl Fn(&str) -> Value) -> Value {
    let dashed = format!("^-+({})$", names.join("|"));
    value!({
        "type": "object",
        "additionalProperties": false,
        "properties": each(names, shape),
        "patternProperties": each([dashed.as_str()], |_| value!({})),
    })
}

fn flag(name: &str) -> Value {
    let mut shape = value!({"allOf": [reference("flagValue")]});
    let remark = match Flags::default().set(name, "?") {
        Err(FlagError::Invalid { expected }) => Some(format!("Takes {expected}.")),
        heeded => heeded.ok().and_then(|heeded| flag_notice(name, heeded)),
    };
    let sentences = Flags::purpose_of(name).map(|purpose| format!("{purpose}.")).into_iter().chain(remark);
    shape.set("description", sentences.collect::<Vec<_>>().join(" "));
    if let Some(default) = Flags::default_of(name).filter(|default| !default.is_empty()) {
        shape.set("default", yaml::decode_text(default).map_or(default.into(), |decoded| decoded.value));
    }
    shape
}

fn reference(definition: &str) -> Value {
    value!({"$ref": format!("#/definitions/{definition}")})
}

fn each<'a>(names: impl IntoIterator<Item = &'a str>, shape: impl Fn(&str) -> Value) -> Value {
    Value::Map(names.into_iter().map(|name| (name.into(), shape(name))).collect())
}

fn requirements<'a>(names: impl IntoIterator<Item = &'a str>) -> Value {
    names.into_iter().map(|name| value!({"required": [name]})).collect()
}

/// To the reader an empty field is an absent one, and in a variant it removes what the file says.
fn allow_null(schema: &mut Value) {
    if let Some(only) = schema["type"].as_str() {
        schema.set("type", value!([only.to_owned()]));
    }
    for (keyword, null) in [("type", "null".into()), ("enum", Value::Null)] {
        if schema[keyword].as_list().is_some() {
            schema[keyword].items_mut().push(null);
        }
    }
    if schema["additionalProperties"].as_map().is_some() {
        allow_null(&mut schema["additionalProperties"]);
    }
    for keyword in ["properties", "definitions"] {
        let names: Vec<_> = schema[keyword].entries().keys().cloned().collect();
        names.iter().for_each(|name| allow_null(&mut schema[keyword][name.as_str()]));
    }
}
