//! Field selectors, such as `spec.nodeName=n1,status.phase!=Failed`. Which fields exist is each kind's own rule.

use std::str::FromStr;

use super::SelectorError;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSelector(pub Vec<FieldTerm>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldTerm {
    pub field: String,
    pub value: String,
    pub wants_equal: bool,
}

impl FieldSelector {
    /// The one value that `field` must have, if the selector says so.
    pub fn required(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|term| term.wants_equal && term.field == field).map(|term| term.value.as_str())
    }
}

impl FromStr for FieldSelector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<FieldSelector, SelectorError> {
        let mut is_escaped = false;
        let is_separator = |letter: char| {
            let separates = letter == ',' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            separates
        };
        let read = |term: &str| {
            let unreadable = || SelectorError(format!("invalid selector: '{text}'; can't understand '{term}'"));
            let (field, value) = term.split_once('=').ok_or_else(unreadable)?;
            Ok(match field.strip_suffix('!') {
                Some(field) => FieldTerm { field: field.into(), value: unescape(value)?, wants_equal: false },
                None => FieldTerm {
                    field: field.into(),
                    value: unescape(value.strip_prefix('=').unwrap_or(value))?,
                    wants_equal: true,
                },
            })
        };
        text.split(is_separator).filter(|term| !term.is_empty()).map(read).collect::<Result<_, _>>().map(FieldSelector)
    }
}

fn unescape(text: &str) -> Result<String, SelectorError> {
    let mut letters = text.chars();
    let mut value = String::new();
    while let Some(letter) = letters.next() {
        value.push(match letter {
            '\\' => match letters.next() {
                Some(escaped @ ('\\' | ',' | '=')) => escaped,
                other => {
                    let other = other.map(String::from).unwrap_or_default();
                    return Err(SelectorError(format!("invalid field selector: invalid escape sequence: \\{other}")));
                }
            },
            '=' => return Err(SelectorError("invalid field selector: unescaped character in value: 61".into())),
            plain => plain,
        });
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_split_at_commas_that_are_not_escaped() {
        let selector: FieldSelector = r"a==x\,y,b!=,".parse().unwrap();
        assert_eq!(selector.required("a"), Some("x,y"));
        assert_eq!(selector.0[1..], [FieldTerm { field: "b".into(), value: String::new(), wants_equal: false }]);
        assert_eq!("a".parse::<FieldSelector>().unwrap_err().0, "invalid selector: 'a'; can't understand 'a'");
    }
}
