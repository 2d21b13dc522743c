//! Finds a field in the text that it was read from. Values carry no places, so only an error pays for one.

use granit_parser::{Event, Marker};

use super::read::parser;

/// A place in a text, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Where a field such as `spec.containers[0].image` or `metadata.labels[app]` stands in the first document of YAML or
/// JSON text. A field that is not written there is placed at the nearest one that would hold it.
pub fn locate(text: &str, path: &str) -> Position {
    let mut events = parser(text).map_while(Result::ok).map(|(event, span)| (event, span.start));
    let root = events.find(|(event, _)| !matches!(event, Event::StreamStart | Event::DocumentStart(..)));
    let Some((mut event, mut at)) = root else { return Position { line: 1, column: 1 } };
    let mut rest = path;
    while let Some(child) = find_child(&mut events, &event, rest) {
        (event, at, rest) = child;
    }
    Position { line: at.line(), column: at.col() + 1 }
}

/// Reads on to the child that `path` starts with, and gives its first event, its place and the rest of the path.
fn find_child<'text, 'path>(
    events: &mut impl Iterator<Item = (Event<'text>, Marker)>,
    parent: &Event,
    path: &'path str,
) -> Option<(Event<'text>, Marker, &'path str)> {
    let is_list = matches!(parent, Event::SequenceStart(..));
    if path.is_empty() || !(is_list || matches!(parent, Event::MappingStart(..))) {
        return None;
    }
    for index in 0.. {
        let (first, at) = events.next()?;
        let (rest, child) = match first {
            Event::SequenceEnd | Event::MappingEnd => break,
            item if is_list => (after_step(path, &index.to_string()), item),
            Event::Scalar(key, ..) => (after_step(path, &key), events.next()?.0),
            _ => break,
        };
        match rest {
            Some(rest) => return Some((child, at, rest)),
            None => skip(events, &child)?,
        }
    }
    None
}

/// Keys may hold dots, so the path is not split but matched against the keys that are there.
fn after_step<'path>(path: &'path str, step: &str) -> Option<&'path str> {
    let rest = match path.strip_prefix('[') {
        Some(inside) => inside.strip_prefix(step)?.strip_prefix(']')?,
        None => path.strip_prefix(step)?,
    };
    if rest.is_empty() || rest.starts_with('[') { Some(rest) } else { rest.strip_prefix('.') }
}

fn skip<'text>(events: &mut impl Iterator<Item = (Event<'text>, Marker)>, first: &Event) -> Option<()> {
    let nesting = |event: &Event| match event {
        Event::SequenceStart(..) | Event::MappingStart(..) => 1,
        Event::SequenceEnd | Event::MappingEnd => -1,
        _ => 0,
    };
    let mut depth: isize = nesting(first);
    while depth > 0 {
        depth += nesting(&events.next()?.0);
    }
    Some(())
}
