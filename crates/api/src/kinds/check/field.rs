//! Walking an object while knowing where one is.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;

use towtank_model::schema::FieldPath;
use towtank_model::views::Read;
use towtank_model::{Quantity, Str, Value};

use super::report::Report;

/// Reads as its value and prints as its path, which stays on the stack until something is wrong there.
#[derive(Clone, Copy)]
pub(crate) struct Field<'v, 'p> {
    pub value: &'v Value,
    pub(super) path: FieldPath<'p>,
    pub(super) report: &'p RefCell<Report>,
}

static EMPTY: Value = Value::Str(Str::new());

impl Deref for Field<'_, '_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value
    }
}

impl fmt::Display for Field<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.path.fmt(formatter)
    }
}

impl<'v, 'p> Field<'v, 'p> {
    pub fn at<'q>(&'q self, name: &'q str) -> Field<'v, 'q> {
        Field { value: &self.value[name], path: self.path.field(name), report: self.report }
    }

    /// Several steps at once, with dots between them.
    pub fn down<'q>(&'q self, names: &'q str) -> Field<'v, 'q> {
        self.at(names).holding(self.value.at_path(names))
    }

    /// An entry of a map whose keys are the user's.
    pub fn key<'q>(&'q self, key: &'q str) -> Field<'v, 'q> {
        Field { value: &self.value[key], path: self.path.key(key), report: self.report }
    }

    pub fn item(&self, index: usize) -> Field<'v, '_> {
        Field { value: &self.value[index], path: self.path.index(index), report: self.report }
    }

    pub fn each_item(&self) -> impl Iterator<Item = Field<'v, '_>> {
        (0..self.value.items().len()).map(|index| self.item(index))
    }

    pub fn each_entry<'q>(&'q self) -> impl Iterator<Item = (&'v Str, Field<'v, 'q>)>
    where
        'v: 'q,
    {
        let entries = self.value.entries().iter();
        entries.map(|(key, value)| (key, Field { value, path: self.path.key(key), report: self.report }))
    }

    /// Runs `check` on a field, if it is set.
    pub fn with(&self, name: &str, check: impl FnOnce(Field<'v, '_>)) {
        if let Some(field) = self.given(name) {
            check(field);
        }
    }

    /// Runs `check` on each item of the list in a field.
    pub fn each(&self, name: &str, check: impl FnMut(Field<'v, '_>)) {
        self.at(name).each_item().for_each(check);
    }

    pub fn given<'q>(&'q self, name: &'q str) -> Option<Field<'v, 'q>> {
        Some(self.at(name)).filter(|field| !field.is_null())
    }

    /// The same place with another value, for the rules that blame one field for what is in another.
    pub fn holding<'w>(self, value: &'w Value) -> Field<'w, 'p> {
        Field { value, path: self.path, report: self.report }
    }

    /// The same value at the top of the object, for a message that names no field, or its own.
    pub fn unplaced(self) -> Self {
        Field { path: FieldPath::Root, ..self }
    }

    /// Kubernetes' name for the top of an object, where a message must name some field.
    pub fn or_nil(self) -> Self {
        let is_top = matches!(self.path, FieldPath::Root);
        if is_top { Field { path: FieldPath::Field(&FieldPath::Root, "<nil>"), ..self } } else { self }
    }

    /// A string that is not set reads as `""`, as it does in Go, so that checks do not pass over it.
    pub fn or_empty(self) -> Self {
        if self.is_null() { self.holding(&EMPTY) } else { self }
    }

    /// The same for a number.
    pub fn or_zero(self) -> Self {
        if self.is_null() { self.holding(&Value::Int(0)) } else { self }
    }

    /// Later checks pass over the field unless `condition` holds.
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { self.holding(&Value::Null) }
    }

    /// Later checks pass over the field if an update leaves it alone. What is stored was valid, or was imported.
    pub fn if_changed(self, old: &Value) -> Self {
        self.only_if(self.value != old)
    }

    pub fn text(&self) -> &'v str {
        self.value.text()
    }

    pub fn number(&self) -> i64 {
        i64::read(self.value)
    }

    pub fn quantity(&self) -> Quantity {
        Quantity::read(self.value)
    }
}
