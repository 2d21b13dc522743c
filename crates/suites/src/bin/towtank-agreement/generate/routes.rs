//! The fields of a type, and the ways from its root to each.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use towtank_model::schema::{Field, Struct, StructRef, Type, facts};

/// A field, by its struct's name and its own.
pub type FieldName = (&'static str, &'static str);

pub type Step = (&'static Struct, &'static Field);
pub type Route = Vec<Step>;

pub const METADATA: &str = "apimachinery.pkg.apis.meta.v1.ObjectMeta";
pub const SCHEMA: &str = "apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";

/// The struct that a type is, or holds in a list or a map.
pub fn struct_in(ty: &Type) -> Option<&'static Struct> {
    match ty {
        Type::Struct(StructRef::BuiltIn(place)) => Some(facts().definition(*place)),
        Type::List(list) => struct_in(&list.item),
        Type::Map(map) => struct_in(&map.value),
        Type::SchemaOrArray | Type::SchemaOrBool | Type::SchemaOrStrings => struct_in(&facts().named(SCHEMA)),
        _ => None,
    }
}

pub fn name_of((owner, field): Step) -> FieldName {
    (owner.name, field.name.as_str())
}

/// Every route from `root`, by the field that it ends in. None passes through a struct twice.
pub fn routes(root: &'static Struct) -> BTreeMap<FieldName, Vec<Route>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    let mut waiting = vec![(root, Route::new())];
    while let Some((owner, above)) = waiting.pop() {
        for field in owner.fields.iter().filter(|field| !field.numbers.is_empty()) {
            let route = [above.as_slice(), &[(owner, field)]].concat();
            let inner = struct_in(&field.ty).filter(|inner| route.iter().all(|step| step.0.name != inner.name));
            waiting.extend(inner.map(|inner| (inner, route.clone())));
            found.entry(name_of((owner, field))).or_default().push(route);
        }
    }
    found
}

/// A struct inside an object, with the structs around it, outermost first, and the pointer of each.
pub type Nesting = [(&'static Struct, String)];

/// Calls `visit` with each field that is set in `value`, and its value.
pub fn walk(value: &Value, root: &'static Struct, visit: &mut impl FnMut(&Nesting, Step, &Value)) {
    descend(value, &mut vec![(root, String::new())], visit);
}

fn descend(
    value: &Value,
    nesting: &mut Vec<(&'static Struct, String)>,
    visit: &mut impl FnMut(&Nesting, Step, &Value),
) {
    let Some((owner, pointer)) = nesting.last().cloned() else { return };
    for (key, child) in value.as_object().into_iter().flatten() {
        let Some(field) = owner.field(key).filter(|_| !child.is_null()) else { continue };
        visit(nesting, (owner, field), child);
        let Some(inner) = struct_in(&field.ty) else { continue };
        let parts: Vec<_> = match (child, &field.ty) {
            (Value::Array(items), _) => {
                items.iter().enumerate().map(|(place, item)| (format!("/{place}"), item)).collect()
            }
            (Value::Object(entries), Type::Map(_)) => {
                entries.iter().map(|(key, item)| (format!("/{key}"), item)).collect()
            }
            _ => vec![(String::new(), child)],
        };
        for (rest, part) in parts {
            nesting.push((inner, format!("{pointer}/{key}{rest}")));
            descend(part, nesting, visit);
            nesting.pop();
        }
    }
}

pub fn fields_in(value: &Value, root: &'static Struct) -> BTreeSet<FieldName> {
    let mut fields = BTreeSet::new();
    walk(value, root, &mut |_, step, _| fields.extend([name_of(step)]));
    fields
}
