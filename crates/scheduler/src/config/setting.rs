//! A value in a configuration that knows where it stands, so that an error can say so.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use towtank_model::{Value, names};

/// Most of the file's numbers have 32 bits.
pub(super) const MOST: i64 = i32::MAX as i64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    /// Such as `profiles[0].plugins.score`. Whoever has the file's text can turn it into a line.
    pub path: String,
    pub cause: String,
    pub help: Option<String>,
}

impl ConfigError {
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> ConfigError {
        ConfigError { help: Some(help.into()), ..self }
    }
}

impl Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.path, self.cause)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

impl std::error::Error for ConfigError {}

/// A field, which is null if it is absent.
#[derive(Clone)]
pub struct Setting<'a> {
    pub value: &'a Value,
    path: String,
}

impl<'a> Setting<'a> {
    pub(super) fn root(value: &'a Value) -> Setting<'a> {
        Setting { value, path: String::new() }
    }

    pub fn get(&self, key: &str) -> Setting<'a> {
        let path = if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) };
        Setting { value: &self.value[key], path }
    }

    pub fn is_given(&self) -> bool {
        !self.value.is_null()
    }

    pub fn error(&self, cause: impl Display) -> ConfigError {
        ConfigError { path: self.path.clone(), cause: cause.to_string(), help: None }
    }

    /// An error whose sentence starts with the field's name.
    pub fn invalid(&self, rest: impl Display) -> ConfigError {
        self.error(format!("{} {rest}", self.path.rsplit('.').next().unwrap_or_default()))
    }

    fn expected(&self, what: impl Display) -> ConfigError {
        self.invalid(match self.value {
            Value::Null => format!("is missing: expected {what}"),
            Value::List(_) | Value::Map(_) => format!("must be {what}"),
            value => format!("must be {what}, not {value}"),
        })
    }

    pub(super) fn must_be(&self, wanted: &str) -> Result<(), ConfigError> {
        if *self.value == wanted { Ok(()) } else { Err(self.expected(wanted)) }
    }

    /// Checks that this is absent, or a map with no other keys than `known`, which are separated by spaces.
    pub fn allow_only(&self, known: &str) -> Result<(), ConfigError> {
        if self.is_given() && self.value.as_map().is_none() {
            return Err(self.expected("a map"));
        }
        let known: Vec<_> = known.split_whitespace().collect();
        let Some(key) = self.value.entries().keys().find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
        let error = self.get(key).error(format!("unknown field {:?}", key.as_str()));
        Err(ConfigError { help: names::suggestion(key, &known), ..error })
    }

    /// A list's items; none if it is absent.
    pub fn items(&self) -> Result<Vec<Setting<'a>>, ConfigError> {
        if self.is_given() && self.value.as_list().is_none() {
            return Err(self.expected("a list"));
        }
        let item = |(index, value)| Setting { value, path: format!("{}[{index}]", self.path) };
        Ok(self.value.items().iter().enumerate().map(item).collect())
    }

    pub fn each<T>(&self, read: impl Fn(&Setting<'a>) -> Result<T, ConfigError>) -> Result<Vec<T>, ConfigError> {
        self.items()?.iter().map(read).collect()
    }

    /// Checks that no two of a list's items agree in all of `keys`.
    pub(super) fn unique_by(&self, keys: &[&str]) -> Result<(), ConfigError> {
        let mut seen = BTreeSet::new();
        for item in self.items()? {
            let identity = keys.iter().map(|key| item.value[*key].to_string()).collect::<Vec<_>>().join(" with ");
            if let Some(repeated) = seen.replace(identity) {
                return Err(item.get(keys[0]).error(format!("{repeated} is given twice")));
            }
        }
        Ok(())
    }

    pub fn text(&self) -> Result<&'a str, ConfigError> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    /// Text that passes one of the rules in [`names`].
    pub fn name(&self, rule: fn(&str) -> Vec<String>) -> Result<&'a str, ConfigError> {
        let text = self.text()?;
        rule(text).first().map_or(Ok(text), |complaint| Err(self.error(format!("{text:?} is invalid: {complaint}"))))
    }

    /// One of `known`, which are separated by spaces.
    pub fn choice(&self, known: &str) -> Result<&'a str, ConfigError> {
        let chosen = known.split(' ').any(|word| *self.value == word).then(|| self.value.text());
        chosen.ok_or_else(|| self.expected(format!("one of {}", known.replace(' ', ", "))))
    }

    /// False if it is absent.
    pub fn flag(&self) -> Result<bool, ConfigError> {
        self.value.as_bool().or((!self.is_given()).then_some(false)).ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(&self, range: RangeInclusive<i64>) -> Result<i64, ConfigError> {
        let number = self.value.as_int().filter(|number| range.contains(number));
        number.ok_or_else(|| self.expected(format!("a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn number_or(&self, default: i64, range: RangeInclusive<i64>) -> Result<i64, ConfigError> {
        if self.is_given() { self.number(range) } else { Ok(default) }
    }

    /// A weight of 0, or none, counts as 1.
    pub(super) fn weight(&self, most: i64) -> Result<i64, ConfigError> {
        Ok(self.number_or(0, 0..=most)?.max(1))
    }
}
