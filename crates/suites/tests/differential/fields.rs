//! Paths into objects, such as `status.conditions[].{type,status}`.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use towtank_model::Value;

use crate::mask::Mask;

#[derive(Clone)]
pub struct Field {
    text: String,
    steps: Vec<Step>,
}

#[derive(Clone)]
enum Step {
    /// `.name`, `[dotted.name]` or `[0]`
    Key(String),
    /// `[type=Ready]`
    First(Condition),
    /// `[]`
    Each,
    /// `.#`
    Length,
    /// `.{type,status}`
    Several(Vec<Field>),
}

/// `FIELD=TEXT` or `FIELD!=TEXT`, where an absent field is `null`.
#[derive(Clone)]
pub struct Condition {
    field: Field,
    text: String,
    wants_equal: bool,
}

impl Field {
    /// As `FIELD=VALUE`. What is in braces is named in the value.
    pub fn show(&self, object: &Value, mask: &Mask) -> String {
        let label = self.text.split_once('{').map_or(self.text.as_str(), |(path, _)| path.trim_end_matches('.'));
        format!("{label}={}", render(object, &self.steps, mask))
    }
}

impl Condition {
    pub fn holds(&self, object: &Value, mask: &Mask) -> bool {
        (render(object, &self.field.steps, mask).trim_matches('"') == self.text) == self.wants_equal
    }
}

fn render(value: &Value, steps: &[Step], mask: &Mask) -> String {
    let Some((step, rest)) = steps.split_first() else { return value.to_string() };
    let or_null = |found: Option<&Value>| render(found.unwrap_or(&Value::Null), rest, mask);
    match step {
        Step::Key(key) => or_null(value.get(key).or_else(|| value.items().get(key.parse::<usize>().ok()?))),
        Step::First(condition) => or_null(value.items().iter().find(|item| condition.holds(item, mask))),
        Step::Each => format!("[{}]", mask.tally(value.items().iter().map(|item| render(item, rest, mask))).join(", ")),
        Step::Length => (value.items().len() + value.entries().len()).to_string(),
        Step::Several(_) if value.is_null() => value.to_string(),
        Step::Several(fields) => {
            format!("{{{}}}", fields.iter().map(|field| field.show(value, mask)).collect::<Vec<_>>().join(" "))
        }
    }
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut steps = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            ensure!(!matches!(steps.last(), Some(Step::Length | Step::Several(_))), "nothing may follow # or {{...}}");
            let (step, after) = first_step(rest)?;
            steps.push(step);
            rest = after.strip_prefix('.').unwrap_or(after);
        }
        Ok(Self { text: text.into(), steps })
    }
}

fn first_step(text: &str) -> Result<(Step, &str)> {
    if let Some(inside) = text.strip_prefix('{') {
        let [fields, rest] = cut(inside, '}').context("a { is not closed")?;
        let (mut parsed, mut fields) = (Vec::new(), fields);
        while let Some([field, others]) = cut(fields, ',') {
            parsed.push(field.parse()?);
            fields = others;
        }
        parsed.push(fields.parse()?);
        return Ok((Step::Several(parsed), rest));
    }
    if let Some(inside) = text.strip_prefix('[') {
        return Ok(match cut(inside, ']').context("a [ is not closed")? {
            ["", rest] => (Step::Each, rest),
            [condition, rest] if condition.contains('=') => (Step::First(condition.parse()?), rest),
            [key, rest] => (Step::Key(key.into()), rest),
        });
    }
    let (key, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    Ok((if key == "#" { Step::Length } else { Step::Key(key.into()) }, rest))
}

/// Splits at the first `separator` that is outside all brackets.
fn cut(text: &str, separator: char) -> Option<[&str; 2]> {
    let mut depth = 0;
    let (at, _) = text.char_indices().find(|&(_, character)| {
        let is_found = depth == 0 && character == separator;
        depth += i32::from("[{".contains(character)) - i32::from("]}".contains(character));
        is_found
    })?;
    Some([&text[..at], &text[at + 1..]])
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let [field, text] = cut(text, '=').context("expected FIELD=TEXT or FIELD!=TEXT")?;
        Ok(Self { field: field.trim_end_matches('!').parse()?, text: text.into(), wants_equal: !field.ends_with('!') })
    }
}
