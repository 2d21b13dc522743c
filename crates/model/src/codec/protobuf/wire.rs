//! Protobuf's wire format, with no knowledge of any type.

use super::ProtobufError;

const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
const DELIMITED: u8 = 2;
const FIXED_32: u8 = 5;

fn put_varint(mut number: u64, into: &mut Vec<u8>) {
    while number >= 0x80 {
        into.push(number as u8 | 0x80);
        number >>= 7;
    }
    into.push(number as u8);
}

fn put_tag(number: u32, wire_type: u8, into: &mut Vec<u8>) {
    put_varint(u64::from(number) << 3 | u64::from(wire_type), into);
}

/// Appends an integer or a bool.
pub fn put_int(number: u32, value: i64, into: &mut Vec<u8>) {
    put_tag(number, VARINT, into);
    put_varint(value.cast_unsigned(), into);
}

pub fn put_double(number: u32, value: f64, into: &mut Vec<u8>) {
    put_tag(number, FIXED_64, into);
    into.extend_from_slice(&value.to_le_bytes());
}

/// Appends a string, bytes, or a message that is already encoded.
pub fn put_bytes(number: u32, value: impl AsRef<[u8]>, into: &mut Vec<u8>) {
    put_length(number, value.as_ref().len(), into);
    into.extend_from_slice(value.as_ref());
}

/// Appends what comes before so many bytes.
pub fn put_length(number: u32, length: usize, into: &mut Vec<u8>) {
    put_tag(number, DELIMITED, into);
    put_varint(length as u64, into);
}

/// Appends the message that `fill` writes. Most lengths fit one byte; a longer one makes room afterwards.
pub fn put_message(number: u32, into: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    put_tag(number, DELIMITED, into);
    into.push(0);
    let start = into.len();
    fill(into);
    let end = into.len();
    if let Ok(length @ ..0x80) = u8::try_from(end - start) {
        return into[start - 1] = length;
    }
    put_varint((end - start) as u64, into);
    into[start - 1] = into.remove(end);
    let further_bytes = into.len() - end;
    into[start..].rotate_right(further_bytes);
}

fn take_varint(input: &mut &[u8]) -> Result<u64, ProtobufError> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = input.split_off_first().ok_or(ProtobufError::Cut)?;
        number |= u64::from(byte & 0x7f) << shift;
        if *byte < 0x80 {
            return Ok(number);
        }
    }
    Err(ProtobufError::Overflow)
}

/// One occurrence of a field.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub number: u32,
    wire_type: u8,
    payload: &'a [u8],
}

impl<'a> Record<'a> {
    fn take(input: &mut &'a [u8]) -> Result<Record<'a>, ProtobufError> {
        let tag = take_varint(input)?;
        let number = u32::try_from(tag >> 3).ok().filter(|number| *number > 0).ok_or(ProtobufError::IllegalTag(tag))?;
        Record::take_payload(number, tag as u8 & 7, input)
    }

    fn take_payload(number: u32, wire_type: u8, input: &mut &'a [u8]) -> Result<Record<'a>, ProtobufError> {
        let length = match wire_type {
            VARINT => input.iter().position(|byte| *byte < 0x80).ok_or(ProtobufError::Cut)? + 1,
            FIXED_64 => 8,
            DELIMITED => take_varint(input)?.try_into().map_err(|_| ProtobufError::Cut)?,
            FIXED_32 => 4,
            _ => return Err(ProtobufError::WrongWireType { number, wire_type }),
        };
        Ok(Record { number, wire_type, payload: input.split_off(..length).ok_or(ProtobufError::Cut)? })
    }

    fn payload(&self, expected: u8) -> Result<&'a [u8], ProtobufError> {
        let Record { number, wire_type, payload } = *self;
        if wire_type == expected { Ok(payload) } else { Err(ProtobufError::WrongWireType { number, wire_type }) }
    }

    /// The integers in a record of a repeated field, which may be packed together.
    pub fn unpack(&self) -> Result<Vec<Record<'a>>, ProtobufError> {
        let Ok(mut packed) = self.payload(DELIMITED) else { return Ok(vec![*self]) };
        std::iter::from_fn(|| (!packed.is_empty()).then(|| Record::take_payload(self.number, VARINT, &mut packed)))
            .collect()
    }
}

/// Of a scalar's records the last counts, and none means zero.
pub(super) fn int(records: &[Record]) -> Result<i64, ProtobufError> {
    records.last().map_or(Ok(0), |record| Ok(take_varint(&mut record.payload(VARINT)?)?.cast_signed()))
}

pub(super) fn double(records: &[Record]) -> Result<f64, ProtobufError> {
    records.last().map_or(Ok(0.0), |record| {
        Ok(f64::from_le_bytes(record.payload(FIXED_64)?.try_into().map_err(|_| ProtobufError::Cut)?))
    })
}

pub(super) fn bytes<'a>(records: &[Record<'a>]) -> Result<&'a [u8], ProtobufError> {
    records.last().map_or(Ok(&[]), |record| record.payload(DELIMITED))
}

/// A message's records, in order of field number and then of arrival.
pub(super) struct Message<'a>(Vec<Record<'a>>);

impl<'a> Message<'a> {
    pub fn parse(payload: &'a [u8]) -> Result<Message<'a>, ProtobufError> {
        Message::merge(&[Record { number: 0, wire_type: DELIMITED, payload }])
    }

    /// A message may arrive in several parts, which count as one.
    pub fn merge(parts: &[Record<'a>]) -> Result<Message<'a>, ProtobufError> {
        let mut records = Vec::new();
        for part in parts {
            let mut input = part.payload(DELIMITED)?;
            while !input.is_empty() {
                records.push(Record::take(&mut input)?);
            }
        }
        records.sort_by_key(|record| record.number);
        Ok(Message(records))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all(&self, number: u32) -> &[Record<'a>] {
        let from = &self.0[self.0.partition_point(|record| record.number < number)..];
        &from[..from.partition_point(|record| record.number == number)]
    }

    pub fn bytes(&self, number: u32) -> Result<&'a [u8], ProtobufError> {
        bytes(self.all(number))
    }
}
