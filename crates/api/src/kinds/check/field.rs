//! Walking an object, and reporting what is wrong at a place in it.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::Deref;

use towtank_model::schema::FieldPath;
use towtank_model::{Cause, Value};

/// Reads as its value. Its path stays on the stack, and becomes text only when a fault is reported.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub value: &'a Value,
    path: FieldPath<'a>,
    faults: &'a RefCell<Vec<Cause>>,
}

/// Everything that `check` reports about a tree.
pub(crate) fn faults_of(tree: &Value, check: impl FnOnce(Field)) -> Vec<Cause> {
    let faults = RefCell::default();
    check(Field { value: tree, path: FieldPath::Root, faults: &faults });
    faults.into_inner()
}

impl Deref for Field<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value
    }
}

impl Field<'_> {
    pub fn at<'b>(&'b self, name: &'b str) -> Field<'b> {
        Field { value: &self.value[name], path: self.path.field(name), faults: self.faults }
    }

    pub fn item(&self, index: usize) -> Field<'_> {
        Field { value: &self.value[index], path: self.path.index(index), faults: self.faults }
    }

    pub fn invalid(&self, detail: impl Display) {
        let message = format!("Invalid value: {}: {detail}", self.value);
        self.faults.borrow_mut().push(Cause { reason: "FieldValueInvalid", message, field: self.path.to_string() });
    }
}
