//! OpenAPI's own checks on values. An update may leave alone what is wrong already.

use std::fmt::Display;

use towtank_cel::Pattern;
use towtank_model::schema::FieldPath;
use towtank_model::{Map, Value};

use super::{INT_OR_STRING, Schema, formats, numbers};
use crate::kinds::check::Field;

/// Each flaw holds its path, so without a limit a small request could take a vast amount of memory.
const MOST_BYTES: usize = 4 << 20;

struct Flaw {
    /// From the value that is checked.
    path: String,
    value: Value,
    fault: Fault,
}

enum Fault {
    Missing,
    /// The value is the key.
    Forbidden,
    NotAmong(Value),
    TooLong(i64),
    TooMany(usize, i64),
    WrongType(String),
    Invalid(String),
    /// Kubernetes blames the whole object.
    Unplaced(String),
}

#[derive(Default)]
struct Findings {
    flaws: Vec<Flaw>,
    bytes: usize,
    /// How many checks were made, as Kubernetes counts them. Of alternatives that all fail, it shows the one with most.
    checks: usize,
}

/// A value, where it is, and the schema that it is held to.
#[derive(Clone, Copy)]
struct Subject<'a> {
    value: &'a Value,
    path: &'a FieldPath<'a>,
    schema: &'a Schema,
}

impl Schema {
    pub fn check_values(&self, field: Field, old: Option<&Value>) {
        let mut findings = Findings::default();
        findings.check(Subject { value: field.value, path: &FieldPath::Root, schema: self }, old);
        for Flaw { path, value, fault } in &findings.flaws {
            let place =
                if path.is_empty() || matches!(fault, Fault::Unplaced(_)) { field.or_nil() } else { field.at(path) };
            let place = place.holding(value);
            match fault {
                Fault::Missing => place.required(""),
                Fault::Forbidden => {
                    place.invalid(format_args!("{path}.{} in body is a forbidden property", value.text()))
                }
                Fault::NotAmong(choices) => {
                    let choices: Vec<String> = choices.items().iter().map(Value::to_unquoted).collect();
                    place.unsupported(&choices.iter().map(String::as_str).collect::<Vec<_>>());
                }
                Fault::TooLong(most) => place.too_long(*most as usize),
                Fault::TooMany(count, most) => place.too_many(*count, *most as usize),
                Fault::WrongType(rule) => place.wrong_type(format_args!("{path} in body must be of type {rule}")),
                Fault::Invalid(rule) => place.invalid(format_args!("{path} in body should {rule}")),
                Fault::Unplaced(message) => place.holding(&"".into()).invalid(message),
            }
        }
    }
}

impl Findings {
    fn note(&mut self, path: &FieldPath, value: impl Into<Value>, fault: Fault) {
        if self.bytes < MOST_BYTES {
            let path = path.to_string();
            self.bytes += path.len() + size_of::<Flaw>();
            self.flaws.push(Flaw { path, value: value.into(), fault });
        }
    }

    fn should(&mut self, subject: Subject, rule: impl Display) {
        self.note(subject.path, subject.value, Fault::Invalid(rule.to_string()));
    }

    fn unplaced(&mut self, subject: Subject, rule: impl Display) {
        self.note(subject.path, "", Fault::Unplaced(format!("{:?} {rule}", subject.path.to_string())));
    }

    fn absorb(&mut self, other: Findings) {
        self.checks += other.checks;
        if self.bytes < MOST_BYTES {
            self.bytes += other.bytes;
            self.flaws.extend(other.flaws);
        }
    }

    fn check(&mut self, subject: Subject, old: Option<&Value>) {
        let Subject { value, schema, .. } = subject;
        if old == Some(value) {
            return;
        }
        self.check_type(subject);
        if !value.is_null() {
            self.check_alternatives(subject);
        }
        match value {
            Value::Str(text) => self.check_text(subject, text),
            Value::Int(_) | Value::Float(_) => self.check_number(subject),
            Value::List(items) => self.check_items(subject, items, old),
            _ => {}
        }
        let is_chosen = |choice: &Value| choice == value || numbers::are_equal(choice, value);
        if schema.is("enum") && (value.is_null() || !schema["enum"].items().iter().any(is_chosen)) {
            self.note(
                subject.path,
                if value.is_null() { "".into() } else { value.clone() },
                Fault::NotAmong(schema["enum"].clone()),
            );
        }
        if let Value::Map(entries) = value {
            self.check_entries(subject, entries, old);
        }
    }

    fn check_type(&mut self, Subject { value, path, schema }: Subject) {
        let wanted = if schema.is(INT_OR_STRING) { "integer,string" } else { schema["type"].text() };
        let format = Some(schema["format"].text()).filter(|format| formats::is_known_format(format));
        let (found, found_format) = match value {
            Value::Null if schema.is("nullable") => return,
            Value::Bool(_) => ("boolean", ""),
            Value::Int(_) => ("integer", "int64"),
            Value::Float(_) => ("number", "float64"),
            _ => (value.type_name(), ""),
        };
        let is_whole = matches!(value, Value::Float(number) if numbers::is_whole(*number));
        let fits = wanted.split(',').any(|wanted| match wanted {
            "number" => matches!(found, "integer" | "number"),
            _ => wanted == found || wanted == "integer" && is_whole,
        });
        let is_numeric = wanted.contains("integer") || wanted == "number";
        let mismatch = match (value, format) {
            _ if fits || wanted.is_empty() && (format.is_none() || value.is_null()) => None,
            (Value::Str(_) | Value::List(_), Some(_)) if !is_numeric => None,
            (Value::Str(_) | Value::List(_) | Value::Null, _) | (_, None) => Some((wanted, found)),
            (_, Some(format)) => Some((format, found_format)),
        };
        self.checks += 4 + if wanted.is_empty() && format.is_none() { 0 } else { 1 + usize::from(mismatch.is_none()) };
        if let Some((wanted, found)) = mismatch {
            self.note(path, found, Fault::WrongType(format!("{wanted}: {found:?}")));
        }
    }

    fn check_alternatives(&mut self, subject: Subject) {
        let trial = |schema| {
            let mut findings = Findings::default();
            findings.check(Subject { schema, ..subject }, None);
            findings
        };
        let trials = |schemas| {
            let (passed, failed): (Vec<_>, Vec<_>) =
                <[_]>::iter(schemas).map(trial).partition(|trial| trial.flaws.is_empty());
            (passed, failed)
        };
        let closest = |failed: Vec<Findings>| failed.into_iter().rev().max_by_key(|trial| trial.checks);
        let (mut passed, failed) = trials(&subject.schema.any_of);
        if passed.is_empty() && !failed.is_empty() {
            self.unplaced(subject, "must validate at least one schema (anyOf)");
        }
        self.absorb(passed.pop().or(closest(failed)).unwrap_or_default());

        let (mut passed, failed) = trials(&subject.schema.one_of);
        if passed.len() != 1 && !subject.schema.one_of.is_empty() {
            let found =
                if passed.is_empty() { "none valid".into() } else { format!("{} valid alternatives", passed.len()) };
            self.unplaced(subject, format_args!("must validate one and only one schema (oneOf). Found {found}"));
        }
        self.absorb(passed.pop().or(closest(failed)).unwrap_or_default());

        let (passed, failed) = trials(&subject.schema.all_of);
        let (extent, has_failed) = (if passed.is_empty() { ". None validated" } else { "" }, !failed.is_empty());
        passed.into_iter().chain(failed).for_each(|trial| self.absorb(trial));
        if has_failed {
            self.unplaced(subject, format_args!("must validate all the schemas (allOf){extent}"));
        }
        if subject.schema.not.as_deref().is_some_and(|not| trial(not).flaws.is_empty()) {
            self.unplaced(subject, "must not validate the schema (not)");
        }
    }

    fn check_text(&mut self, subject: Subject, text: &str) {
        let (schema, length) = (subject.schema, || text.chars().count() as i64);
        let pattern = schema["pattern"]
            .as_str()
            .and_then(|source| schema.pattern.get_or_init(|| Pattern::new(source).ok()).as_ref());
        if let Some(most) = schema["maxLength"].as_int().filter(|most| length() > *most) {
            self.note(subject.path, "", Fault::TooLong(most));
        } else if let Some(least) = schema["minLength"].as_int().filter(|least| length() < *least) {
            self.should(subject, format_args!("be at least {least} chars long"));
        } else if let Some(pattern) = pattern.filter(|pattern| !pattern.is_match(text)) {
            self.should(subject, format_args!("match '{}'", pattern.source()));
        }
        let test = schema["format"].as_str().and_then(formats::test_for);
        self.checks += 1 + usize::from(test.is_some());
        if test.is_some_and(|test| !test(text)) {
            self.note(
                subject.path,
                subject.value,
                Fault::WrongType(format!("{}: {}", schema["format"].text(), subject.value)),
            );
        }
    }

    fn check_number(&mut self, subject: Subject) {
        self.checks += 2;
        for (shown, rule) in numbers::broken_rules(subject.value, subject.schema) {
            self.note(subject.path, shown, Fault::Invalid(rule));
        }
    }

    fn check_items(&mut self, subject: Subject, items: &[Value], old: Option<&Value>) {
        self.checks += 2;
        if let Some(schema) = &subject.schema.items {
            let earlier = subject.schema.earlier_items(old);
            for (index, value) in items.iter().enumerate() {
                self.check(Subject { value, path: &subject.path.index(index), schema }, earlier(value));
            }
        }
        self.check_count(subject, items.len(), ["minItems", "maxItems"], "items");
    }

    fn check_entries(&mut self, subject: Subject, entries: &Map, old: Option<&Value>) {
        self.checks += 1;
        self.check_count(subject, entries.len(), ["minProperties", "maxProperties"], "properties");
        for (key, value) in entries {
            if let Some(schema) = subject.schema.of_entry(key) {
                self.check(Subject { value, path: &subject.path.field(key), schema }, old.and_then(|old| old.get(key)));
            } else if subject.schema["additionalProperties"] == Value::Bool(false) {
                self.note(subject.path, key, Fault::Forbidden);
            }
        }
        for name in subject.schema["required"].items().iter().map(Value::text).filter(|name| !entries.contains(name)) {
            self.note(&subject.path.field(name), "", Fault::Missing);
        }
    }

    fn check_count(&mut self, subject: Subject, count: usize, [least, most]: [&str; 2], noun: &str) {
        if let Some(least) = subject.schema[least].as_int().filter(|least| (count as i64) < *least) {
            self.note(subject.path, count, Fault::Invalid(format!("have at least {least} {noun}")));
        }
        if let Some(most) = subject.schema[most].as_int().filter(|most| count as i64 > *most) {
            self.note(subject.path, "", Fault::TooMany(count, most));
        }
    }
}
