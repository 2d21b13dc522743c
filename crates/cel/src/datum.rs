//! What an expression computes with. An object's tree is borrowed, and read only as far as the expression goes.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use towtank_model::{Duration, Quantity, Str, Timestamp, Value};

use crate::collections::{Entries, Items, Key};
use crate::library::named_formats::NamedFormat;
use crate::shape::Form;
use crate::{Decision, Pattern, Question, Shape, Type, Url, formats};

#[derive(Clone)]
pub enum Datum<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Str),
    Bytes(Arc<[u8]>),
    Duration(Duration),
    Time(Timestamp),
    List(Items<'a>),
    /// An object too.
    Map(Entries<'a>),
    Optional(Option<Arc<Datum<'a>>>),
    /// A type, by its name.
    Kind(&'static str),
    /// A literal regular expression, compiled with the program.
    Pattern(Arc<Pattern>),
    Url(Arc<Url>),
    Address(IpAddr),
    Network(IpAddr, u8),
    Quantity(Quantity),
    Version(Arc<semver::Version>),
    Format(&'static NamedFormat),
    /// The authorizer, with as much of a question as has been put.
    Question(Arc<Question>),
    Decision(Arc<Decision>),
}

pub type Outcome<'a> = Result<Datum<'a>, Fault>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An operand whose type was not known beforehand has the wrong one.
    NoOverload,
    /// Ends the run: unlike the others, `||` and `&&` never overlook it.
    TooCostly,
    Other(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Fault::NoOverload => "no such overload",
            Fault::TooCostly => "operation cancelled: actual cost limit exceeded",
            Fault::Other(message) => message,
        })
    }
}

impl<Message: Into<String>> From<Message> for Fault {
    fn from(message: Message) -> Fault {
        Fault::Other(message.into())
    }
}

impl<'a> Datum<'a> {
    pub fn of(value: &'a Value, shape: &'a Shape) -> Outcome<'a> {
        Ok(match (value, &shape.form) {
            (Value::Null, _) => Datum::Null,
            (Value::Bool(set), Form::Any | Form::Scalar(Type::Bool)) => Datum::Bool(*set),
            (Value::Int(number), Form::Any | Form::Scalar(Type::Int)) => Datum::Int(*number),
            (Value::Int(number), Form::Scalar(Type::Double)) => Datum::Double(*number as f64),
            (Value::Float(number), Form::Any | Form::Scalar(Type::Double)) => Datum::Double(*number),
            (Value::Str(text), Form::Any | Form::Scalar(Type::Text)) => Datum::Text(text.clone()),
            (Value::Str(text), Form::Scalar(ty @ (Type::Bytes | Type::Duration | Type::Time))) => formatted(text, ty)?,
            (Value::List(items), Form::Any | Form::List(..)) => Datum::List(Items::stored(items, shape)),
            (Value::Map(entries), Form::Any | Form::Map(_) | Form::Object(_)) => {
                Datum::Map(Entries::Stored(entries, shape))
            }
            _ => return Err(format!("invalid data, expected {}, got {}", shape.ty(), value.type_name()).into()),
        })
    }

    pub fn optional(inner: Option<Datum<'a>>) -> Datum<'a> {
        Datum::Optional(inner.map(Arc::new))
    }

    pub fn object(fields: impl Iterator<Item = (Str, Datum<'a>)>) -> Datum<'a> {
        Datum::Map(Entries::Built(Arc::new(fields.map(|(name, datum)| (Key::Text(name), datum)).collect())))
    }

    pub(crate) fn text(text: impl Into<Str>) -> Datum<'a> {
        Datum::Text(text.into())
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Datum<'a>>) -> Datum<'a> {
        Datum::List(items.into_iter().collect())
    }

    pub(crate) fn count(count: usize) -> Datum<'a> {
        Datum::Int(count as i64)
    }

    /// In characters, bytes, items or entries; anything else is 1.
    pub(crate) fn size(&self) -> usize {
        match self {
            Datum::Text(text) => text.chars().count(),
            Datum::Pattern(pattern) => pattern.source().chars().count(),
            Datum::Bytes(bytes) => bytes.len(),
            Datum::List(items) => items.len(),
            Datum::Map(entries) => entries.len(),
            Datum::Optional(Some(inner)) => inner.size(),
            _ => 1,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Datum::Null => "null_type",
            Datum::Bool(_) => "bool",
            Datum::Int(_) => "int",
            Datum::Uint(_) => "uint",
            Datum::Double(_) => "double",
            Datum::Text(_) | Datum::Pattern(_) => "string",
            Datum::Bytes(_) => "bytes",
            Datum::Duration(_) => "google.protobuf.Duration",
            Datum::Time(_) => "google.protobuf.Timestamp",
            Datum::List(_) => "list",
            Datum::Map(Entries::Stored(_, Shape { form: Form::Object(_), .. })) => "object",
            Datum::Map(_) => "map",
            Datum::Optional(_) => "optional_type",
            Datum::Kind(_) => "type",
            Datum::Url(_) => "kubernetes.URL",
            Datum::Address(_) => "net.IP",
            Datum::Network(..) => "net.CIDR",
            Datum::Quantity(_) => "kubernetes.Quantity",
            Datum::Version(_) => "kubernetes.Semver",
            Datum::Format(_) => "kubernetes.NamedFormat",
            Datum::Question(_) => "kubernetes.authorization.Authorizer",
            Datum::Decision(_) => "kubernetes.authorization.Decision",
        }
    }
}

fn formatted<'a>(text: &str, ty: &Type) -> Outcome<'a> {
    let (datum, what) = match ty {
        Type::Bytes => (formats::base64(text).map(|bytes| Datum::Bytes(bytes.into())), "byte formatted string"),
        Type::Duration => (formats::duration(text).map(Datum::Duration), "duration"),
        _ => (formats::date_time(text).or_else(|| formats::date(text)).map(Datum::Time), "date-time formatted string"),
    };
    datum.ok_or_else(|| format!("Invalid {what} {text}").into())
}
