//! Quantities and semantic versions, which share their comparisons.

use std::cmp::Ordering;

use super::Function;
use super::operators::signed;
use crate::Datum::{Bool, Double, Int, Quantity, Text, Version};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Fault};

type Amount = towtank_model::Quantity;

const COMPARISON: &str = "X.(X) bool | quantity semver";
const SUM: &str = "quantity.(X) quantity | quantity int";

pub const FUNCTIONS: &[Function] = &[
    function!("isLessThan", COMPARISON, UNIT, [left, right] => Ok(Bool(order(left, right)?.is_lt()))),
    function!("isGreaterThan", COMPARISON, UNIT, [left, right] => Ok(Bool(order(left, right)?.is_gt()))),
    function!("compareTo", "X.(X) int | quantity semver", UNIT, [left, right] => Ok(Int(order(left, right)? as i64))),
    function!("quantity", "(string) quantity", Cost::Read(0),
        [Text(text)] => text.parse().map(Quantity).map_err(|cause| cause.to_string().into())),
    function!("isQuantity", "(string) bool", Cost::Read(0), [Text(text)] => Ok(Bool(text.parse::<Amount>().is_ok()))),
    function!("sign", "(quantity) int", UNIT, [Quantity(amount)] => Ok(Int(amount.cmp(&Amount::default()) as i64))),
    function!("isInteger", "quantity.() bool", UNIT, [Quantity(amount)] => Ok(Bool(whole(*amount).is_some()))),
    function!("asInteger", "quantity.() int", UNIT,
        [Quantity(amount)] => whole(*amount).map(Int).ok_or_else(|| "cannot convert value to integer".into())),
    function!("asApproximateFloat", "quantity.() double", UNIT, [Quantity(amount)] => Ok(Double(amount.to_float()))),
    function!("add", SUM, UNIT, [Quantity(left), right] => Ok(Quantity(*left + amount(right)?))),
    function!("sub", SUM, UNIT, [Quantity(left), right] => Ok(Quantity(*left - amount(right)?))),
    function!("semver", "(string) semver; (string, bool) semver", Cost::Read(0),
        [Text(text), tidies @ ..] => version(text, tidies).map(|version| Version(version.into()))),
    function!("isSemver", "(string) bool; (string, bool) bool", Cost::Read(0),
        [Text(text), tidies @ ..] => Ok(Bool(version(text, tidies).is_ok()))),
    function!("major", "semver.() int", UNIT, [Version(version)] => signed(version.major.try_into().ok())),
    function!("minor", "semver.() int", UNIT, [Version(version)] => signed(version.minor.try_into().ok())),
    function!("patch", "semver.() int", UNIT, [Version(version)] => signed(version.patch.try_into().ok())),
];

fn order(left: &Datum, right: &Datum) -> Result<Ordering, Fault> {
    match (left, right) {
        (Quantity(left), Quantity(right)) => Ok(left.cmp(right)),
        (Version(left), Version(right)) => Ok(left.cmp_precedence(right)),
        _ => Err(Fault::NoOverload),
    }
}

fn whole(amount: Amount) -> Option<i64> {
    Some(amount.units()).filter(|units| Amount::from_units(*units) == amount)
}

fn amount(operand: &Datum) -> Result<Amount, Fault> {
    match operand {
        Quantity(amount) => Ok(*amount),
        Int(units) => Ok(Amount::from_units(*units)),
        _ => Err(Fault::NoOverload),
    }
}

/// Tidying drops a leading `v` and leading zeros, and adds the numbers that are missing.
fn version(text: &str, tidies: &[Datum]) -> Result<semver::Version, Fault> {
    fn without_zeros(part: &str) -> &str {
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        &part[part.bytes().take(digits.saturating_sub(1)).take_while(|digit| *digit == b'0').count()..]
    }
    let parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(without_zeros);
    let tidy = parts.chain(["0", "0"]).take(3).collect::<Vec<_>>().join(".");
    semver::Version::parse(if matches!(tidies, [Bool(true)]) { &tidy } else { text })
        .map_err(|cause| cause.to_string().into())
}
