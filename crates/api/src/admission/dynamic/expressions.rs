//! Runs the expressions of webhooks and policies: their inputs, lazy variables, and budgets.

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::FxHashMap;
use towtank_cel::{Datum, Decision, Host, Outcome, Program, Question, Shape};
use towtank_model::{Str, Value, aggregate};

use super::inquiry::Seen;
use crate::Api;
use crate::kinds::{Purpose, Scope};

/// For all the validations of one policy, binding and parameter, with their messages; and again for its annotations.
pub(super) const BUDGET: u64 = 10_000_000;
const BUDGET_OF_CONDITIONS: u64 = 2_500_000;

/// Each variable that waits for another holds stack.
const LONGEST_VARIABLE_CHAIN: usize = 64;

/// What the expressions of one policy or webhook can name.
pub(super) struct Environment {
    scope: Scope,
    variables: Vec<(Str, Expression)>,
    places: FxHashMap<Str, usize>,
}

pub(super) struct Expression {
    pub source: Str,
    /// An imported object may hold an expression that does not compile.
    program: Result<Program, String>,
}

#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub api: &'a Api,
    pub seen: &'a Seen,
    pub parameters: &'a Value,
    pub namespace: &'a Value,
}

/// Runs that share a budget, and the values of variables.
pub(super) struct Evaluation<'a> {
    environment: &'a Environment,
    inputs: Inputs<'a>,
    values: Vec<OnceCell<Outcome<'a>>>,
    /// The places of the variables that are being worked out, each for the one before it.
    waiting: RefCell<Vec<usize>>,
    /// `None` once it is overdrawn.
    budget: Cell<Option<u64>>,
}

impl Environment {
    /// `spec` is a policy's, and null for a webhook.
    pub fn of(spec: &Value) -> Environment {
        let mut scope = Scope::of_policy(!spec["paramKind"].is_null(), !spec.is_null());
        let define = |variable: &Value| {
            let (name, source) = (variable["name"].to_str(), variable["expression"].to_str());
            let program = scope.define(&name, &source);
            (name, Expression { source, program })
        };
        let variables: Vec<_> = spec["variables"].items().iter().map(define).collect();
        let places = variables.iter().enumerate().map(|(place, (name, _))| (name.clone(), place)).collect();
        Environment { scope, variables, places }
    }

    /// One field of each item.
    pub fn compile_each(&self, items: &Value, field: &str, purpose: Purpose) -> Vec<Expression> {
        let compile = |source: Str| {
            let program = if source.is_empty() { Err(String::new()) } else { self.scope.compile(&source, purpose) };
            Expression { source, program }
        };
        items.items().iter().map(|item| compile(item[field].to_str())).collect()
    }

    pub fn evaluation<'a>(&'a self, inputs: Inputs<'a>, budget: u64) -> Evaluation<'a> {
        let values = self.variables.iter().map(|_| OnceCell::new()).collect();
        Evaluation { environment: self, inputs, values, waiting: RefCell::default(), budget: Cell::new(Some(budget)) }
    }

    /// Match conditions. One that is false settles the matter, whatever is wrong with the others.
    pub fn all_hold(&self, conditions: &[Expression], inputs: Inputs) -> Result<bool, String> {
        let outcomes = self.evaluation(inputs, BUDGET_OF_CONDITIONS).run_each(conditions)?;
        if outcomes.iter().any(|outcome| matches!(outcome, Ok(Datum::Bool(false)))) {
            return Ok(false);
        }
        let faults: Vec<String> = outcomes.into_iter().filter_map(Result::err).collect();
        if faults.is_empty() { Ok(true) } else { Err(aggregate(faults)) }
    }
}

impl<'a> Evaluation<'a> {
    /// The outer error is the end of the budget. An empty expression gives null.
    pub fn run_each(&self, expressions: &'a [Expression]) -> Result<Vec<Result<Datum<'a>, String>>, String> {
        const OVERDRAWN: &str =
            "validation failed due to running out of cost budget, no further validation rules will be run";
        let run = |Expression { source, program }: &'a Expression| {
            let outcome = match program {
                _ if source.is_empty() => Ok(Datum::Null),
                Ok(program) => {
                    self.run(program).map_err(|fault| format!("expression '{source}' resulted in error: {fault}"))
                }
                Err(fault) => Err(format!("compilation error: {fault}")),
            };
            self.budget.get().map(|_| outcome).ok_or_else(|| OVERDRAWN.to_owned())
        };
        expressions.iter().map(run).collect()
    }

    fn run(&self, program: &'a Program) -> Outcome<'a> {
        self.budget.get().ok_or(towtank_cel::Fault::TooCostly)?;
        let run = program.run(self);
        self.budget.update(|budget| budget?.checked_sub(run.cost));
        run.outcome
    }

    /// Worked out when it is first read.
    fn composed(&self, place: usize) -> Outcome<'a> {
        let (name, expression) = &self.environment.variables[place];
        if let Some(known) = self.values[place].get() {
            return known.clone();
        }
        if self.waiting.borrow().len() >= LONGEST_VARIABLE_CHAIN {
            return Err(format!("more than {LONGEST_VARIABLE_CHAIN} variables wait for one another").into());
        }
        self.waiting.borrow_mut().push(place);
        let outcome = match &expression.program {
            Ok(program) => self.run(program).map_err(|fault| format!("fails to evaluate: {fault}")),
            Err(fault) => Err(format!("fails to compile: {fault}")),
        };
        self.waiting.borrow_mut().pop();
        self.values[place]
            .get_or_init(|| Ok(outcome.map_err(|cause| format!("composited variable {name:?} {cause}"))?))
            .clone()
    }

    /// For `has(variables.name)` and the like. A variable sees only those before it.
    fn all_composed(&self) -> Datum<'a> {
        let visible = self.waiting.borrow().last().copied().unwrap_or(usize::MAX);
        let variables = self.environment.variables.iter().take(visible).enumerate();
        Datum::object(variables.filter_map(|(place, (name, _))| Some((name.clone(), self.composed(place).ok()?))))
    }

    fn about_the_request(&self) -> Question {
        let request = &self.inputs.seen.request;
        Question {
            group: request["requestResource"]["group"].to_str(),
            resource: request["requestResource"]["resource"].to_str(),
            subresource: request["subResource"].to_str(),
            namespace: request["namespace"].to_str(),
            name: request["name"].to_str(),
            ..Question::default()
        }
    }
}

impl<'a> Host<'a> for Evaluation<'a> {
    fn variable(&self, name: &str) -> Outcome<'a> {
        let Inputs { seen, parameters, namespace, .. } = self.inputs;
        let value = match name {
            "object" => &seen.object,
            "oldObject" => &seen.old,
            "request" => &seen.request,
            "params" => parameters,
            "namespaceObject" => namespace,
            "authorizer" => return Ok(Datum::Question(Question::default().into())),
            "authorizer.requestResource" => return Ok(Datum::Question(self.about_the_request().into())),
            "variables" => return Ok(self.all_composed()),
            _ => {
                let place = name.strip_prefix("variables.").and_then(|name| self.environment.places.get(name));
                return self.composed(*place.ok_or_else(|| format!("no such attribute(s): {name}"))?);
            }
        };
        Datum::of(value, Shape::any())
    }

    fn authorize(&self, question: &Question) -> Decision {
        self.inputs.api.authorize(&self.inputs.seen.user, question)
    }
}
