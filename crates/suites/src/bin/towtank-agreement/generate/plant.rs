//! Sets one field of an object, to a plausible value or a broken one, with whatever that field needs around it.

use serde_json::{Value, json};
use towtank_model::Seed;
use towtank_model::schema::{Struct, Type};

use super::routes::{Step, struct_in, walk};
use super::tree::{chance, pick, remove, supply};
use super::values::VALUES;

/// The key under which a map of structs gets its one entry.
const KEY: &str = "main";

/// Gives the field at the end of `route` a plausible value, and returns its pointer.
pub fn plant(object: &mut Value, route: &[Step], seed: Seed) -> String {
    let pointer = set(object, route, seed, true);
    meet_needs(object, route[0].0);
    pointer
}

/// Makes the object wrong in the field at the end of `route`, as far as that can be told without asking.
pub fn spoil(object: &mut Value, route: &[Step], seed: Seed) {
    if chance(seed, "without what it needs", 15) {
        set(object, route, seed, false);
        return;
    }
    let pointer = plant(object, route, seed);
    match (object.pointer_mut(&pointer), route.last()) {
        (Some(value), Some(&step)) if !chance(seed, "absent", 12) => *value = broken(step, &step.1.ty, value, seed),
        _ => remove(object, &pointer),
    }
}

fn broken(step: Step, ty: &Type, valid: &Value, seed: Seed) -> Value {
    let seed = seed.with("broken");
    match (ty, valid.get(0)) {
        _ if chance(seed, "another type", 3) => return if valid.is_string() { json!(7) } else { json!("seven") },
        (Type::List(_), Some(first)) if chance(seed, "twice", 30) => return json!([first, first]),
        (Type::List(list), Some(first)) if chance(seed, "item", 70) => {
            return json!([broken(step, &list.item, first, seed)]);
        }
        _ => {}
    }
    let own = VALUES.broken.of_field(step, "").filter(|_| !valid.is_array() && chance(seed, "own", 75));
    own.or(VALUES.broken.of_type(ty)).and_then(|choices| pick(choices, seed)).cloned().unwrap_or_default()
}

fn set(mut value: &mut Value, route: &[Step], seed: Seed, keeps_unions: bool) -> String {
    let mut pointer = String::new();
    for (depth, &step) in route.iter().enumerate() {
        let (name, seed) = (step.1.name.as_str(), seed.with_number(depth as u64));
        if !value.is_object() {
            *value = json!({});
        }
        let union = VALUES.unions.of_struct(step.0).filter(|union| keeps_unions && union.iter().any(|own| own == name));
        for rival in union.into_iter().flatten().filter(|rival| *rival != name) {
            remove(value, &format!("/{rival}"));
        }
        pointer = format!("{pointer}/{name}");
        value = &mut value[name];
        let inside = match step.1.ty {
            Type::List(_) => "/0".into(),
            Type::Map(_) => format!("/{KEY}"),
            _ => String::new(),
        };
        let is_last = depth + 1 == route.len();
        let is_there = value.pointer(&inside).is_some_and(Value::is_object);
        if !is_there || is_last && struct_in(&step.1.ty).is_none() {
            *value = plausible(step, &step.1.ty, seed);
        }
        if is_last || value.pointer(&inside).is_none() {
            break;
        }
        value = value.pointer_mut(&inside).expect("just seen");
        pointer += &inside;
    }
    pointer
}

fn plausible(step: Step, ty: &Type, seed: Seed) -> Value {
    let seed = seed.with(&step.1.name);
    let listed = VALUES.plausible.of_field(step, "").and_then(|choices| pick(choices, seed));
    let enumerated: Vec<_> = step.1.choices.split_terminator(',').collect();
    match (ty, listed.filter(|value| fits(value, ty))) {
        (_, Some(value)) => value.clone(),
        (Type::List(list), _) => {
            let mut items = vec![plausible(step, &list.item, seed)];
            let second = plausible(step, &list.item, seed.with("second"));
            items.extend((!second.is_object() && second != items[0] && chance(seed, "two", 40)).then_some(second));
            items.into()
        }
        (Type::String, _) if !enumerated.is_empty() => {
            json!(pick(&enumerated, seed).map(|one| one.replace("%20", " ")))
        }
        (Type::Map(map), _) if VALUES.plausible.of_type(ty).is_none() => {
            json!({KEY: plausible(step, &map.value, seed)})
        }
        _ => match (VALUES.plausible.of_type(ty), struct_in(ty)) {
            (None, Some(inner)) => least(inner, seed),
            (choices, _) => choices.and_then(|choices| pick(choices, seed)).cloned().unwrap_or_default(),
        },
    }
}

/// Fields of one name can have different types, and a list's choices are mostly its items.
fn fits(value: &Value, ty: &Type) -> bool {
    match ty {
        Type::List(_) => value.is_array(),
        Type::Map(_) | Type::Struct(_) => value.is_object(),
        Type::Int32 | Type::Int64 => value.is_number(),
        Type::String => value.is_string(),
        Type::Bool => value.is_boolean(),
        _ => true,
    }
}

/// The smallest valid value of a struct: its required fields, and what `values.yaml` adds.
pub fn least(definition: &'static Struct, seed: Seed) -> Value {
    let required = definition.fields.iter().filter(|field| field.is_required);
    let mut value: Value =
        required.map(|field| (field.name.as_str(), plausible((definition, field), &field.ty, seed))).collect();
    if let Some(more) = VALUES.least.of_struct(definition) {
        supply(&mut value, more);
    }
    value
}

/// Two rounds, since what one field needs may have needs of its own.
pub fn meet_needs(object: &mut Value, root: &'static Struct) {
    for _ in 0..2 {
        let mut wanted = Vec::new();
        walk(object, root, &mut |nesting, step, value| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let by_value = (!value.is_object()).then(|| VALUES.needs.of_field(step, &format!("={text}"))).flatten();
            for (name, patch) in VALUES.needs.of_field(step, "").into_iter().chain(by_value).flatten() {
                let around = nesting.iter().rev().find(|(outer, _)| name == "self" || outer.short_name() == name);
                wanted.extend(around.map(|(_, pointer)| (pointer.clone(), patch)));
            }
        });
        for (pointer, patch) in wanted {
            if let Some(target) = object.pointer_mut(&pointer) {
                supply(target, patch);
            }
        }
    }
}
