//! The functions of the language and of Kubernetes' libraries. Each is a row: name, signatures, cost and what it does.

/// A row whose work is a `match` on its operands.
macro_rules! function {
    ($name:expr, $signatures:expr, $cost:expr, $($operands:pat $(if $guard:expr)? => $outcome:expr),+ $(,)?) => {
        $crate::library::Function {
            name: $name,
            signatures: $signatures,
            cost: $cost,
            work: $crate::library::Work::Compute(|operands| match operands {
                $($operands $(if $guard)? => $outcome,)+
                _ => Err($crate::Fault::NoOverload),
            }),
        }
    };
}

pub mod access;
pub mod authorizer;
mod conversions;
mod lists;
pub mod named_formats;
mod network;
mod operators;
mod optionals;
mod ordered;
pub mod printing;
mod signature;
mod strings;
pub mod time;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use signature::Overload;

use crate::cost::Cost;
use crate::{Datum, Outcome};

pub struct Function {
    pub name: &'static str,
    /// In the notation of [`signature`].
    signatures: &'static str,
    pub cost: Cost,
    pub work: Work,
}

pub enum Work {
    Compute(for<'a> fn(&[Datum<'a>]) -> Outcome<'a>),
    /// Builds on its first operand in place.
    Consume(for<'a> fn(Vec<Datum<'a>>) -> Outcome<'a>),
    /// `||` or `&&`, by the value that settles it.
    Decide(bool),
    Choose,
    UnlessFalse,
    /// The first operand if that is present, and only otherwise the second.
    Otherwise {
        unwraps: bool,
    },
    Authorize,
}

/// In the order of the rows.
pub fn overloads(name: &str) -> &'static [Overload] {
    static BY_NAME: LazyLock<BTreeMap<&str, Vec<Overload>>> = LazyLock::new(|| {
        let libraries = [
            operators::FUNCTIONS,
            access::FUNCTIONS,
            conversions::FUNCTIONS,
            strings::FUNCTIONS,
            lists::FUNCTIONS,
            optionals::FUNCTIONS,
            time::FUNCTIONS,
            network::FUNCTIONS,
            ordered::FUNCTIONS,
            named_formats::FUNCTIONS,
            authorizer::FUNCTIONS,
        ];
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for function in libraries.into_iter().flatten() {
            by_name.entry(function.name).or_default().extend(signature::read(function));
        }
        by_name
    });
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}
