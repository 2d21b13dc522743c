//! Typed views of objects, which keep paths out of components' logic. A view borrows the tree and copies nothing.
//!
//! A view never fails: what is absent reads as Go's zero, or as `None` where the accessor is an `Option`.

mod budget;
mod job;
mod meta;
mod node;
mod pod;
pub mod storage;
mod well_known;

use std::marker::PhantomData;

pub use budget::{Budget, DISRUPTION_TARGET};
pub use job::{Job, JobSpec};
pub use meta::{ABSENT_OWNERS_ANNOTATION, Condition, Meta, OwnerReference};
pub use node::{Node, Taint};
pub use pod::{Container, ContainerStatus, Phase, Pod, PodSpec, Toleration};
pub use well_known::*;

use crate::{Map, Quantity, Timestamp, Value, time};

/// Declares views: a name, then `accessor: type = path.in.the.tree`. Types may borrow for `'a`.
#[macro_export]
macro_rules! view {
    ($(
        $(#[$doc:meta])* $visibility:vis struct $name:ident<$life:lifetime> {
            $($(#[$field_doc:meta])* $accessor:ident: $ty:ty = $($step:ident).+,)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name<$life>(pub &$life $crate::Value);

        impl<$life> $name<$life> {
            $($(#[$field_doc])* pub fn $accessor(self) -> $ty {
                $crate::views::Read::read(&self.0$([stringify!($step)])+)
            })*
        }

        impl<$life> $crate::views::Read<$life> for $name<$life> {
            fn read(value: &$life $crate::Value) -> Self {
                $name(value)
            }
        }
    )*};
}

/// What an accessor can return.
pub trait Read<'a> {
    fn read(value: &'a Value) -> Self;
}

macro_rules! readable {
    ($($ty:ty => |$value:ident| $read:expr;)*) => {$(
        impl<'a> Read<'a> for $ty {
            fn read($value: &'a Value) -> Self {
                $read
            }
        }
    )*};
}

readable! {
    &'a Value => |value| value;
    &'a [Value] => |value| value.items();
    &'a Map => |value| value.entries();
    &'a str => |value| value.text();
    bool => |value| value.as_bool().unwrap_or_default();
    i64 => |value| value.as_int().unwrap_or_default();
    Quantity => |value| value.text().parse().unwrap_or_default();
    Timestamp => |value| time::parse(value.text()).unwrap_or_default();
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn read(value: &'a Value) -> Self {
        (!value.is_null()).then(|| T::read(value))
    }
}

/// The items of a list, each through a view.
#[derive(Clone, Debug)]
pub struct Items<'a, T>(std::slice::Iter<'a, Value>, PhantomData<T>);

impl<'a, T> Read<'a> for Items<'a, T> {
    fn read(value: &'a Value) -> Self {
        Items(value.items().iter(), PhantomData)
    }
}

impl<'a, T: Read<'a>> Iterator for Items<'a, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.next().map(T::read)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<'a, T: Read<'a>> ExactSizeIterator for Items<'a, T> {}
