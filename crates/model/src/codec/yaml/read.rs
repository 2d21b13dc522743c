//! Builds a value from the parser's events, within the limits on nesting and aliases.

use granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::scalar;
use crate::codec::{Decoded, SyntaxError};
use crate::schema::FieldPath;
use crate::{MAX_DEPTH, Map, Str, Value, intern};

/// Aliases share memory here, but whoever encodes the value pays for every copy.
const MOST_ALIASED_BYTES: usize = 32 << 20;

/// The reader counts the depth itself, aliases included, so the parser's own limits lie just beyond.
pub fn parser(text: &str) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! { emit_comments: false, flow_nesting_limit: MAX_DEPTH + 2, block_nesting_limit: MAX_DEPTH + 2 };
    Parser::new_from_str_with_options(text, options)
}

pub fn first_document(text: &str) -> Result<Decoded, SyntaxError> {
    let mut reader = Reader {
        parser: parser(text.strip_prefix('\u{feff}').unwrap_or(text)),
        anchors: Vec::new(),
        duplicates: Vec::new(),
        duplicate_lines: Vec::new(),
        total: Size::default(),
        aliased: Size::default(),
        deepest: 0,
    };
    let mut value = Value::Null;
    loop {
        match reader.next()? {
            (Event::StreamStart | Event::DocumentStart(..), _) => {}
            (Event::DocumentEnd | Event::StreamEnd, _) => break,
            (event, at) => value = reader.value(event, at, &FieldPath::Root, 0)?,
        }
    }
    match reader.next()? {
        (Event::DocumentStart(false, _), at) => Err(error(at, "did not find expected <document start>")),
        _ => Ok(Decoded { value, duplicates: reader.duplicates, duplicate_lines: reader.duplicate_lines }),
    }
}

/// How much a value holds once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

#[derive(Clone)]
struct Anchor {
    value: Value,
    size: Size,
    height: usize,
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// By the parser's number for the anchor; `None` until its value has ended.
    anchors: Vec<Option<Anchor>>,
    duplicates: Vec<String>,
    duplicate_lines: Vec<(usize, crate::Str)>,
    total: Size,
    aliased: Size,
    /// The greatest depth reached inside the value that is being read.
    deepest: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Marker), SyntaxError> {
        let (event, span) = self.parser.next_event().unwrap_or(Ok((Event::StreamEnd, Default::default())))?;
        Ok((event, span.start))
    }

    fn value(&mut self, event: Event, at: Marker, path: &FieldPath, depth: usize) -> Result<Value, SyntaxError> {
        let (before, deepest_outside) = (self.total, std::mem::replace(&mut self.deepest, depth));
        self.total.nodes += 1;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.total.bytes += text.len();
                (scalar(&text, style, tag.as_deref()).map_err(|cause| error(at, cause))?, anchor)
            }
            Event::SequenceStart(_, anchor, _) => (self.list(at, path, depth + 1)?, anchor),
            Event::MappingStart(_, anchor, _) => (self.map(at, path, depth + 1)?, anchor),
            Event::Alias(anchor) => (self.alias(anchor, at, depth)?, 0),
            _ => return Err(error(at, "did not find expected node content")),
        };
        if anchor != 0 {
            let size = Size { nodes: self.total.nodes - before.nodes, bytes: self.total.bytes - before.bytes };
            self.anchors.resize(self.anchors.len().max(anchor + 1), None);
            self.anchors[anchor] = Some(Anchor { value: value.clone(), size, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(value)
    }

    fn reach(&mut self, depth: usize, at: Marker) -> Result<(), SyntaxError> {
        self.deepest = self.deepest.max(depth);
        if depth <= MAX_DEPTH { Ok(()) } else { Err(error(at, format!("exceeded max depth of {MAX_DEPTH}"))) }
    }

    fn list(&mut self, at: Marker, path: &FieldPath, depth: usize) -> Result<Value, SyntaxError> {
        self.reach(depth, at)?;
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::List(items.into())),
                (event, at) => items.push(self.value(event, at, &path.index(items.len()), depth)?),
            }
        }
    }

    fn map(&mut self, at: Marker, path: &FieldPath, depth: usize) -> Result<Value, SyntaxError> {
        self.reach(depth, at)?;
        let (mut entries, mut lines, mut has_merge) = (Vec::new(), Vec::new(), false);
        loop {
            let (key, is_merge) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, at) => {
                    let is_merge = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, _, _) if text == "<<");
                    (key(self.value(event, at, path, depth)?).map_err(|cause| error(at, cause))?, is_merge)
                }
            };
            let (event, at) = self.next()?;
            let value = self.value(event, at, &path.field(&key), depth)?;
            if is_merge {
                has_merge = true;
                merge(&value, &mut entries).map_err(|cause| error(at, cause))?;
            } else {
                lines.push((at.line(), key.clone()));
                entries.push((key, value));
            }
        }
        // Replacing a merged key is what merges are for.
        if has_merge {
            return Ok(Value::Map(entries.into_iter().collect()));
        }
        Ok(Value::Map(Map::from_entries(entries, |key| {
            path.field(key).note_in(&mut self.duplicates);
            // Paths are noted up to a limit, which bounds these searches too.
            if self.duplicate_lines.len() < self.duplicates.len() {
                self.duplicate_lines.extend(lines.iter().rfind(|(_, given)| given == key).cloned());
            }
        })))
    }

    fn alias(&mut self, anchor: usize, at: Marker, depth: usize) -> Result<Value, SyntaxError> {
        let anchor = self.anchors.get(anchor).cloned().flatten();
        let Anchor { value, size, height } = anchor.ok_or_else(|| error(at, "an anchor's value contains itself"))?;
        self.reach(depth + height, at)?;
        for sum in [&mut self.total, &mut self.aliased] {
            sum.nodes += size.nodes;
            sum.bytes += size.bytes;
        }
        if self.is_excessive() { Err(error(at, "document contains excessive aliasing")) } else { Ok(value) }
    }

    /// Kubernetes lets aliases make up 99% of a small document, falling to 10% of one with four million nodes.
    fn is_excessive(&self) -> bool {
        let (total, aliased) = (self.total.nodes as f64, self.aliased.nodes as f64);
        let allowed_share = 0.99 - 0.89 * ((total - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
        self.aliased.bytes > MOST_ALIASED_BYTES || (total > 1000.0 && aliased > total * allowed_share)
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, String> {
    let value = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
        Some(Some(name)) => scalar::resolve_tagged(&name, text)?,
        None if style == ScalarStyle::Plain => scalar::resolve(text).unwrap_or_else(|| text.into()),
        _ => text.into(),
    };
    match value {
        Value::Float(number) if !number.is_finite() => Err(format!("JSON has no number for {text}")),
        value => Ok(value),
    }
}

/// JSON's keys are strings, so `80:` is "80" and `on:` is "true".
fn key(value: Value) -> Result<Str, String> {
    match value {
        Value::Str(text) => Ok(text),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => Ok(intern(&value.to_string())),
        Value::Null => Err("unsupported map key of type null".into()),
        _ => Err("invalid map key: a key cannot be a map or a list (is this an unrendered {{ template }}?)".into()),
    }
}

/// As in Kubernetes, merged keys replace those above the `<<`. In a list of maps the earlier map wins.
fn merge(merged: &Value, entries: &mut Vec<(Str, Value)>) -> Result<(), &'static str> {
    let maps = if merged.as_list().is_some() { merged.items() } else { std::slice::from_ref(merged) };
    for map in maps.iter().rev() {
        let map = map.as_map().ok_or("map merge requires map or sequence of maps as the value")?;
        entries.extend(map.iter().map(|(key, value)| (key.clone(), value.clone())));
    }
    Ok(())
}

fn error(at: Marker, cause: impl Into<String>) -> SyntaxError {
    SyntaxError { line: at.line(), column: at.col() + 1, cause: cause.into() }
}

impl From<ScanError> for SyntaxError {
    fn from(failure: ScanError) -> Self {
        error(*failure.marker(), failure.info())
    }
}
