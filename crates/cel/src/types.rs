//! The types that the check knows.

use std::fmt;
use std::sync::Arc;

use crate::shape::Properties;

#[derive(Clone, PartialEq)]
pub enum Type {
    Dynamic,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    Text,
    Bytes,
    Duration,
    Time,
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    Object(Properties),
    /// One of a library's own, by its full name.
    Opaque(&'static str),
    /// The type of a type.
    Kind,
    /// Still to be found out, by its number.
    Unknown(usize),
    /// Of an expression whose fault has been reported. It fits everywhere, so that the fault is reported once.
    Faulty,
}

impl Type {
    /// Of the variable `authorizer`.
    pub const AUTHORIZER: Type = Type::Opaque("kubernetes.authorization.Authorizer");
    /// Of the variable `authorizer.requestResource`.
    pub const RESOURCE_CHECK: Type = Type::Opaque("kubernetes.authorization.ResourceCheck");

    pub const QUANTITY: Type = Type::Opaque("kubernetes.Quantity");

    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Type)>) -> Type {
        Type::Object(Properties::of_types(fields))
    }

    /// As a complaint about an expression's result spells it.
    pub fn full_name(&self) -> String {
        match self {
            Type::Null => "null_type".into(),
            Type::Duration => "google.protobuf.Duration".into(),
            Type::Time => "google.protobuf.Timestamp".into(),
            _ => self.to_string(),
        }
    }

    pub fn list(item: Type) -> Type {
        Type::List(item.into())
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(key.into(), value.into())
    }

    pub fn optional(inner: Type) -> Type {
        Type::Optional(inner.into())
    }

    /// The same type with each unknown in it replaced.
    pub(crate) fn replacing(&self, unknown: &impl Fn(usize) -> Type) -> Type {
        match self {
            Type::Unknown(number) => unknown(*number),
            Type::List(item) => Type::list(item.replacing(unknown)),
            Type::Map(key, value) => Type::map(key.replacing(unknown), value.replacing(unknown)),
            Type::Optional(inner) => Type::optional(inner.replacing(unknown)),
            _ => self.clone(),
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        match self {
            Type::Optional(inner) => inner.is_scalar(),
            _ => matches!(self, Type::Bool | Type::Int | Type::Uint | Type::Double | Type::Duration | Type::Time),
        }
    }

    pub(crate) fn is_nullable(&self) -> bool {
        matches!(self, Type::Object(_) | Type::Opaque(_) | Type::Optional(_) | Type::Duration | Type::Time)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Type::List(item) => return write!(formatter, "list({item})"),
            Type::Map(key, value) => return write!(formatter, "map({key}, {value})"),
            Type::Optional(inner) => return write!(formatter, "optional_type({inner})"),
            Type::Dynamic | Type::Unknown(_) => "dyn",
            Type::Null => "null",
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Uint => "uint",
            Type::Double => "double",
            Type::Text => "string",
            Type::Bytes => "bytes",
            Type::Duration => "duration",
            Type::Time => "timestamp",
            Type::Object(_) => "object",
            Type::Opaque(name) => name,
            Type::Kind => "type",
            Type::Faulty => "!error!",
        })
    }
}
