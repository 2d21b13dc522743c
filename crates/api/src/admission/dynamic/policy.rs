//! A ValidatingAdmissionPolicy, and what it finds for one request and one parameter.

use std::sync::OnceLock;

use towtank_cel::Datum;
use towtank_model::{Object, Reason, Str, Value};

use super::expressions::{BUDGET, Environment, Expression, Inputs};
use super::matching::Criteria;
use crate::kinds::Purpose;

const LONGEST_MESSAGE_BYTES: usize = 5 << 10;
const LONGEST_ANNOTATION_BYTES: usize = 10 << 10;

pub(super) struct Policy {
    pub name: Str,
    pub spec: Value,
    pub criteria: Criteria,
    programs: OnceLock<Programs>,
}

struct Programs {
    environment: Environment,
    conditions: Vec<Expression>,
    validations: Vec<Expression>,
    messages: Vec<Expression>,
    annotations: Vec<Expression>,
}

pub(super) struct Binding {
    pub name: Str,
    pub spec: Value,
    pub criteria: Criteria,
}

/// A validation that did not pass, or could not be run.
pub(super) struct Failure {
    pub index: usize,
    pub reason: Reason,
    pub message: String,
}

/// A key and its value. An error denies the request, whatever the binding's actions.
type Annotation = Result<(Str, String), String>;

#[derive(Default)]
pub(super) struct Findings {
    pub failures: Vec<Failure>,
    pub annotations: Vec<Annotation>,
}

impl Binding {
    pub fn of(object: &Object) -> Binding {
        let spec = object.tree()["spec"].clone();
        Binding { name: object.name().clone(), criteria: Criteria::of(&spec["matchResources"]), spec }
    }
}

impl Policy {
    pub fn of(object: &Object) -> Policy {
        let spec = object.tree()["spec"].clone();
        let criteria = Criteria::of(&spec["matchConstraints"]);
        Policy { name: object.name().clone(), criteria, spec, programs: OnceLock::new() }
    }

    pub fn fails_closed(&self) -> bool {
        self.spec["failurePolicy"] != "Ignore"
    }

    fn programs(&self) -> &Programs {
        self.programs.get_or_init(|| {
            let environment = Environment::of(&self.spec);
            Programs {
                conditions: environment.compile_each(&self.spec["matchConditions"], "expression", Purpose::Test),
                validations: environment.compile_each(&self.spec["validations"], "expression", Purpose::Test),
                messages: environment.compile_each(&self.spec["validations"], "messageExpression", Purpose::Message),
                annotations: environment.compile_each(
                    &self.spec["auditAnnotations"],
                    "valueExpression",
                    Purpose::AuditAnnotation,
                ),
                environment,
            }
        })
    }

    pub fn examine(&self, inputs: Inputs) -> Findings {
        self.try_examine(inputs).unwrap_or_else(|message| Findings {
            failures: self.broken(0, message).into_iter().collect(),
            annotations: Vec::new(),
        })
    }

    fn try_examine(&self, inputs: Inputs) -> Result<Findings, String> {
        let programs = self.programs();
        if !programs.environment.all_hold(&programs.conditions, Inputs { namespace: &Value::Null, ..inputs })? {
            return Ok(Findings::default());
        }
        Ok(Findings { failures: self.failures(inputs)?, annotations: self.annotations(inputs)? })
    }

    fn broken(&self, index: usize, message: String) -> Option<Failure> {
        self.fails_closed().then_some(Failure { index, reason: Reason::Invalid, message })
    }

    fn failures(&self, inputs: Inputs) -> Result<Vec<Failure>, String> {
        let programs = self.programs();
        let evaluation = programs.environment.evaluation(inputs, BUDGET);
        let outcomes = evaluation.run_each(&programs.validations)?;
        let messages = evaluation.run_each(&programs.messages);
        let failure = |(index, outcome)| match (outcome, &messages) {
            (Err(cause), _) => self.broken(index, cause),
            (_, Err(cause)) => self.broken(index, format!("failed messageExpression: {cause}")),
            (Ok(Datum::Bool(true)), _) => None,
            (Ok(_), Ok(messages)) => Some(violation(index, &self.spec["validations"].items()[index], &messages[index])),
        };
        Ok(outcomes.into_iter().enumerate().filter_map(failure).collect())
    }

    fn annotations(&self, inputs: Inputs) -> Result<Vec<Annotation>, String> {
        let programs = self.programs();
        let outcomes = programs.environment.evaluation(inputs, BUDGET).run_each(&programs.annotations)?;
        let annotation = |(settings, outcome): (&Value, Result<Datum, String>)| match outcome {
            Ok(Datum::Text(text)) => {
                let text = &text.trim()[..text.trim().floor_char_boundary(LONGEST_ANNOTATION_BYTES)];
                (!text.is_empty()).then(|| Ok((settings["key"].to_str(), text.into())))
            }
            Ok(Datum::Null) => None,
            Ok(other) => Some(Err(format!(
                "valueExpression '{}' resulted in unsupported return type: {}. Return type must be either string or null.",
                settings["valueExpression"].text(),
                other.type_name()
            ))),
            Err(cause) => self.fails_closed().then_some(Err(cause)),
        };
        Ok(self.spec["auditAnnotations"].items().iter().zip(outcomes).filter_map(annotation).collect())
    }
}

/// A computed message counts only if it is one short line.
fn violation(index: usize, validation: &Value, computed: &Result<Datum, String>) -> Failure {
    let computed = if let Ok(Datum::Text(text)) = computed { text.trim() } else { "" };
    let is_usable = (1..=LONGEST_MESSAGE_BYTES).contains(&computed.len()) && !computed.contains('\n');
    let message = match validation["message"].text().trim() {
        _ if is_usable => computed.into(),
        "" => format!("failed expression: {}", validation["expression"].text().trim()),
        stated => stated.into(),
    };
    let reason = match validation["reason"].text() {
        "Forbidden" => Reason::Forbidden,
        "Unauthorized" => Reason::Unauthorized,
        "RequestEntityTooLarge" => Reason::RequestEntityTooLarge,
        _ => Reason::Invalid,
    };
    Failure { index, reason, message }
}
