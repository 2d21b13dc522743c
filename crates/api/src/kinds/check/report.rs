//! Saying what is wrong with a field, in the forms that Kubernetes has for it.

use std::cell::RefCell;
use std::fmt::Display;
use std::thread::LocalKey;

use towtank_model::schema::FieldPath;
use towtank_model::{Cause, Memo, Value};

use super::Field;

/// A message repeats the value that it is about, so without a limit a small request could earn a vast answer.
const MOST_BYTES: usize = 4 << 20;

pub(super) struct Report {
    causes: Vec<Cause>,
    bytes: usize,
}

/// Everything that `check` reports about a tree.
pub(crate) fn faults_of(tree: &Value, check: impl FnOnce(Field)) -> Vec<Cause> {
    faults_after(Vec::new(), tree, check)
}

/// The same, for a check that depends on what has been found before it.
pub(crate) fn faults_after(causes: Vec<Cause>, tree: &Value, check: impl FnOnce(Field)) -> Vec<Cause> {
    let report = RefCell::new(Report { causes, bytes: 0 });
    check(Field { value: tree, path: FieldPath::Root, report: &report });
    report.into_inner().causes
}

/// Everything that `check` warns of.
pub(crate) fn warnings_of(tree: &Value, check: impl FnOnce(Field)) -> Vec<String> {
    faults_of(tree, check).iter().map(line).collect()
}

pub(crate) fn line(Cause { field, message, .. }: &Cause) -> String {
    if field.is_empty() { message.clone() } else { format!("{field}: {message}") }
}

impl Field<'_, '_> {
    /// Runs `check`, unless it had nothing to report on an equal value. Each check needs a `passed` of its own.
    pub fn unless_passed(self, passed: &'static LocalKey<Memo<Value, bool>>, check: fn(Field)) {
        if !Memo::recall(passed, self.value, |value| faults_of(value, check).is_empty()) {
            check(self);
        }
    }

    pub fn invalid(&self, detail: impl Display) {
        self.fault("FieldValueInvalid", format_args!("Invalid value: {}", self.value), detail);
    }

    /// For a value too large to repeat.
    pub fn invalid_unshown(&self, detail: impl Display) {
        self.fault("FieldValueInvalid", "Invalid value", detail);
    }

    /// For a value that Kubernetes prints in a form of its own.
    pub fn invalid_shown_as(&self, shown: impl Display, detail: impl Display) {
        self.fault("FieldValueInvalid", format_args!("Invalid value: {shown}"), detail);
    }

    pub fn wrong_type(&self, detail: impl Display) {
        self.fault("FieldValueTypeInvalid", format_args!("Invalid value: {}", self.value), detail);
    }

    pub fn internal_error(&self, detail: impl Display) {
        self.fault("InternalError", "Internal error", detail);
    }

    pub fn too_many(&self, count: usize, most: usize) {
        let detail = format_args!("must have at most {most} item{}", if most == 1 { "" } else { "s" });
        self.fault("FieldValueTooMany", format_args!("Too many: {count}"), detail);
    }

    pub fn at_most_items(&self, most: usize) {
        if self.items().len() > most {
            self.too_many(self.items().len(), most);
        }
    }

    pub fn required(&self, detail: impl Display) {
        self.fault("FieldValueRequired", "Required value", detail);
    }

    pub fn forbidden(&self, detail: impl Display) {
        self.fault("FieldValueForbidden", "Forbidden", detail);
    }

    pub fn duplicate(&self, detail: impl Display) {
        self.fault("FieldValueDuplicate", format_args!("Duplicate value: {}", self.value), detail);
    }

    pub fn duplicate_shown_as(&self, shown: impl Display) {
        self.fault("FieldValueDuplicate", format_args!("Duplicate value: {shown}"), "");
    }

    pub fn not_found(&self, detail: impl Display) {
        self.fault("FieldValueNotFound", format_args!("Not found: {}", self.value), detail);
    }

    pub fn unsupported(&self, choices: &[&str]) {
        let detail = format!("supported values: \"{}\"", choices.join("\", \""));
        self.fault("FieldValueNotSupported", format_args!("Unsupported value: {}", self.value), detail);
    }

    pub fn too_long(&self, most_bytes: usize) {
        let detail = format_args!("may not be more than {most_bytes} byte{}", if most_bytes == 1 { "" } else { "s" });
        self.fault("FieldValueTooLong", "Too long", detail);
    }

    pub fn warn(&self, text: impl Display) {
        self.fault("", text, "");
    }

    /// How many faults have been reported so far, anywhere in the object.
    pub fn fault_count(&self) -> usize {
        self.report.borrow().causes.len()
    }

    /// Whether one of them has such a reason, less its `FieldValue`.
    pub fn has_faults(&self, reasons: &[&str]) -> bool {
        self.report.borrow().causes.iter().any(|cause| reasons.contains(&cause.reason.trim_start_matches("FieldValue")))
    }

    /// What `check` reports is put in the order of its text.
    pub fn with_faults_sorted(self, check: impl FnOnce(Field)) {
        let before = self.fault_count();
        check(self);
        self.report.borrow_mut().causes[before..].sort_by_cached_key(line);
    }

    #[cold]
    fn fault(&self, reason: &'static str, heading: impl Display, detail: impl Display) {
        let mut report = self.report.borrow_mut();
        if report.bytes < MOST_BYTES {
            let detail = detail.to_string();
            let message = if detail.is_empty() { heading.to_string() } else { format!("{heading}: {detail}") };
            let field = self.to_string();
            report.bytes += message.len() + field.len();
            report.causes.push(Cause { reason, message, field });
        }
    }
}
