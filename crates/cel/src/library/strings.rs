//! Text, counted in characters, and regular expressions.

use std::sync::Arc;

use super::Function;
use super::printing::{format, quote};
use crate::Datum::{Bool, Int, List, Text};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Fault, Outcome, Pattern};

/// `replace` costs only as much as reading its text, though its result can be that length squared.
const LONGEST_RESULT: usize = 64 << 20;

pub const FUNCTIONS: &[Function] = &[
    function!("contains", "string.(string) bool", Cost::Contains,
        [Text(text), Text(part)] => Ok(Bool(text.contains(&**part)))),
    function!("startsWith", "string.(string) bool", Cost::Read(1),
        [Text(text), Text(part)] => Ok(Bool(text.starts_with(&**part)))),
    function!("endsWith", "string.(string) bool", Cost::Read(1),
        [Text(text), Text(part)] => Ok(Bool(text.ends_with(&**part)))),
    function!("charAt", "string.(int) string", UNIT,
        [Text(text), Int(index)] => Ok(Datum::text(String::from_iter(text[offset(text, *index)?..].chars().next())))),
    function!("indexOf", "string.(string) int; string.(string, int) int", Cost::Read(0),
    [Text(text), Text(part)] => Ok(position(text, text.find(&**part))),
    [Text(text), Text(part), Int(from)] => {
        let Some(from) = start(text, *from)? else { return Ok(Int(-1)) };
        Ok(position(text, text[from..].find(&**part).map(|found| from + found)))
    }),
    function!("lastIndexOf", "string.(string) int; string.(string, int) int", Cost::Read(0),
    [Text(text), Text(part)] => Ok(position(text, text.rfind(&**part))),
    [Text(text), Text(part), Int(from)] => {
        let Some(from) = start(text, *from)? else { return Ok(Int(-1)) };
        Ok(position(text, text[..text.floor_char_boundary(from + part.len())].rfind(&**part)))
    }),
    function!("lowerAscii", "string.() string", Cost::Shorten,
        [Text(text)] => Ok(Datum::text(text.to_ascii_lowercase()))),
    function!("upperAscii", "string.() string", Cost::Shorten,
        [Text(text)] => Ok(Datum::text(text.to_ascii_uppercase()))),
    function!("trim", "string.() string", Cost::Shorten, [Text(text)] => Ok(Datum::text(text.trim()))),
    function!("substring", "string.(int) string; string.(int, int) string", Cost::Shorten,
        [Text(text), Int(start)] => Ok(Datum::text(&text[offset(text, *start)?..])),
        [Text(_), Int(start), Int(end)] if start > end =>
            Err(format!("invalid substring range. start: {start}, end: {end}").into()),
        [Text(text), Int(start), Int(end)] => Ok(Datum::text(&text[offset(text, *start)?..offset(text, *end)?]))),
    function!("replace", "string.(string, string) string; string.(string, string, int) string", Cost::Replace,
        [Text(text), Text(old), Text(new), most @ ..] => replace(text, old, new, limit(most)?)),
    function!("split", "string.(string) list(string); string.(string, int) list(string)", Cost::Split,
        [Text(text), Text(separator), most @ ..] => Ok(split(text, separator, limit(most)?))),
    function!("join", "list(string).() string; list(string).(string) string", Cost::Join,
        [List(items)] => join(&items.to_vec()?, ""),
        [List(items), Text(separator)] => join(&items.to_vec()?, separator)),
    function!("format", "string.(list(dyn)) string", Cost::Read(0),
        [Text(template), List(items)] => format(template, &items.to_vec()?).map(Datum::text)),
    function!("strings.quote", "(string) string", Cost::Quote, [Text(text)] => Ok(Datum::text(quote(text)))),
    function!("matches", "string.(string) bool", Cost::Match,
        [Text(text), regex] => Ok(Bool(pattern(regex, "")?.is_match(text)))),
    function!("matches", "(string, string) bool", UNIT,
        [Text(text), regex] => Ok(Bool(pattern(regex, "")?.is_match(text)))),
    function!("find", "string.(string) string", Cost::Find,
        [Text(text), regex] => Ok(Datum::text(pattern(regex, "Illegal regex: ")?.matches(text).next().unwrap_or("")))),
    function!("findAll", "string.(string) list(string); string.(string, int) list(string)", Cost::Find,
        [Text(text), regex, most @ ..] =>
            Ok(Datum::list(pattern(regex, "Illegal regex: ")?.matches(text).take(limit(most)?).map(Datum::text)))),
];

/// Where a character starts. The end counts as one.
fn offset(text: &str, index: i64) -> Result<usize, Fault> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    index
        .try_into()
        .ok()
        .and_then(|index| offsets.nth(index))
        .ok_or_else(|| format!("index out of range: {index}").into())
}

/// A search that starts past the end finds nothing.
fn start(text: &str, index: i64) -> Result<Option<usize>, Fault> {
    if index < 0 { offset(text, index).map(Some) } else { Ok(offset(text, index).ok()) }
}

fn position<'a>(text: &str, offset: Option<usize>) -> Datum<'a> {
    offset.map_or(Int(-1), |offset| Datum::count(text[..offset].chars().count()))
}

/// A last, optional operand, where a negative one is no limit.
fn limit(operands: &[Datum]) -> Result<usize, Fault> {
    match operands {
        [] => Ok(usize::MAX),
        [Int(most)] => Ok((*most).try_into().unwrap_or(usize::MAX)),
        _ => Err(Fault::NoOverload),
    }
}

fn replace<'a>(text: &str, old: &str, new: &str, most: usize) -> Outcome<'a> {
    if text.matches(old).take(most).count().saturating_mul(new.len()) > LONGEST_RESULT {
        return Err(Fault::TooCostly);
    }
    Ok(Datum::text(text.replacen(old, new, most)))
}

/// An empty separator lies between characters, and not at the ends.
fn split<'a>(text: &str, separator: &str, most: usize) -> Datum<'a> {
    if !separator.is_empty() {
        return Datum::list(text.splitn(most, separator).map(Datum::text));
    }
    let starts: Vec<usize> = text.char_indices().map(|(offset, _)| offset).take(most).chain([text.len()]).collect();
    Datum::list(starts.windows(2).map(|ends| Datum::text(&text[ends[0]..ends[1]])))
}

fn join<'a>(items: &[Datum], separator: &str) -> Outcome<'a> {
    let texts = items.iter().map(|item| if let Text(text) = item { Ok(text.as_str()) } else { Err(Fault::NoOverload) });
    Ok(Datum::text(texts.collect::<Result<Vec<_>, _>>()?.join(separator)))
}

fn pattern(operand: &Datum, lead: &str) -> Result<Arc<Pattern>, Fault> {
    match operand {
        Datum::Pattern(pattern) => Ok(pattern.clone()),
        Text(source) => Pattern::new(source).map(Arc::new).map_err(|cause| format!("{lead}{cause}").into()),
        _ => Err(Fault::NoOverload),
    }
}
