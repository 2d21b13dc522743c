//! Kubernetes' protobuf encoding, driven by the table of facts.
//!
//! A body is four magic bytes, then an envelope that names the kind and holds its message.

mod read;
#[cfg(test)]
mod tests;
pub mod wire;
mod write;

pub use read::decode;
pub use write::encode_message;

use super::SyntaxError;
use crate::schema::{Type, facts};

const MAGIC: &[u8] = b"k8s\0";

/// Where every built-in list keeps its `items`.
const ITEMS: u32 = 2;

/// Why some bytes are not a message, in the real server's words where it has any.
#[derive(Debug, thiserror::Error)]
pub enum ProtobufError {
    #[error("provided data does not appear to be a protobuf message, expected prefix {MAGIC:?}")]
    NoMagic,
    #[error("empty body")]
    Empty,
    #[error("unexpected EOF")]
    Cut,
    #[error("proto: integer overflow")]
    Overflow,
    #[error("proto: illegal tag {0}")]
    IllegalTag(u64),
    #[error("proto: wrong wireType = {wire_type} for field {number}")]
    WrongWireType { number: u32, wire_type: u8 },
    #[error("proto: exceeded max depth")]
    TooDeep,
    #[error("proto: {0} is out of range")]
    OutOfRange(&'static str),
    #[error("proto: the apiVersion or kind is not UTF-8")]
    KindNotText,
    #[error("proto: embedded JSON: {0}")]
    EmbeddedJson(#[from] SyntaxError),
}

/// A message and the kind that it claims to be. Either name may be empty.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Envelope<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub message: &'a [u8],
}

/// Reads the magic and the envelope of a body.
pub fn open(body: &[u8]) -> Result<Envelope<'_>, ProtobufError> {
    let sealed = body.strip_prefix(MAGIC).ok_or(ProtobufError::NoMagic)?;
    if sealed.is_empty() {
        return Err(ProtobufError::Empty);
    }
    let message = wire::Message::parse(sealed)?;
    let names = wire::Message::merge(message.all(1))?;
    let name = |number| str::from_utf8(names.bytes(number)?).map_err(|_| ProtobufError::KindNotText);
    Ok(Envelope { api_version: name(1)?, kind: name(2)?, message: message.bytes(2)? })
}

/// Appends a whole body: the magic, and the message in its envelope.
pub fn seal(api_version: &str, kind: &str, message: &[u8], into: &mut Vec<u8>) {
    into.reserve(message.len() + api_version.len() + kind.len() + 24);
    begin_seal(api_version, kind, message.len(), into);
    into.extend_from_slice(message);
}

/// Appends all of a body that comes before a message of this length.
pub fn begin_seal(api_version: &str, kind: &str, length: usize, into: &mut Vec<u8>) {
    into.extend_from_slice(MAGIC);
    wire::put_message(1, into, |into| {
        wire::put_bytes(1, api_version, into);
        wire::put_bytes(2, kind, into);
    });
    wire::put_length(2, length, into);
}

/// Adds an item's bare message to a list's.
pub fn append_list_item(message: &[u8], into: &mut Vec<u8>) {
    wire::put_bytes(ITEMS, message, into);
}

/// Appends one frame of a watch: its length, then an event that holds a sealed object.
pub fn frame_event(event_type: &str, sealed: &[u8], into: &mut Vec<u8>) {
    let start = into.len();
    into.extend_from_slice(&[0; 4]);
    wire::put_bytes(1, event_type, into);
    wire::put_message(2, into, |into| wire::put_bytes(1, sealed, into));
    let length = (into.len() - start - 4) as u32;
    into[start..start + 4].copy_from_slice(&length.to_be_bytes());
}

/// What the three unions of a CRD's schema hold.
fn schema_type() -> Type {
    facts().named("apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps")
}
