//! `x-kubernetes-validations`: the rules that a schema writes in CEL.

use towtank_cel::{Datum, Fault, Outcome, Program, Shape, Type};
use towtank_model::Value;

use super::{RULES, Schema};
use crate::kinds::check::{Field, faults_of};

const COST_OF_AN_OBJECT: u64 = 10_000_000;
const LONGEST_MESSAGE: usize = 5 << 10;
const NO_FURTHER: &str = "no further validation rules will be run";

pub(crate) struct Rule {
    pub source: Value,
    pub test: Result<Program, String>,
    pub message: Option<Result<Program, String>>,
}

impl Rule {
    fn compile(source: &Value, own: &Type) -> Rule {
        let old = if source["optionalOldSelf"].is_zero() { own.clone() } else { Type::optional(own.clone()) };
        let variables = [("self", own.clone()), ("oldSelf", old)];
        let compile = |text, ty, failure: &str, mismatch: &str| match Program::compile(text, &variables) {
            Ok(program) if *program.result_type() == ty => Ok(program),
            Ok(_) => Err(mismatch.into()),
            Err(faults) => Err(format!("{failure}compilation failed: {faults}")),
        };
        let test = compile(source["rule"].text(), Type::Bool, "", "cel expression must evaluate to a bool");
        let message = source["messageExpression"].as_str().filter(|_| test.is_ok());
        let message = message
            .map(|text| compile(text, Type::Text, "messageExpression ", "messageExpression must evaluate to a string"));
        Rule { source: source.clone(), test, message }
    }

    pub fn looks_back(&self) -> bool {
        self.test.as_ref().is_ok_and(|test| test.mentions("oldSelf"))
    }

    fn name(&self) -> &str {
        self.source["message"].as_str().unwrap_or(self.source["rule"].text()).trim()
    }
}

/// A value under judgement.
#[derive(Clone, Copy)]
struct Case<'a> {
    field: Field<'a, 'a>,
    schema: &'a Schema,
    old: Option<&'a Value>,
    /// It, or something around it, is as it was. A rule that it breaks then draws only a warning.
    is_unchanged: bool,
}

/// `None` once it has run out.
struct Budget(Option<u64>);

impl Schema {
    /// `None` if the schema gives the value no type.
    pub fn compiled_rules(&self) -> Option<(&Shape, &[Rule])> {
        let (shape, rules) = self.rules.get_or_init(|| {
            let shape =
                if self.is_resource { Shape::of_resource(&self.keywords) } else { Shape::of_schema(&self.keywords) };
            let own = shape.as_deref().map_or(Type::Dynamic, Shape::ty);
            (shape, self[RULES].items().iter().map(|rule| Rule::compile(rule, &own)).collect())
        });
        Some((shape.as_deref()?, rules))
    }

    /// Rules count on the types and sizes that the schema promises, so they run only if those hold.
    pub fn check_rules(&self, field: Field, old: Option<&Value>) {
        if self.has_rules && field.has_faults(&["NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid"]) {
            return field.unplaced().or_nil().holding(&Value::Null).invalid(
                "some validation rules were not checked because the object was invalid; correct the existing errors to \
                 complete validation",
            );
        }
        Budget(Some(COST_OF_AN_OBJECT)).walk(Case { field, schema: self, old, is_unchanged: false }, true);
    }

    /// A default is judged as a value that stays, and then as a new one.
    pub fn check_rules_on_default(&self, default: Field) {
        let before = default.fault_count();
        for old in [Some(default.value), None] {
            if default.fault_count() == before {
                let case = Case { field: default, schema: self, old, is_unchanged: false };
                Budget(Some(COST_OF_AN_OBJECT)).walk(case, false);
            }
        }
    }
}

impl Budget {
    fn walk(&mut self, case: Case, forgives: bool) {
        let Case { field, schema, old, .. } = case;
        if !schema.has_rules || field.is_null() || self.0.is_none() {
            return;
        }
        let is_unchanged = case.is_unchanged || forgives && old == Some(field.value);
        if let Some((shape, rules)) = schema.is(RULES).then(|| schema.compiled_rules()).flatten() {
            let old = old.filter(|old| !old.is_null());
            rules.iter().for_each(|rule| self.apply(rule, shape, Case { old, is_unchanged, ..case }));
        }
        if let Some(items) = &schema.items {
            let earlier = schema.earlier_items(old);
            for field in field.each_item() {
                self.walk(Case { field, schema: items, old: earlier(field.value), is_unchanged }, forgives);
            }
        }
        schema.each_entry(field, |key, schema, field| {
            self.walk(Case { field, schema, old: old.and_then(|old| old.get(key)), is_unchanged }, forgives);
        });
    }

    /// `None` if the object's budget is spent.
    fn run<'a>(&mut self, program: &'a Program, rule: &Rule, shape: &'a Shape, case: Case<'a>) -> Option<Outcome<'a>> {
        let run = program.run(&|name: &str| {
            let old = || case.old.map(|old| Datum::of(old, shape)).transpose();
            match name {
                "self" => Datum::of(case.field.value, shape),
                _ if rule.source["optionalOldSelf"].is_zero() => {
                    old()?.ok_or_else(|| "no such attribute(s): oldSelf".into())
                }
                _ => old().map(Datum::optional),
            }
        });
        self.0 = self.0?.checked_sub(run.cost);
        let outcome = self.0.map(|_| run.outcome);
        self.0.take_if(|_| matches!(outcome, Some(Err(Fault::TooCostly))));
        outcome
    }

    fn apply(&mut self, rule: &Rule, shape: &Shape, case: Case) {
        let lacks_old = rule.looks_back() && case.old.is_none() && rule.source["optionalOldSelf"].is_zero();
        if lacks_old || self.0.is_none() {
            return;
        }
        let (ty, name) = (Value::from(case.schema["type"].text()), rule.name());
        let complaint = match rule.test.as_ref().map(|test| self.run(test, rule, shape, case)) {
            Ok(Some(Ok(Datum::Bool(true)))) => return,
            Ok(Some(Ok(_))) => return self.complain(rule, shape, case),
            Ok(Some(Err(fault @ Fault::NoOverload))) => format!(
                "'{fault}': call arguments did not match a supported operator, function or macro signature for rule: {name}"
            ),
            Ok(Some(Err(fault @ Fault::TooCostly))) => {
                format!("'{fault}': {NO_FURTHER} due to call cost exceeds limit for rule: {name}")
            }
            Ok(Some(Err(fault))) => format!("{fault} evaluating rule: {name}"),
            Ok(None) => format!("validation failed due to running out of cost budget, {NO_FURTHER}"),
            Err(faults) => format!("rule compile error: {faults}"),
        };
        case.field.or_nil().holding(&ty).invalid(complaint);
    }

    fn complain(&mut self, rule: &Rule, shape: &Shape, case: Case) {
        let (reason, message) = self.message(rule, shape, case);
        let path = case.schema.follow(rule.source["fieldPath"].text(), true).map(|(path, _)| path).unwrap_or_default();
        let place = if path.is_empty() { case.field.or_nil() } else { case.field.at(&path) };
        let blame = |field: Field| match reason {
            "FieldValueForbidden" => field.forbidden(&message),
            "FieldValueRequired" => field.required(&message),
            "FieldValueDuplicate" => field.duplicate(""),
            _ => field.invalid(&message),
        };
        let ty = Value::from(case.schema["type"].text());
        if case.is_unchanged && !rule.looks_back() {
            faults_of(&ty, blame).iter().for_each(|cause| place.warn(&cause.message));
        } else {
            blame(place.holding(&ty));
        }
    }

    /// With its reason. A message that cannot be computed gives way to the plain one.
    fn message<'r>(&mut self, rule: &'r Rule, shape: &Shape, case: Case) -> (&'r str, String) {
        let is_one_line = |text: &str| (1..=LONGEST_MESSAGE).contains(&text.len()) && !text.contains('\n');
        let expression = rule.message.as_ref().and_then(|message| message.as_ref().ok());
        let message = match expression.map(|expression| self.run(expression, rule, shape, case)) {
            Some(Some(Ok(Datum::Text(text)))) if is_one_line(text.trim()) => text.trim().into(),
            Some(Some(Err(Fault::TooCostly))) => {
                let source = &rule.source["messageExpression"];
                return ("", format!("{NO_FURTHER} due to call cost exceeds limit for messageExpression: {source}"));
            }
            Some(None) => {
                return (
                    "",
                    format!("messageExpression evaluation failed due to running out of cost budget, {NO_FURTHER}"),
                );
            }
            _ if rule.source["message"].is_null() => format!("failed rule: {}", rule.name()),
            _ => rule.name().into(),
        };
        (rule.source["reason"].text(), message)
    }
}
