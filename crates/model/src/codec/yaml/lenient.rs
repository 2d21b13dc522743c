//! Accepts two things that kubectl reads and the parser refuses: a lone `-` in brackets, as in `[cat, -]`, and a comment
//! with no space before it. The text is mended where the parser stops.

use super::read;
use crate::codec::{Decoded, SyntaxError};

/// Each repair reads the document again, so their number is bounded by the bytes read.
const MOST_BYTES_REREAD: usize = 32 << 20;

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
    let (range, replacement) = match error.cause.as_str() {
        "comments must be separated from other tokens by whitespace" => (offset..offset, " "),
        "plain scalar cannot start with '-' followed by ,[]{}" => (offset..offset + 1, "'-'"),
        _ => return None,
    };
    Some([text.get(..range.start)?, replacement, text.get(range.end..)?].concat())
}

/// Repairs keep the lines but move their columns.
fn unshifted(error: SyntaxError, text: &str, mended: &str) -> SyntaxError {
    let width = |text: &str| text.lines().nth(error.line.saturating_sub(1)).map_or(0, str::len);
    SyntaxError { column: error.column.saturating_sub(width(mended) - width(text)).max(1), ..error }
}
