//! Accepts layouts that kubectl reads and the YAML specification forbids, such as a `[` list or a quoted string whose
//! later lines are not indented. The parser follows the specification, so the text is mended where it stops.

use super::read;
use crate::codec::{Decoded, SyntaxError};

/// Each repair reads the document again, so their number is bounded by the bytes read.
const MOST_BYTES_REREAD: usize = 32 << 20;

/// Inside brackets and quotes, indentation means nothing, so too much does no harm. Too little is mended again.
const PADDING: usize = 24;

pub fn first_document(text: &str) -> Result<Decoded, SyntaxError> {
    let mut outcome = read::first_document(text);
    let mut mended: Option<String> = None;
    let mut bytes_reread = 0;
    while let Err(error) = &outcome
        && let Some(next) = mend(mended.as_deref().unwrap_or(text), error)
        && bytes_reread + next.len() <= MOST_BYTES_REREAD
    {
        bytes_reread += next.len();
        outcome = read::first_document(mended.insert(next));
    }
    outcome.map_err(|error| match &mended {
        Some(mended) => unshifted(error, text, mended),
        None => error,
    })
}

fn mend(text: &str, error: &SyntaxError) -> Option<String> {
    let line_start: usize = text.split_inclusive('\n').take(error.line.saturating_sub(1)).map(str::len).sum();
    let offset = line_start + text[line_start..].char_indices().nth(error.column - 1)?.0;
    let padding = " ".repeat(PADDING);
    let (range, replacement) = match error.cause.as_str() {
        "invalid indentation" | "invalid indentation in flow construct" => (line_start..line_start, padding),
        "invalid indentation in quoted scalar" => {
            let end = offset + quoted_length(&text[offset..])?;
            (offset..end, text[offset..end].replace('\n', &format!("\n{padding}")))
        }
        "comments must be separated from other tokens by whitespace" => (offset..offset, " ".into()),
        "plain scalar cannot start with '-' followed by ,[]{}" => (offset..offset + 1, "'-'".into()),
        _ => return None,
    };
    Some([text.get(..range.start)?, &replacement, text.get(range.end..)?].concat())
}

/// The length of the quoted string that `text` starts with, less its closing quote.
fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut index = 1;
    loop {
        index += match (bytes[0], bytes.get(index..)?) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => 2,
            (quote, [letter, ..]) if *letter == quote => return Some(index),
            _ => 1,
        };
    }
}

/// Repairs keep the lines but move their columns.
fn unshifted(error: SyntaxError, text: &str, mended: &str) -> SyntaxError {
    let width = |text: &str| text.lines().nth(error.line.saturating_sub(1)).map_or(0, str::len);
    SyntaxError { column: error.column.saturating_sub(width(mended) - width(text)).max(1), ..error }
}
