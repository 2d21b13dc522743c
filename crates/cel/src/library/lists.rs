//! Kubernetes' functions of lists, and lists as sets.

use std::cmp::Ordering;

use super::Function;
use super::operators::add;
use crate::Datum::{Bool, Int, List};
use crate::collections::Items;
use crate::compare::{equal, order};
use crate::cost::Cost;
use crate::{Datum, Fault, Outcome};

const EXTREME: &str = "list(X).() X | int uint double bool duration timestamp string bytes";
const OF_TWO_SETS: &str = "(list(A), list(A)) bool";

pub const FUNCTIONS: &[Function] = &[
    function!("isSorted", "list(X).() bool | int uint double bool duration timestamp string bytes", Cost::Scan,
        [List(items)] => is_sorted(&items.to_vec()?).map(Bool)),
    function!("sum", "list(int).() int", Cost::Scan, [List(items)] => sum(items, Int(0))),
    function!("sum", "list(uint).() uint", Cost::Scan, [List(items)] => sum(items, Datum::Uint(0))),
    function!("sum", "list(double).() double", Cost::Scan, [List(items)] => sum(items, Datum::Double(0.0))),
    function!("sum", "list(duration).() duration", Cost::Scan,
        [List(items)] => sum(items, Datum::Duration(Default::default()))),
    function!("min", EXTREME, Cost::Scan, [List(items)] => extreme(items, Ordering::Less, "min")),
    function!("max", EXTREME, Cost::Scan, [List(items)] => extreme(items, Ordering::Greater, "max")),
    function!("indexOf", "list(A).(A) int", Cost::Scan,
        [List(items), sought] => Ok(index(items.to_vec()?.iter().position(|item| equal(item, sought))))),
    function!("lastIndexOf", "list(A).(A) int", Cost::Scan,
        [List(items), sought] => Ok(index(items.to_vec()?.iter().rposition(|item| equal(item, sought))))),
    function!("sets.contains", OF_TWO_SETS, Cost::Pairs(1),
        [List(whole), List(part)] => Ok(Bool(memberships(part, whole)?.all(|is_in| is_in)))),
    function!("sets.intersects", OF_TWO_SETS, Cost::Pairs(1),
        [List(left), List(right)] => Ok(Bool(memberships(left, right)?.any(|is_in| is_in)))),
    function!("sets.equivalent", OF_TWO_SETS, Cost::Pairs(2),
        [List(left), List(right)] =>
            Ok(Bool(memberships(left, right)?.chain(memberships(right, left)?).all(|is_in| is_in)))),
];

fn is_sorted(items: &[Datum]) -> Result<bool, Fault> {
    items.windows(2).try_fold(true, |so_far, pair| Ok(so_far && order(&pair[0], &pair[1])?.is_le()))
}

fn sum<'a>(items: &Items<'a>, zero: Datum<'a>) -> Outcome<'a> {
    items.iter().try_fold(zero, |sum, item| add(&sum, &item?))
}

fn extreme<'a>(items: &Items<'a>, wanted: Ordering, name: &str) -> Outcome<'a> {
    let first = items.get(0).ok_or_else(|| format!("{name} called on empty list"))??;
    items
        .to_vec()?
        .into_iter()
        .try_fold(first, |best, item| Ok(if order(&item, &best)? == wanted { item } else { best }))
}

fn index<'a>(found: Option<usize>) -> Datum<'a> {
    found.map_or(Int(-1), Datum::count)
}

/// For each of `items`, whether it is in `set`.
fn memberships<'a>(items: &Items<'a>, set: &Items<'a>) -> Result<impl Iterator<Item = bool> + use<'a>, Fault> {
    let set = set.to_vec()?;
    Ok(items.to_vec()?.into_iter().map(move |item| set.iter().any(|member| equal(member, &item))))
}
