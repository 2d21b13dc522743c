//! Reads a label selector from a query, such as `tier in (web,api),!canary`.

use std::str::FromStr;

use super::{LabelSelector, Operator, Requirement, SelectorError};
use crate::{Str, names};

const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '>', '<'];

/// What is left of the text. The empty token is its end.
struct Tokens<'a>(&'a str);

fn is_word(token: &str) -> bool {
    !token.is_empty() && !token.starts_with(SYMBOLS)
}

impl<'a> Tokens<'a> {
    fn peek(&mut self) -> &'a str {
        self.0 = self.0.trim_ascii_start();
        let length = match self.0.find(|letter: char| SYMBOLS.contains(&letter) || letter.is_ascii_whitespace()) {
            Some(0) if self.0.starts_with("==") || self.0.starts_with("!=") => 2,
            Some(length) => length.max(1),
            None => self.0.len(),
        };
        &self.0[..length]
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.0 = &self.0[token.len()..];
        token
    }

    fn ends_requirement(&mut self) -> bool {
        matches!(self.peek(), "" | ",")
    }

    fn requirement(&mut self) -> Result<Requirement, String> {
        let first = self.next();
        let key = if first == "!" { self.next() } else { first };
        if !is_word(key) {
            return Err(format!("found '{key}', expected: identifier"));
        }
        check("<nil>", key, names::qualified_name(key))?;
        let operator = match first {
            "!" => Operator::DoesNotExist,
            _ if self.ends_requirement() => Operator::Exists,
            _ => match self.next() {
                "=" | "==" => Operator::Equals,
                "!=" => Operator::NotEquals,
                "in" => Operator::In,
                "notin" => Operator::NotIn,
                ">" => Operator::GreaterThan,
                "<" => Operator::LessThan,
                other => return Err(format!("found '{other}', expected: in, notin, =, ==, !=, gt, lt")),
            },
        };
        let values = match operator {
            Operator::Exists | Operator::DoesNotExist => Vec::new(),
            Operator::In | Operator::NotIn => self.set()?,
            _ if self.ends_requirement() => vec![Str::new()],
            _ if is_word(self.peek()) => vec![self.next().into()],
            _ => return Err(format!("found '{}', expected: identifier", self.peek())),
        };
        for (index, value) in values.iter().enumerate() {
            if matches!(operator, Operator::GreaterThan | Operator::LessThan) && value.parse::<i64>().is_err() {
                check("values[0]", value, vec!["for 'Gt', 'Lt' operators, the value must be an integer".into()])?;
            }
            check(&format!("values[{index}][{key}]"), value, names::label_value(value))?;
        }
        Ok(Requirement { key: key.into(), operator, values })
    }

    fn set(&mut self) -> Result<Vec<Str>, String> {
        if self.peek() != "(" {
            return Err(format!("found '{}' expected: '('", self.peek()));
        }
        let mut values = Vec::new();
        while self.next() != ")" {
            values.push(if is_word(self.peek()) { self.next().into() } else { Str::new() });
            if !matches!(self.peek(), "," | ")") {
                return Err(format!("found '{}', expected: ',' or ')'", self.peek()));
            }
        }
        Ok(values)
    }
}

fn check(field: &str, text: &str, complaints: Vec<String>) -> Result<(), String> {
    if complaints.is_empty() {
        Ok(())
    } else {
        Err(format!("{field}: Invalid value: {text:?}: {}", complaints.join("; ")))
    }
}

impl FromStr for LabelSelector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<LabelSelector, SelectorError> {
        let mut tokens = Tokens(text);
        let mut requirements = Vec::new();
        let mut expected = "!, identifier, or 'end of string'";
        while !(requirements.is_empty() && tokens.peek().is_empty()) {
            if !is_word(tokens.peek()) && tokens.peek() != "!" {
                return Err(SelectorError(format!("found '{}', expected: {expected}", tokens.peek())));
            }
            let unreadable = |cause| SelectorError(format!("unable to parse requirement: {cause}"));
            requirements.push(tokens.requirement().map_err(unreadable)?);
            match tokens.next() {
                "" => break,
                "," => expected = "identifier after ','",
                other => return Err(SelectorError(format!("found '{other}', expected: ',' or 'end of string'"))),
            }
        }
        Ok(LabelSelector(requirements))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value;

    #[test]
    fn every_operator_selects() {
        let labels = value!({"tier": "web", "rank": "5", "blank": ""});
        let matches = |text: &str| text.parse::<LabelSelector>().unwrap().matches(labels.entries());
        for text in
            ["", "tier", "!canary", "tier==web", " tier in ( api, web ),rank>4", "other!=x", "blank=", "blank in ()"]
        {
            assert!(matches(text), "{text}");
        }
        for text in ["canary", "!tier", "tier=api", "tier notin (web)", "rank<5", "tier>1", "tier=web,other="] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn bad_syntax_is_refused() {
        let error = |text: &str| text.parse::<LabelSelector>().unwrap_err().0;
        assert_eq!(error("a=b,"), "found '', expected: identifier after ','");
        assert_eq!(error("a b"), "unable to parse requirement: found 'b', expected: in, notin, =, ==, !=, gt, lt");
        assert_eq!(error("a in (b"), "unable to parse requirement: found '', expected: ',' or ')'");
        assert!(error(&format!("a={}", "x".repeat(64))).ends_with("must be no more than 63 characters"));
    }
}
