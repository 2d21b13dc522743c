//! YAML as kubectl and the API server read it: version 1.1, turned into JSON's types.

mod lenient;
mod locate;
mod read;
mod scalar;
mod write;

pub use locate::{Position, locate};
pub use scalar::make_whole_floats_integers;
pub use write::{encode, to_text};

use super::{Decoded, SyntaxError, json};

/// Reads a request's body. Like the API server, it stops after the first document.
pub fn decode(bytes: &[u8]) -> Result<Decoded, SyntaxError> {
    decode_text(as_text(bytes)?)
}

/// Reads the first document of `text`. One without content is null.
pub fn decode_text(text: &str) -> Result<Decoded, SyntaxError> {
    if !text.trim_start().starts_with('{') {
        return lenient::first_document(text);
    }
    // What only looks like JSON, such as `{a: 1}`, is YAML in flow style.
    let mut decoded = json::decode(text.as_bytes()).or_else(|as_json| {
        let place = |error: &SyntaxError| (error.line, error.column);
        lenient::first_document(text)
            .map_err(|as_yaml| if place(&as_yaml) > place(&as_json) { as_yaml } else { as_json })
    })?;
    make_whole_floats_integers(&mut decoded.value);
    Ok(decoded)
}

/// The bytes as UTF-8, or the place of the first that is not.
fn as_text(bytes: &[u8]) -> Result<&str, SyntaxError> {
    std::str::from_utf8(bytes).map_err(|error| {
        let before = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        SyntaxError {
            line: before.matches('\n').count() + 1,
            column: before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1,
            cause: "invalid UTF-8".into(),
        }
    })
}

#[cfg(test)]
mod tests;
