//! Conversions into values, and comparisons with plain Rust ones.

use super::{List, Map, Str, Value, intern};

macro_rules! from {
    ($($source:ty => |$name:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($name: $source) -> Value {
                $value
            }
        }
    )*};
}

from! {
    bool => |set| Value::Bool(set);
    i32 => |number| Value::Int(number.into());
    u16 => |number| Value::Int(number.into());
    u32 => |number| Value::Int(number.into());
    i64 => |number| Value::Int(number);
    usize => |count| Value::Int(count.try_into().unwrap_or(i64::MAX));
    f64 => |number| Value::Float(number);
    &str => |text| Value::Str(intern(text));
    String => |text| Value::Str(intern(&text));
    &String => |text| Value::Str(intern(text));
    Str => |text| Value::Str(text);
    &Str => |text| Value::Str(text.clone());
    List => |items| Value::List(items);
    Map => |entries| Value::Map(entries);
    &Map => |entries| Value::Map(entries.clone());
    &Value => |value| value.clone();
    crate::Timestamp => |time| crate::time::format(time).into();
    crate::Quantity => |quantity| quantity.to_string().into();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        items.into_iter().collect()
    }
}

/// Collects a list.
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(items.into_iter().map(Into::into).collect::<Vec<_>>().into())
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == Some(other)
    }
}
