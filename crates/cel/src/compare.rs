//! Equality and order.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::collections::{Entries, Items};
use crate::shape::Listing;
use crate::{Datum, Fault, Outcome};

/// Values of different types are unequal, except for numbers.
pub fn equal(left: &Datum, right: &Datum) -> bool {
    match (left, right) {
        (Datum::Null, Datum::Null) | (Datum::Optional(None), Datum::Optional(None)) => true,
        (Datum::Optional(Some(left)), Datum::Optional(Some(right))) => equal(left, right),
        (Datum::List(left), Datum::List(right)) => left.len() == right.len() && equal_items(left, right),
        (Datum::Map(left), Datum::Map(right)) => left.len() == right.len() && equal_entries(left, right),
        (Datum::Kind(left), Datum::Kind(right)) => left == right,
        (Datum::Url(left), Datum::Url(right)) => left == right,
        (Datum::Address(left), Datum::Address(right)) => left == right,
        (Datum::Network(left, left_bits), Datum::Network(right, right_bits)) => {
            left == right && left_bits == right_bits
        }
        (Datum::Quantity(left), Datum::Quantity(right)) => left == right,
        (Datum::Version(left), Datum::Version(right)) => left.cmp_precedence(right).is_eq(),
        (Datum::Format(left), Datum::Format(right)) => left.name == right.name,
        _ => order(left, right) == Ok(Ordering::Equal),
    }
}

fn both_equal(left: &Outcome, right: &Outcome) -> bool {
    matches!((left, right), (Ok(left), Ok(right)) if equal(left, right))
}

/// The left list decides whether order matters.
fn equal_items(left: &Items, right: &Items) -> bool {
    if matches!(left.listing, Listing::Position) {
        return left.iter().zip(right.iter()).all(|(left, right)| both_equal(&left, &right));
    }
    let known: BTreeMap<_, _> = left.iter().flatten().map(|item| (left.listing.identity(&item), item)).collect();
    let is_known = |item: Datum| known.get(&left.listing.identity(&item)).is_some_and(|known| equal(known, &item));
    right.iter().all(|item| item.is_ok_and(is_known))
}

/// Both iterate in the order of their keys.
fn equal_entries(left: &Entries, right: &Entries) -> bool {
    left.iter().zip(right.iter()).all(|(left, right)| equal(&left.0, &right.0) && both_equal(&left.1, &right.1))
}

pub fn order(left: &Datum, right: &Datum) -> Result<Ordering, Fault> {
    let whole = |datum: &Datum| match datum {
        Datum::Int(number) => Some(i128::from(*number)),
        Datum::Uint(number) => Some(i128::from(*number)),
        _ => None,
    };
    let real = |datum: &Datum| match datum {
        Datum::Double(number) => Ok(*number),
        _ => whole(datum).map(|number| number as f64).ok_or(Fault::NoOverload),
    };
    match (left, right) {
        (Datum::Bool(left), Datum::Bool(right)) => Ok(left.cmp(right)),
        (Datum::Text(left), Datum::Text(right)) => Ok(left.cmp(right)),
        (Datum::Bytes(left), Datum::Bytes(right)) => Ok(left.cmp(right)),
        (Datum::Duration(left), Datum::Duration(right)) => Ok(left.cmp(right)),
        (Datum::Time(left), Datum::Time(right)) => Ok(left.cmp(right)),
        _ => match whole(left).zip(whole(right)) {
            Some((left, right)) => Ok(left.cmp(&right)),
            None => real(left)?.partial_cmp(&real(right)?).ok_or_else(|| "NaN values cannot be ordered".into()),
        },
    }
}
