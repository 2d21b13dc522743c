//! From one of the language's own types to another.

use std::str::FromStr;

use towtank_model::names::go_bool;

use super::Function;
use super::operators::{signed, unsigned};
use super::printing::plain;
use crate::Datum::{Address, Bool, Bytes, Double, Duration, Int, Kind, Network, Text, Time, Uint};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Fault};

pub const FUNCTIONS: &[Function] = &[
    function!("dyn", "(A) dyn", UNIT, [any] => Ok(any.clone())),
    function!("type", "(A) type", UNIT, [any] => Ok(Kind(any.type_name()))),
    function!("bool", "(X) bool | bool string", UNIT,
    [Bool(holds)] => Ok(Bool(*holds)),
    [Text(text)] => go_bool(text).map(Bool).ok_or_else(|| unreadable("bool"))),
    function!("int", "(X) int | int uint double string duration timestamp", UNIT,
        [Int(number)] => Ok(Int(*number)),
        [Uint(number)] => signed((*number).try_into().ok()),
        [Double(number)] => signed((number.abs() < i64::MAX as f64).then_some(*number as i64)),
        [Text(text)] => read(text, "int").map(Int),
        [Duration(span)] => signed(span.as_nanos().try_into().ok()),
        [Time(time)] => Ok(Int(time.as_second()))),
    function!("uint", "(X) uint | int uint double string", UNIT,
        [Uint(number)] => Ok(Uint(*number)),
        [Int(number)] => unsigned((*number).try_into().ok()),
        [Double(number)] => unsigned((0.0..u64::MAX as f64).contains(number).then_some(*number as u64)),
        [Text(text)] => read(text, "uint").map(Uint)),
    function!("double", "(X) double | int uint double string", UNIT,
        [Double(number)] => Ok(Double(*number)),
        [Int(number)] => Ok(Double(*number as f64)),
        [Uint(number)] => Ok(Double(*number as f64)),
        [Text(text)] => read(text, "double").map(Double)),
    function!("bytes", "(bytes) bytes", UNIT, [same @ Bytes(_)] => Ok(same.clone())),
    function!("bytes", "(string) bytes", Cost::ToBytes, [Text(text)] => Ok(Bytes(text.as_bytes().into()))),
    function!("string", "(X) string | string bool int uint double duration timestamp ip cidr", UNIT,
        [same @ Text(_)] => Ok(same.clone()),
        [scalar @ (Bool(_) | Int(_) | Uint(_) | Double(_) | Duration(_) | Time(_) | Address(_) | Network(..))] =>
            plain(scalar).map(Datum::text)),
    function!("string", "(bytes) string", Cost::Shorten, [bytes @ Bytes(_)] => plain(bytes).map(Datum::text)),
];

fn read<Number: FromStr>(text: &str, name: &str) -> Result<Number, Fault> {
    text.parse().map_err(|_| unreadable(name))
}

pub fn unreadable(name: &str) -> Fault {
    format!("type conversion error from 'string' to '{name}'").into()
}
