//! A file as a series of YAML or JSON documents, each of which can say where one of its fields stands.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use towtank_model::codec::yaml::{self, Position};
use towtank_model::codec::{Decoded, SyntaxError, json};

use crate::Problem;

pub struct Source {
    /// As the user knows the file.
    pub name: String,
    pub text: String,
    /// Whether bytes that are not text were replaced by U+FFFD.
    is_damaged: bool,
}

/// The part of a source that one document takes up.
#[derive(Clone)]
pub struct Document {
    source: Arc<Source>,
    range: Range<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source, Problem> {
        let bytes = std::fs::read(path).map_err(|error| Problem::in_file(path.display(), error))?;
        Ok(Source::new(path.display().to_string(), &bytes))
    }

    /// UTF-8, or UTF-16 after a byte order mark.
    pub fn new(name: String, bytes: &[u8]) -> Source {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        // To YAML all three line breaks are alike.
        Source { name, text: text.replace("\r\n", "\n").replace('\r', "\n"), is_damaged }
    }

    pub fn check_is_text(&self) -> Result<(), Problem> {
        let is_not_text = |letter| letter == '\0' || self.is_damaged && letter == char::REPLACEMENT_CHARACTER;
        if let Some(offset) = self.text.find(is_not_text) {
            let problem = Problem::at(&self.name, self.position(offset), "this is not UTF-8 text");
            return Err(problem.help("save the file as UTF-8; unpack it first if it is an archive"));
        }
        Ok(())
    }

    /// Every document that has content.
    pub fn documents(self: &Arc<Self>) -> Result<Vec<(Document, Decoded)>, Problem> {
        self.check_is_text()?;
        let mut documents = Vec::new();
        for range in split(&self.text) {
            documents.extend(Document { source: self.clone(), range }.decode()?);
        }
        documents.retain(|(_, decoded)| !decoded.value.is_null());
        Ok(documents)
    }

    fn position(&self, offset: usize) -> Position {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
        Position { line: before.matches('\n').count() + 1, column }
    }
}

impl Document {
    /// For what came from elsewhere than a file.
    pub fn without_text(name: &str) -> Document {
        Document { source: Arc::new(Source::new(name.into(), b"")), range: 0..0 }
    }

    pub fn file_name(&self) -> &str {
        &self.source.name
    }

    /// Where a field such as `spec.containers[0].image` stands in the file.
    pub fn position(&self, path: &str) -> Position {
        self.in_file(yaml::locate(self.text(), path))
    }

    pub fn problem(&self, path: &str, cause: impl Display) -> Problem {
        Problem::at(self.file_name(), self.position(path), cause)
    }

    fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    fn in_file(&self, inside: Position) -> Position {
        let start = self.source.position(self.range.start);
        let column = if inside.line == 1 { start.column + inside.column.max(1) - 1 } else { inside.column };
        Position { line: start.line + inside.line.max(1) - 1, column }
    }

    /// One YAML document, or any number of JSON ones, which need nothing between them.
    fn decode(self) -> Result<Vec<(Document, Decoded)>, Problem> {
        let mut documents = Vec::new();
        let mut rest = self.clone();
        while rest.text().trim_start().starts_with(['{', '[']) {
            match json::decode_prefix(rest.text()) {
                Ok((mut decoded, length)) => {
                    yaml::make_whole_floats_integers(&mut decoded.value);
                    let end = rest.range.start + length;
                    documents.push((Document { range: rest.range.start..end, ..rest.clone() }, decoded));
                    rest.range.start = end;
                }
                Err(_) if documents.is_empty() => break,
                Err(error) => return Err(rest.syntax_problem(&error)),
            }
        }
        if !rest.text().trim().is_empty() {
            let decoded = yaml::decode_text(rest.text()).map_err(|error| rest.syntax_problem(&error))?;
            documents.push((rest, decoded));
        }
        Ok(documents)
    }

    fn syntax_problem(&self, error: &SyntaxError) -> Problem {
        Problem::at(self.file_name(), self.in_file(Position { line: error.line, column: error.column }), &error.cause)
    }
}

/// Cuts at `---` and `...` lines, as kubectl does, so that a broken document cannot swallow the next one.
fn split(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let (mut start, mut offset, mut has_content) = (0, 0, false);
    for line in text.split_inclusive('\n') {
        let end = offset + line.len();
        // Files that were joined bring their byte order marks along.
        let line = line.trim_start_matches('\u{feff}');
        let marker = line.split_at_checked(3).filter(|(marker, rest)| {
            matches!(*marker, "---" | "...") && rest.chars().next().is_none_or(|next| " \t\n#".contains(next))
        });
        if let Some((_, rest)) = marker {
            ranges.extend(has_content.then_some(start..offset));
            (start, has_content) = (if is_content(rest) { end - line.len() } else { end }, is_content(rest));
        } else {
            has_content = has_content || is_content(line);
        }
        offset = end;
    }
    ranges.extend(has_content.then_some(start..offset));
    ranges
}

fn is_content(line: &str) -> bool {
    !line.starts_with("%YAML") && line.trim_start().starts_with(|first| first != '#')
}
