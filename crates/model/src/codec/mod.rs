//! Objects to bytes and back. Decoders give a plain tree; [`conform`](crate::schema::conform) then gives it its type.

pub mod json;
pub mod protobuf;
mod reuse;
pub mod yaml;

use crate::{Str, Value};

/// A decoded document.
#[derive(Debug)]
pub struct Decoded {
    pub value: Value,
    /// Paths, such as `spec.replicas`, of keys that were given twice. The later value is the one kept.
    pub duplicates: Vec<String>,
    /// For YAML, the same keys without their paths, each after the line of its last value.
    pub duplicate_lines: Vec<(usize, Str)>,
}

/// Why some text is not JSON or YAML. Lines and columns count from 1.
#[derive(Debug, thiserror::Error)]
#[error("{cause} at line {line} column {column}")]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}
