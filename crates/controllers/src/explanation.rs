//! An answer to `towtank why`.

use std::fmt::{self, Display};

use serde::Serialize;

/// The same facts for people and for programs. The fields are a stable format: add to them, never rename.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// A few plain lines, with no final newline.
    pub text: String,
    pub fields: serde_json::Map<String, serde_json::Value>,
}

impl Explanation {
    /// `facts` must serialize as an object.
    pub fn of(facts: &(impl Serialize + Display)) -> Explanation {
        let fields = match serde_json::to_value(facts) {
            Ok(serde_json::Value::Object(fields)) => fields,
            other => unreachable!("an explanation is an object, not {other:?}"),
        };
        Explanation { text: facts.to_string().trim_end().to_owned(), fields }
    }

    /// Adds what another component has to say about the same object.
    #[must_use]
    pub fn and(mut self, more: Explanation) -> Explanation {
        self.text = format!("{}\n{}", self.text, more.text);
        self.fields.extend(more.fields);
        self
    }
}

/// Writes the first few lines, indented.
pub fn write_some(formatter: &mut fmt::Formatter, lines: impl ExactSizeIterator<Item = String>) -> fmt::Result {
    const MOST_LINES: usize = 10;
    let rest = towtank_model::wording::left_out(lines.len(), MOST_LINES);
    lines.take(MOST_LINES).chain(rest).try_for_each(|line| writeln!(formatter, "  {line}"))
}
