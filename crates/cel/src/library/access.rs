//! Reaching into lists, maps and objects, and building maps.

use std::sync::Arc;

use super::printing::plain;
use super::{Function, Work};
use crate::Datum::{Bool, Bytes, List, Map, Optional, Text};
use crate::collections::{Entries, Key};
use crate::compare::equal;
use crate::cost::{Cost, UNIT};
use crate::{Datum, Fault, Outcome};

pub const FUNCTIONS: &[Function] = &[
    function!("_[_]", "(list(A), int) A; (map(A, B), A) B; (optional(list(A)), int) optional(A); \
        (optional(map(A, B)), A) optional(B)", UNIT,
        [whole, key] => element(whole, key)),
    function!("_[?_]", "(X, int) optional(A) | list(A) optional(list(A)); \
        (X, A) optional(B) | map(A,B) optional(map(A,B))", UNIT,
        [whole, key] => find(whole, key).map(Datum::optional)),
    function!("_?._", "(dyn, string) optional(dyn)", UNIT,
        [whole @ (Map(_) | Optional(_)), field] => find(whole, field).map(Datum::optional),
        [_, _] => Ok(Optional(None))),
    function!("@in", "(A, list(A)) bool", Cost::Member,
        [sought, List(items)] => Ok(Bool(items.iter().flatten().any(|item| equal(sought, &item))))),
    function!("@in", "(A, map(A, B)) bool", UNIT, [key, Map(entries)] => Ok(Bool(entries.get(key).is_some()))),
    function!("size", "(X) int | string bytes list(A) map(A,B); X.() int | string bytes list(A) map(A,B)", UNIT,
        [whole @ (Text(_) | Bytes(_) | List(_) | Map(_))] => Ok(Datum::count(whole.size()))),
    Function {
        name: "cel.@mapInsert",
        signatures: "(map(A, B), A, B) map(A, B); (map(A, B), map(A, B)) map(A, B)",
        cost: UNIT,
        work: Work::Consume(insert),
    },
];

/// `None` if there is nothing under the key, or no whole to look in.
pub fn find<'a>(whole: &Datum<'a>, key: &Datum) -> Result<Option<Datum<'a>>, Fault> {
    match (whole, Key::of(key)) {
        (Optional(None), _) => Ok(None),
        (Optional(Some(inner)), _) => find(inner, key),
        (Map(entries), _) => entries.get(key).transpose(),
        (List(items), Some(Key::Number(index))) => index.try_into().ok().and_then(|index| items.get(index)).transpose(),
        (List(_), _) => Err(format!("unsupported index type '{}' in list", key.type_name()).into()),
        _ => Ok(None),
    }
}

/// Within an optional, what is missing gives an empty one.
pub fn element<'a>(whole: &Datum<'a>, key: &Datum) -> Outcome<'a> {
    match (whole, find(whole, key)?) {
        (Optional(_), found) => Ok(Datum::optional(found)),
        (_, Some(found)) => Ok(found),
        (List(_), None) => Err(format!("index out of bounds: {}", plain(key)?).into()),
        (_, None) => Err(format!("no such key: {}", plain(key)?).into()),
    }
}

fn insert(mut operands: Vec<Datum>) -> Outcome {
    let [Map(Entries::Built(entries)), added @ ..] = &mut operands[..] else { return Err(Fault::NoOverload) };
    let added: Vec<_> = match &*added {
        [key, value] => vec![(key.clone(), Ok(value.clone()))],
        [Map(more)] => more.iter().collect(),
        _ => return Err(Fault::NoOverload),
    };
    for (key, value) in added {
        if Arc::make_mut(entries).insert(Key::of(&key).ok_or(Fault::NoOverload)?, value?).is_some() {
            return Err(format!("insert failed: key {} already exists", plain(&key)?).into());
        }
    }
    Ok(operands.swap_remove(0))
}
