//! Messages to trees.

use std::slice;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::wire::{self, Message, Record};
use super::{ProtobufError, schema_type};
use crate::codec::json;
use crate::schema::{Field, Omission, Type};
use crate::{MAX_DEPTH, Map, Memo, Str, Timestamp, Value, intern, time};

type Result<T> = std::result::Result<T, ProtobufError>;

/// Go's zero time, the start of year 1, which means that the time is not set.
const UNSET_SECONDS: i64 = -62_135_596_800;

/// Reads a bare message into a tree that has yet to conform, without `apiVersion` and `kind`.
/// Fields that the type lacks are skipped, as Kubernetes skips them.
pub fn decode(message: &[u8], ty: &Type) -> Result<Value> {
    compound(&Message::parse(message)?, ty, 0)
}

/// Reads all the records that one field has.
fn value(records: &[Record], ty: &Type, depth: usize) -> Result<Value> {
    Ok(match ty {
        Type::String => Value::Str(text(records)?),
        Type::Bool => Value::Bool(wire::int(records)? != 0),
        Type::Int32 => (wire::int(records)? as i32).into(),
        Type::Int64 => wire::int(records)?.into(),
        Type::Float => float(wire::double(records)?)?,
        Type::Bytes => BASE64_STANDARD.encode(wire::bytes(records)?).into(),
        Type::List(list) => items(records, &list.item, deeper(depth)?)?,
        Type::Map(map) => entries(records, &map.value, deeper(depth)?)?,
        _ if records.len() == 1 && ty.is_pod_spec() => pod_spec(wire::bytes(records)?, ty, depth)?,
        _ => compound(&Message::merge(records)?, ty, depth)?,
    })
}

/// No type that contains itself holds a Pod's spec, so `depth` is far from its limit.
fn pod_spec(message: &[u8], ty: &Type, depth: usize) -> Result<Value> {
    thread_local!(static READ: Memo<[u8], Option<Value>> = Memo::default());
    let read = |message: &[u8]| compound(&Message::parse(message)?, ty, depth);
    Memo::recall(&READ, message, |message| read(message).ok()).map_or_else(|| read(message), Ok)
}

/// Reads a type that travels as a message.
fn compound(message: &Message, ty: &Type, depth: usize) -> Result<Value> {
    let (first, second) = (message.all(1), message.all(2));
    match ty {
        Type::Struct(definition) => {
            let mut entries = Vec::new();
            fields(message, &definition.fields, 0, deeper(depth)?, &mut entries)?;
            Ok(Value::Map(Map::from_iter(entries)))
        }
        Type::Time | Type::MicroTime => timestamp(message, ty),
        Type::Quantity if first.is_empty() => Ok("0".into()),
        Type::Quantity => value(first, &Type::String, depth),
        Type::IntOrString if wire::int(first)? == 0 => value(second, &Type::Int32, depth),
        Type::IntOrString => value(message.all(3), &Type::String, depth),
        Type::SchemaOrBool if second.is_empty() => value(first, &Type::Bool, depth),
        Type::SchemaOrBool => value(second, &schema_type(), depth),
        Type::SchemaOrArray if !second.is_empty() => items(second, &schema_type(), deeper(depth)?),
        Type::SchemaOrStrings if !second.is_empty() => items(second, &Type::String, depth),
        // An empty list leaves no record, and Go reads that as no value.
        Type::SchemaOrArray | Type::SchemaOrStrings if first.is_empty() => Ok(Value::Null),
        Type::SchemaOrArray | Type::SchemaOrStrings => value(first, &schema_type(), depth),
        // A list as a map's value has a message around it.
        Type::List(_) => value(first, ty, depth),
        _ => match wire::bytes(first)? {
            [] => Ok(Value::Null),
            document => Ok(json::decode(document)?.value),
        },
    }
}

/// `level` counts the inlined structs around these fields, each of which is a message of its own.
fn fields(message: &Message, all: &[Field], level: usize, depth: usize, into: &mut Vec<(Str, Value)>) -> Result<()> {
    for group in all.chunk_by(|left, right| left.numbers.get(level) == right.numbers.get(level)) {
        let field = &group[0];
        let records = field.numbers.get(level).map_or(&[][..], |number| message.all(*number));
        if records.is_empty() {
            continue;
        }
        if field.numbers.len() > level + 1 {
            fields(&Message::merge(records)?, group, level + 1, depth, into)?;
            continue;
        }
        let found = value(records, &field.ty, depth)?;
        if field.omission != Omission::OmitZero || !found.is_zero() {
            into.push((field.name.clone(), found));
        }
    }
    Ok(())
}

fn items(records: &[Record], ty: &Type, depth: usize) -> Result<Value> {
    let item = |record: &Record| value(slice::from_ref(record), ty, depth);
    if let Type::Int32 | Type::Int64 = ty {
        let unpacked = records.iter().map(Record::unpack).collect::<Result<Vec<_>>>()?;
        return unpacked.iter().flatten().map(item).collect();
    }
    records.iter().map(item).collect()
}

fn entries(records: &[Record], ty: &Type, depth: usize) -> Result<Value> {
    let entry = |record| {
        let entry = Message::merge(slice::from_ref(record))?;
        let found = match ty {
            Type::List(_) => compound(&Message::merge(entry.all(2))?, ty, depth)?,
            _ => value(entry.all(2), ty, depth)?,
        };
        Ok((text(entry.all(1))?, found))
    };
    records.iter().map(entry).collect::<Result<Map>>().map(Value::Map)
}

fn text(records: &[Record]) -> Result<Str> {
    Ok(intern(&String::from_utf8_lossy(wire::bytes(records)?)))
}

/// A whole number becomes an integer, as it does when read from JSON.
fn float(number: f64) -> Result<Value> {
    if !number.is_finite() {
        return Err(ProtobufError::OutOfRange("a number"));
    }
    let is_whole = number.fract() == 0.0 && number.abs() < 1e18;
    Ok(if is_whole { Value::Int(number as i64) } else { Value::Float(number) })
}

fn timestamp(message: &Message, ty: &Type) -> Result<Value> {
    let (seconds, nanos) = (wire::int(message.all(1))?, wire::int(message.all(2))? as i32);
    if message.is_empty() || seconds == UNSET_SECONDS {
        return Ok(Value::Null);
    }
    let at = Timestamp::new(seconds, nanos).map_err(|_| ProtobufError::OutOfRange("a time"))?;
    Ok(if let Type::Time = ty { time::format(at) } else { time::format_micros(at) }.into())
}

fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(ProtobufError::TooDeep) }
}
