//! Logic, comparison and arithmetic.

use super::time::{lasting, moved};
use super::{Function, Work};
use crate::Datum::{Bool, Bytes, Double, Duration, Int, List, Text, Time, Uint};
use crate::compare::{equal, order};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Fault, Outcome};

const ORDERED: &str = "(X, X) bool | bool duration timestamp; (int, X) bool | int uint double; \
     (uint, X) bool | int uint double; (double, X) bool | int uint double";
const ORDERED_TEXT: &str = "(X, X) bool | string bytes";
const NUMBERS: &str = "(X, X) X | int uint double";

macro_rules! comparison {
    ($name:literal, $signatures:expr, $cost:expr, $holds:ident) => {
        function!($name, $signatures, $cost, [left, right] => Ok(Bool(order(left, right)?.$holds())))
    };
}

pub const FUNCTIONS: &[Function] = &[
    Function { name: "_||_", signatures: "(bool, bool) bool", cost: Cost::Flat(0), work: Work::Decide(true) },
    Function { name: "_&&_", signatures: "(bool, bool) bool", cost: Cost::Flat(0), work: Work::Decide(false) },
    Function { name: "_?_:_", signatures: "(bool, A, A) A", cost: Cost::Flat(0), work: Work::Choose },
    Function { name: "@not_strictly_false", signatures: "(bool) bool", cost: UNIT, work: Work::UnlessFalse },
    function!("!_", "(bool) bool", UNIT, [Bool(holds)] => Ok(Bool(!holds))),
    function!("_==_", "(A, A) bool", Cost::Compare, [left, right] => Ok(Bool(equal(left, right)))),
    function!("_!=_", "(A, A) bool", Cost::Compare, [left, right] => Ok(Bool(!equal(left, right)))),
    comparison!("_<_", ORDERED, UNIT, is_lt),
    comparison!("_<=_", ORDERED, UNIT, is_le),
    comparison!("_>_", ORDERED, UNIT, is_gt),
    comparison!("_>=_", ORDERED, UNIT, is_ge),
    comparison!("_<_", ORDERED_TEXT, Cost::Compare, is_lt),
    comparison!("_<=_", ORDERED_TEXT, Cost::Compare, is_le),
    comparison!("_>_", ORDERED_TEXT, Cost::Compare, is_gt),
    comparison!("_>=_", ORDERED_TEXT, Cost::Compare, is_ge),
    function!("-_", "(X) X | int double", UNIT,
        [Int(number)] => signed(number.checked_neg()),
        [Double(number)] => Ok(Double(-number))),
    function!("_+_", "(X, X) X | int uint double duration; (timestamp, duration) timestamp; \
        (duration, timestamp) timestamp", UNIT,
        [left, right] => add(left, right)),
    function!("_+_", "(X, X) X | string bytes", Cost::Concatenate,
        [Text(left), Text(right)] => Ok(Datum::text(format!("{left}{right}"))),
        [Bytes(left), Bytes(right)] => Ok(Bytes([&left[..], right].concat().into()))),
    Function { name: "_+_", signatures: "(list(A), list(A)) list(A)", cost: Cost::Append, work: Work::Consume(join) },
    function!("_-_", "(X, X) X | int uint double duration; (timestamp, duration) timestamp; \
        (timestamp, timestamp) duration", UNIT,
        [Int(left), Int(right)] => signed(left.checked_sub(*right)),
        [Uint(left), Uint(right)] => unsigned(left.checked_sub(*right)),
        [Double(left), Double(right)] => Ok(Double(left - right)),
        [Duration(left), Duration(right)] => lasting(*left - *right),
        [Time(time), Duration(span)] => moved(*time, -*span),
        [Time(left), Time(right)] => lasting(left.duration_since(*right))),
    function!("_*_", NUMBERS, UNIT,
        [Int(left), Int(right)] => signed(left.checked_mul(*right)),
        [Uint(left), Uint(right)] => unsigned(left.checked_mul(*right)),
        [Double(left), Double(right)] => Ok(Double(left * right))),
    function!("_/_", NUMBERS, UNIT,
        [Int(_), Int(0)] | [Uint(_), Uint(0)] => Err("division by zero".into()),
        [Int(left), Int(right)] => signed(left.checked_div(*right)),
        [Uint(left), Uint(right)] => Ok(Uint(left / right)),
        [Double(left), Double(right)] => Ok(Double(left / right))),
    function!("_%_", "(X, X) X | int uint", UNIT,
        [Int(_), Int(0)] | [Uint(_), Uint(0)] => Err("modulus by zero".into()),
        [Int(left), Int(right)] => signed(left.checked_rem(*right)),
        [Uint(left), Uint(right)] => Ok(Uint(left % right))),
];

pub fn signed<'a>(number: Option<i64>) -> Outcome<'a> {
    number.map(Int).ok_or_else(|| "integer overflow".into())
}

pub fn unsigned<'a>(number: Option<u64>) -> Outcome<'a> {
    number.map(Uint).ok_or_else(|| "unsigned integer overflow".into())
}

pub fn add<'a>(left: &Datum, right: &Datum) -> Outcome<'a> {
    match (left, right) {
        (Int(left), Int(right)) => signed(left.checked_add(*right)),
        (Uint(left), Uint(right)) => unsigned(left.checked_add(*right)),
        (Double(left), Double(right)) => Ok(Double(left + right)),
        (Duration(left), Duration(right)) => lasting(*left + *right),
        (Time(time), Duration(span)) | (Duration(span), Time(time)) => moved(*time, *span),
        _ => Err(Fault::NoOverload),
    }
}

fn join(operands: Vec<Datum>) -> Outcome {
    match <[Datum; 2]>::try_from(operands) {
        Ok([List(left), List(right)]) => left.joined(&right).map(List),
        _ => Err(Fault::NoOverload),
    }
}
