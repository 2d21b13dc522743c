//! The three patch formats that need no field manager. Each result shares with its target whatever the patch left alone.

pub mod go_text;
mod json;
mod list_order;
mod merge;
mod strategic;

use std::cmp::Ordering;

pub use json::{explained_json_patch, json_patch};
pub use merge::merge_patch;
pub use strategic::strategic_patch;

use crate::{ApiError, Reason, Str, Value, value};

/// Walks two lists that are sorted by key, and gives each key once with what either side has for it.
pub(crate) fn side_by_side<'a, T: 'a>(
    left: impl IntoIterator<Item = (&'a Str, &'a T)>,
    right: impl IntoIterator<Item = (&'a Str, &'a T)>,
) -> impl Iterator<Item = (&'a Str, Option<&'a T>, Option<&'a T>)> {
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    std::iter::from_fn(move || {
        let order = match (left.peek(), right.peek()) {
            (Some((ours, _)), Some((theirs, _))) if Str::ptr_eq(ours, theirs) => Ordering::Equal,
            (Some((ours, _)), Some((theirs, _))) => ours.cmp(theirs),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let ours = if order.is_le() { left.next() } else { None };
        let theirs = if order.is_ge() { right.next() } else { None };
        Some((ours.or(theirs)?.0, ours.map(|entry| entry.1), theirs.map(|entry| entry.1)))
    })
}

/// The real server's 422 for a patch that does not apply, which names no cause.
fn rejected() -> ApiError {
    let message = "the server rejected our request due to an error in our request";
    ApiError { details: value!({}), ..ApiError::new(Reason::Invalid, message) }
}

/// A fault of the request that the real server does not classify, and so answers with 500 and the bare message.
pub(crate) fn unclassified(message: impl Into<String>) -> ApiError {
    ApiError::new(Reason::Unknown, message)
}

fn undecodable(found: &Value, go_type: &str) -> ApiError {
    ApiError::bad_request(format!("json: cannot unmarshal {} into Go value of type {go_type}", found.type_name()))
}
