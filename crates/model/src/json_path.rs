//! Kubernetes' JSONPath, as a printer column uses it: one expression, of which only the first result counts.

use std::cmp::Ordering;

use crate::Value;

/// `..` after `..` multiplies the places to look at, so a search gives up after this many.
const MOST_VISITS: usize = 100_000;
const MOST_STEPS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct JsonPath(Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Field(String),
    Every,
    /// The value and all that it holds.
    Descend,
    /// Either end may count from the back.
    Slice {
        start: i64,
        end: Option<i64>,
        stride: usize,
    },
    Either(Vec<Step>),
    /// With no comparison, it asks that the path leads somewhere.
    Where(JsonPath, Option<(Vec<Ordering>, Operand)>),
}

#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Literal(Value),
    Path(JsonPath),
}

/// The search is over, and the column stays empty.
struct Failed;

impl JsonPath {
    /// Such as `.status.conditions[?(@.type=="Ready")].status`.
    pub fn parse(text: &str) -> Option<JsonPath> {
        let (mut steps, mut rest) = (Vec::new(), text.trim().trim_start_matches(['$', '@']));
        while !rest.is_empty() && steps.len() < MOST_STEPS {
            if let Some(after) = rest.strip_prefix("..") {
                steps.push(Step::Descend);
                rest = if after.starts_with(char::is_alphanumeric) { &rest[1..] } else { after };
            } else if let Some(after) = rest.strip_prefix('.') {
                let name;
                (name, rest) = split_name(after);
                steps.push(if name == "*" { Step::Every } else { Step::Field(name.replace('\\', "")) });
            } else if let Some(after) = rest.strip_prefix("[?(") {
                let test;
                (test, rest) = after.split_at(find_unquoted(after, ")")?);
                rest = rest.strip_prefix(")]")?;
                steps.push(filter(test)?);
            } else {
                let inside;
                (inside, rest) = rest.strip_prefix('[')?.split_once(']')?;
                steps.extend(bracket(inside)?);
            }
        }
        rest.is_empty().then_some(JsonPath(steps))
    }

    pub fn first<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        first(&self.0, root, &mut { MOST_VISITS }).ok().flatten()
    }
}

/// A backslash keeps the next character in the name.
fn split_name(text: &str) -> (&str, &str) {
    let mut is_escaped = false;
    let end = text.find(|letter: char| {
        let ends = !is_escaped && (letter.is_whitespace() || ".,[]$@{}".contains(letter));
        is_escaped = !is_escaped && letter == '\\';
        ends
    });
    text.split_at(end.unwrap_or(text.len()))
}

fn find_unquoted(text: &str, sought: &str) -> Option<usize> {
    let mut quote = None;
    text.find(|letter| {
        quote = match quote {
            None => Some(letter).filter(|letter| matches!(letter, '"' | '\'')),
            Some(open) => Some(open).filter(|open| *open != letter),
        };
        quote.is_none() && sought.contains(letter)
    })
}

/// Kubernetes reads a quoted name as a path, so the dots in it need their backslashes too.
fn bracket(inside: &str) -> Option<Vec<Step>> {
    if inside.contains(',') {
        let choices = inside.split(',').map(|choice| bracket(choice.trim())?.pop());
        return Some(vec![Step::Either(choices.collect::<Option<_>>()?)]);
    }
    if let Some(name) = inside.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')) {
        return Some(JsonPath::parse(&format!(".{name}"))?.0);
    }
    let number = |text: &str| if text.is_empty() { Some(None) } else { text.parse::<i64>().ok().map(Some) };
    let parts = if inside == "*" { ":" } else { inside }.split(':').map(number).collect::<Option<Vec<_>>>()?;
    let (start, end, stride) = match parts[..] {
        [index] => (index, index.unwrap_or(0).checked_add(1).filter(|end| *end != 0), None),
        [start, end] => (start, end, None),
        [start, end, stride] => (start, end, stride),
        _ => return None,
    };
    let stride = usize::try_from(stride.unwrap_or(1)).ok().filter(|stride| *stride > 0)?;
    Some(vec![Step::Slice { start: start.unwrap_or(0), end, stride }])
}

fn filter(test: &str) -> Option<Step> {
    let Some(start) = find_unquoted(test, "!<>=") else { return Some(Step::Where(JsonPath::parse(test)?, None)) };
    let right = test[start..].trim_start_matches(['!', '<', '>', '=']);
    let orders = match &test[start..test.len() - right.len()] {
        "==" => vec![Ordering::Equal],
        "!=" => vec![Ordering::Less, Ordering::Greater],
        "<" => vec![Ordering::Less],
        ">" => vec![Ordering::Greater],
        "<=" => vec![Ordering::Less, Ordering::Equal],
        ">=" => vec![Ordering::Greater, Ordering::Equal],
        _ => return None,
    };
    let right = right.trim();
    let quoted = |quote| right.strip_prefix(quote)?.strip_suffix(quote).map(Value::from);
    let literal = (quoted('"').or_else(|| quoted('\'')))
        .or_else(|| right.parse().ok().map(Value::Bool))
        .or_else(|| right.parse().ok().map(Value::Int))
        .or_else(|| right.parse().ok().map(Value::Float));
    let operand = literal.map(Operand::Literal).or_else(|| JsonPath::parse(right).map(Operand::Path))?;
    Some(Step::Where(JsonPath::parse(&test[..start])?, Some((orders, operand))))
}

fn first<'a>(steps: &[Step], value: &'a Value, visits: &mut usize) -> Result<Option<&'a Value>, Failed> {
    let Some((step, rest)) = steps.split_first() else { return Ok(Some(value)) };
    for next in step.take(value, visits)? {
        if let Some(found) = first(rest, next, visits)? {
            return Ok(Some(found));
        }
    }
    if *step != Step::Descend {
        return Ok(None);
    }
    children(value).map(|child| first(steps, child, visits)).find_map(Result::transpose).transpose()
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.items().iter().chain(value.entries().values())
}

impl Step {
    fn take<'a>(&self, value: &'a Value, visits: &mut usize) -> Result<Vec<&'a Value>, Failed> {
        let found: Vec<&Value> = match self {
            Step::Field(name) => value.get(name).into_iter().collect(),
            Step::Every => children(value).collect(),
            Step::Descend => vec![value],
            Step::Slice { start, end, stride } => {
                let items = value.as_list().ok_or(Failed)?;
                let place = |index: i64| usize::try_from(if index < 0 { index + items.len() as i64 } else { index });
                let (start, end) = (place(*start), end.map_or(Ok(items.len()), place));
                let range = start.ok().zip(end.ok()).and_then(|(start, end)| items.get(start..end));
                range.ok_or(Failed)?.iter().step_by(*stride).collect()
            }
            Step::Either(steps) => {
                steps.iter().map(|step| step.take(value, visits)).collect::<Result<Vec<_>, _>>()?.concat()
            }
            Step::Where(path, comparison) => {
                let items = value.as_list().ok_or(Failed)?.iter();
                let kept = items.map(|item| Ok(passes(item, path, comparison.as_ref(), visits)?.then_some(item)));
                kept.filter_map(Result::transpose).collect::<Result<_, _>>()?
            }
        };
        *visits = visits.checked_sub(1 + found.len()).ok_or(Failed)?;
        Ok(found)
    }
}

fn passes(
    item: &Value,
    path: &JsonPath,
    comparison: Option<&(Vec<Ordering>, Operand)>,
    visits: &mut usize,
) -> Result<bool, Failed> {
    let left = first(&path.0, item, visits)?;
    let Some((orders, operand)) = comparison else { return Ok(left.is_some()) };
    let right = match operand {
        Operand::Literal(literal) => Some(literal),
        Operand::Path(path) => first(&path.0, item, visits)?,
    };
    let order = match left.zip(right) {
        None => None,
        Some((Value::Str(left), Value::Str(right))) => Some(left.cmp(right)),
        Some((Value::Int(left), Value::Int(right))) => Some(left.cmp(right)),
        Some((Value::Bool(left), Value::Bool(right))) => Some(left.cmp(right)),
        Some((Value::Float(left), Value::Float(right))) => left.partial_cmp(right),
        Some(_) => return Err(Failed),
    };
    Ok(order.is_some_and(|order| orders.contains(&order)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value;

    #[test]
    fn a_search_that_multiplies_gives_up() {
        let deep = (0..60).fold(Value::Null, |inner, _| value!({"a": inner}));
        assert_eq!(JsonPath::parse("..a..a").unwrap().first(&deep), Some(&deep["a"]["a"]));
        assert_eq!(JsonPath::parse(&format!("{}.b", "..a".repeat(30))).unwrap().first(&deep), None);
    }
}
