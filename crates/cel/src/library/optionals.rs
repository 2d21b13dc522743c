//! Values that may be absent.

use super::{Function, Work};
use crate::Datum::{Bool, Bytes, Double, Duration, Int, List, Map, Null, Optional, Text, Uint};
use crate::cost::UNIT;
use crate::{Datum, Fault, Outcome};

pub const FUNCTIONS: &[Function] = &[
    function!("optional.of", "(A) optional(A)", UNIT, [any] => Ok(Datum::optional(Some(any.clone())))),
    function!("optional.ofNonZeroValue", "(A) optional(A)", UNIT,
        [any] => Ok(Datum::optional((!is_zero(any)).then(|| any.clone())))),
    function!("optional.none", "() optional(A)", UNIT, [] => Ok(Optional(None))),
    function!("hasValue", "optional(A).() bool", UNIT, [Optional(inner)] => Ok(Bool(inner.is_some()))),
    function!("value", "optional(A).() A", UNIT,
        [Optional(inner)] => inner.as_deref().cloned().ok_or_else(|| "optional.none() dereference".into())),
    Function {
        name: "or",
        signatures: "optional(A).(optional(A)) optional(A)",
        cost: UNIT,
        work: Work::Otherwise { unwraps: false },
    },
    Function { name: "orValue", signatures: "optional(A).(A) A", cost: UNIT, work: Work::Otherwise { unwraps: true } },
    function!("first", "list(A).() optional(A)", UNIT,
        [List(items)] => items.iter().next().transpose().map(Datum::optional)),
    function!("last", "list(A).() optional(A)", UNIT,
        [List(items)] => items.iter().next_back().transpose().map(Datum::optional)),
    function!("optional.unwrap", "(list(optional(A))) list(A)", UNIT, [List(items)] => present(items.to_vec()?)),
    function!("unwrapOpt", "list(optional(A)).() list(A)", UNIT, [List(items)] => present(items.to_vec()?)),
];

fn is_zero(datum: &Datum) -> bool {
    match datum {
        Null | Bool(false) | Int(0) | Uint(0) | Double(0.0) => true,
        Duration(span) => span.is_zero(),
        Text(_) | Bytes(_) | List(_) | Map(_) => datum.size() == 0,
        _ => false,
    }
}

fn present(items: Vec<Datum>) -> Outcome {
    let inner = |item| {
        if let Optional(inner) = item { inner.as_deref().cloned().map(Ok) } else { Some(Err(Fault::NoOverload)) }
    };
    items.into_iter().filter_map(inner).collect::<Result<_, _>>().map(List)
}
