//! The checks that many fields share. Each returns its field, so that they chain.

use std::fmt::Display;

use rustc_hash::FxHashSet;
use towtank_model::{Quantity, Value, names};

use super::{Field, formats};
use crate::tokens::lifetime_complaint;

/// The names met so far in a list.
pub(crate) type Seen<'v> = FxHashSet<&'v str>;

/// One of several fields that exclude each other, with its own check.
pub(crate) type Alternative = (&'static str, fn(Field));

impl<'v> Field<'v, '_> {
    /// Later checks pass over what this one has found empty.
    pub fn require(self) -> Self {
        self.require_because("")
    }

    pub fn require_because(self, detail: impl Display) -> Self {
        let is_missing = self.is_zero() && self.as_map().is_none();
        if is_missing {
            self.required(detail);
        }
        self.only_if(!is_missing)
    }

    pub fn require_all(self, names: &[&str]) -> Self {
        for name in names {
            self.at(name).require();
        }
        self
    }

    pub fn forbid(self, detail: impl Display) {
        if !self.is_null() {
            self.forbidden(detail);
        }
    }

    /// Reports the value as invalid unless `holds`.
    pub fn must(self, holds: bool, detail: impl Display) -> Self {
        if !holds && !self.is_null() {
            self.invalid(detail);
        }
        self
    }

    /// `format` gives its complaints about a string, as those of [`formats`] and [`towtank_model::names`] do.
    pub fn must_be(self, format: impl FnOnce(&str) -> Vec<String>) -> Self {
        for complaint in self.as_str().map(format).unwrap_or_default() {
            self.invalid(complaint);
        }
        self
    }

    /// Reports the error of what reads a string, such as a compiler.
    pub fn must_pass<T>(self, read: impl FnOnce(&str) -> Result<T, String>) -> Self {
        self.must_be(|text| Vec::from_iter(read(text).err()))
    }

    pub fn at_most_bytes(self, most: usize) -> Self {
        if self.text().len() > most {
            self.too_long(most);
        }
        self
    }

    pub fn has_wildcard(self) -> bool {
        self.items().iter().any(|item| *item == "*")
    }

    /// `others` is the plural of what the list holds.
    pub fn lone_wildcard(self, others: &str) -> Self {
        let holds = self.items().len() == 1 || !self.has_wildcard();
        self.must(holds, format_args!("if '*' is present, must not specify other {others}"))
    }

    pub fn one_of(self, choices: &[&str]) -> Self {
        if self.as_str().is_some_and(|text| !choices.contains(&text)) {
            self.unsupported(choices);
        }
        self
    }

    pub fn between(self, least: i64, most: i64) -> Self {
        let holds = (least..=most).contains(&self.number());
        self.must(holds, format_args!("must be between {least} and {most}, inclusive"))
    }

    /// For a number or a quantity.
    pub fn not_negative(self) -> Self {
        let is_negative = self.as_int().map_or_else(|| self.text().starts_with('-'), i64::is_negative);
        self.must(!is_negative, "must be greater than or equal to 0")
    }

    /// For a number or a quantity.
    pub fn positive(self) -> Self {
        self.must(self.number() > 0 || self.quantity() > Quantity::default(), "must be greater than zero")
    }

    pub fn port_number(self) -> Self {
        self.between(1, 65_535)
    }

    pub fn port_number_or_name(self) -> Self {
        if self.as_int().is_some() { self.port_number() } else { self.must_be(formats::port_name) }
    }

    pub fn protocol(self) -> Self {
        self.one_of(&["SCTP", "TCP", "UDP"])
    }

    /// A name such as a controller's: a domain, a slash and a path.
    pub fn domain_prefixed_path(self) {
        let parts = self.text().split_once('/').filter(|(domain, path)| !domain.is_empty() && !path.is_empty());
        self.must(parts.is_some(), r#"must be a domain-prefixed path (such as "acme.io/foo")"#);
        let Some((domain, path)) = parts else { return };
        self.holding(&domain.into()).must_be(names::dns_subdomain);
        let rule = r"Invalid path (regex used for validation is '[A-Za-z0-9/\-._~%!$&'()*+,;=:]+')";
        self.holding(&path.into()).must(formats::is_made_of(path, b"/-._~%!$&'()*+,;=:"), rule);
    }

    /// The seconds for which a ServiceAccount's token is asked for.
    pub fn token_lifetime(self) {
        if let Some(complaint) = self.as_int().and_then(lifetime_complaint) {
            self.invalid(complaint);
        }
    }

    pub fn unique_in(self, seen: &mut Seen<'v>) -> Self {
        if self.value.as_str().is_some_and(|text| !seen.insert(text)) {
            self.duplicate("");
        }
        self
    }

    pub fn immutable(self, old: &Value) -> Self {
        if self.value != old {
            self.invalid("field is immutable");
        }
        self
    }

    /// The same rule in the words of the storage classes.
    pub fn never_updated(self, fields: &[&str], old: &Value) {
        for field in fields.iter().filter(|field| !old.is_null() && self[**field] != old[**field]) {
            self.at(field).forbidden(format_args!("updates to {field} are forbidden."));
        }
    }

    /// Checks the first of the alternatives that is set, and forbids the others. `what` is their common noun.
    pub fn exactly_one(self, what: &str, alternatives: &[Alternative]) {
        let mut given = alternatives.iter().filter_map(|(name, check)| Some((*name, self.given(name)?, check)));
        match given.next() {
            Some((_, field, check)) => check(field),
            None => self.required(format_args!("must specify a {what} type")),
        }
        for (name, ..) in given {
            // Kubernetes misspells two kinds of volume here.
            let name = match name {
                "cephfs" => "cephFS",
                "downwardAPI" => "downwarAPI",
                name => name,
            };
            self.at(name).forbidden(format_args!("may not specify more than 1 {what} type"));
        }
    }

    /// Checks each of the alternatives that is set, and counts them.
    pub fn any_of(self, alternatives: &[Alternative]) -> usize {
        alternatives.iter().filter_map(|(name, check)| self.given(name).map(check)).count()
    }
}
