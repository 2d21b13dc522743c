//! The evaluator.

use std::collections::BTreeMap;

use towtank_model::Str;

use crate::collections::{Entries, Key};
use crate::cost::{self, Cost, Sizes};
use crate::library::{Function, Work, access};
use crate::tree::{Element, Fold, Node, Step};
use crate::{Datum, Decision, Fault, Outcome, Question};

/// Kubernetes' limit on one evaluation.
pub const COST_OF_A_RUN: u64 = 1_000_000;

/// Kubernetes joins lists without copying them, at a cost of 1. Here copying this many items costs 1 more.
const COPIES_A_UNIT: usize = 64;
const PARTS_A_UNIT: usize = 8;

/// What an expression may ask about.
pub trait Host<'a> {
    /// One of those that the program was compiled with.
    fn variable(&self, name: &str) -> Outcome<'a>;

    /// Only asked if a variable is an authorizer.
    fn authorize(&self, _question: &Question) -> Decision {
        Decision::default()
    }
}

impl<'a, Lookup: Fn(&str) -> Outcome<'a>> Host<'a> for Lookup {
    fn variable(&self, name: &str) -> Outcome<'a> {
        self(name)
    }
}

pub struct Run<'a> {
    pub outcome: Outcome<'a>,
    pub cost: u64,
}

pub fn run<'a>(root: &'a Node, host: &dyn Host<'a>) -> Run<'a> {
    let mut machine = Machine { host, locals: Vec::new(), cost: 0 };
    let outcome = machine.value(root);
    Run { outcome: machine.charge(0).and(outcome), cost: machine.cost }
}

struct Machine<'a, 'h> {
    host: &'h dyn Host<'a>,
    locals: Vec<Local<'a>>,
    cost: u64,
}

struct Local<'a> {
    /// A running result may be a fault that a later item makes irrelevant.
    outcome: Outcome<'a>,
    /// A list or map that a fold builds is read once a round. Handing it over lets it grow in place.
    is_handed_over: bool,
}

impl<'a> Machine<'a, '_> {
    fn charge(&mut self, cost: u64) -> Result<(), Fault> {
        self.cost = self.cost.saturating_add(cost);
        if self.cost > COST_OF_A_RUN { Err(Fault::TooCostly) } else { Ok(()) }
    }

    fn value(&mut self, node: &'a Node) -> Outcome<'a> {
        self.charge(matches!(node.step, Step::Variable(_) | Step::Local(_) | Step::Select(..)).into())?;
        match &node.step {
            Step::Constant(datum) => Ok(datum.clone()),
            Step::Variable(name) => self.host.variable(name),
            Step::Local(place) => match &mut self.locals[*place] {
                Local { outcome, is_handed_over: true } => std::mem::replace(outcome, Ok(Datum::Null)),
                Local { outcome, .. } => outcome.clone(),
            },
            Step::Select(operand, field) => access::element(&self.value(operand)?, &Datum::text(field)),
            Step::Has(operand, field) => self.has(operand, field),
            Step::Call(functions, operands) => self.call(functions, operands),
            Step::List(items) => self.list(items),
            Step::Map(entries) => self.map(entries),
            Step::Let(value, body) => {
                let outcome = self.value(value);
                self.locals.push(Local { outcome, is_handed_over: false });
                let outcome = self.value(body);
                self.locals.pop();
                outcome
            }
            Step::Fold(fold) => self.fold(fold),
        }
    }

    fn has(&mut self, operand: &'a Node, field: &Str) -> Outcome<'a> {
        match self.value(operand)? {
            whole @ (Datum::Map(_) | Datum::Optional(_)) => {
                Ok(Datum::Bool(access::find(&whole, &Datum::text(field))?.is_some()))
            }
            _ => Ok(Datum::Bool(false)),
        }
    }

    fn element(&mut self, element: &'a Element) -> Result<Option<Datum<'a>>, Fault> {
        let datum = self.value(&element.node)?;
        // Otherwise `[list, list]` would double, for a flat cost, what a comparison has to walk.
        self.charge((datum.built_parts() / PARTS_A_UNIT) as u64)?;
        match datum {
            datum if !element.is_optional => Ok(Some(datum)),
            Datum::Optional(inner) => Ok(inner.map(std::sync::Arc::unwrap_or_clone)),
            _ => Err(Fault::NoOverload),
        }
    }

    /// Kubernetes builds a list of constants once, and charges nothing for it.
    fn list(&mut self, items: &'a [Element]) -> Outcome<'a> {
        let is_constant = items.iter().all(|item| item.node.is_constant());
        self.charge(if is_constant { (items.len() / COPIES_A_UNIT) as u64 } else { cost::OF_A_LIST })?;
        items.iter().filter_map(|item| self.element(item).transpose()).collect::<Result<_, _>>().map(Datum::List)
    }

    fn map(&mut self, entries: &'a [(Node, Element)]) -> Outcome<'a> {
        let is_constant = entries.iter().all(|(key, value)| key.is_constant() && value.node.is_constant());
        self.charge(if is_constant { (entries.len() / COPIES_A_UNIT) as u64 } else { cost::OF_A_MAP })?;
        let mut built = BTreeMap::new();
        for (key, value) in entries {
            let key = Key::of(&self.value(key)?).ok_or(Fault::NoOverload)?;
            built.extend(self.element(value)?.map(|value| (key, value)));
        }
        Ok(Datum::Map(Entries::Built(built.into())))
    }

    fn fold(&mut self, fold: &'a Fold) -> Outcome<'a> {
        let range = self.value(&fold.range)?;
        let pairs: Box<dyn Iterator<Item = (Datum, Outcome)>> = match &range {
            Datum::List(items) => Box::new((0..).map(Datum::count).zip(items.iter())),
            Datum::Map(entries) => entries.iter(),
            other => return Err(format!("got '{}', expected iterable type", other.type_name()).into()),
        };
        let (outer, outcome) = (self.locals.len(), self.value(&fold.start));
        self.locals.push(Local { outcome, is_handed_over: !fold.start.is_constant() });
        for (key, value) in pairs {
            let is_list = matches!(range, Datum::List(_));
            let named =
                [(fold.takes_pairs || !is_list).then_some(Ok(key)), (fold.takes_pairs || is_list).then_some(value)];
            self.locals.extend(named.into_iter().flatten().map(|outcome| Local { outcome, is_handed_over: false }));
            let goes_on = matches!(self.value(&fold.goes_on), Ok(Datum::Bool(true)));
            if goes_on {
                self.locals[outer].outcome = self.value(&fold.next);
            }
            self.locals.truncate(outer + 1);
            if !goes_on {
                break;
            }
        }
        let outcome = self.value(&fold.result);
        self.locals.pop();
        outcome
    }

    fn call(&mut self, functions: &[&Function], nodes: &'a [Node]) -> Outcome<'a> {
        match (&functions[0].work, nodes) {
            (Work::Decide(decisive), [left, right]) => self.decide(*decisive, left, right),
            (Work::Choose, [test, yes, no]) => match self.value(test)? {
                Datum::Bool(holds) => self.value(if holds { yes } else { no }),
                _ => Err(Fault::NoOverload),
            },
            (Work::UnlessFalse, [test]) => {
                let is_false = matches!(self.value(test), Ok(Datum::Bool(false)));
                self.charge(1).map(|()| Datum::Bool(!is_false))
            }
            (Work::Otherwise { unwraps }, [optional, fallback]) => match self.value(optional)? {
                Datum::Optional(None) => self.value(fallback),
                Datum::Optional(Some(inner)) if *unwraps => Ok(Datum::clone(&inner)),
                present @ Datum::Optional(_) => Ok(present),
                _ => Err(Fault::NoOverload),
            },
            _ => {
                let operands = nodes.iter().map(|node| self.value(node)).collect::<Result<_, _>>()?;
                self.apply(functions, operands)
            }
        }
    }

    /// Either side of `||` or `&&` settles the matter, whatever is wrong with the other.
    fn decide(&mut self, decisive: bool, left: &'a Node, right: &'a Node) -> Outcome<'a> {
        let truth = |outcome| if let Datum::Bool(holds) = outcome? { Ok(holds) } else { Err(Fault::NoOverload) };
        let left = truth(self.value(left));
        if left == Ok(decisive) {
            return Ok(Datum::Bool(decisive));
        }
        let right = truth(self.value(right));
        if right == Ok(decisive) { right } else { left.and(right) }.map(Datum::Bool)
    }

    /// Only the last of a name's functions may consume its operands.
    fn apply(&mut self, functions: &[&Function], mut operands: Vec<Datum<'a>>) -> Outcome<'a> {
        for function in functions {
            let cost = cost_of(function.cost, &operands);
            let outcome = match (&function.work, &operands[..]) {
                _ if functions.len() == 1 && cost > COST_OF_A_RUN => Err(Fault::TooCostly),
                (Work::Compute(compute), _) => compute(&operands),
                (Work::Consume(consume), _) => consume(std::mem::take(&mut operands)),
                (Work::Authorize, [Datum::Question(question), Datum::Text(verb)]) => {
                    let question = Question { verb: verb.clone(), ..Question::clone(question) };
                    Ok(Datum::Decision(self.host.authorize(&question).into()))
                }
                _ => Err(Fault::NoOverload),
            };
            match outcome {
                Err(Fault::NoOverload) => {}
                Err(Fault::TooCostly) => return self.charge(cost.max(COST_OF_A_RUN + 1)).and(outcome),
                _ => return self.charge(cost).and(outcome),
            }
        }
        Err(Fault::NoOverload)
    }
}

fn cost_of(cost: Cost, operands: &[Datum]) -> u64 {
    let item = match (cost, operands) {
        (Cost::Flat(cost), _) => return cost,
        (Cost::Append, [Datum::List(left), Datum::List(right)]) => {
            return 1 + ((right.len() + if left.is_shared() { left.len() } else { 0 }) / COPIES_A_UNIT) as u64;
        }
        (Cost::Scan | Cost::Join, [Datum::List(items), ..]) => {
            let texts = items.iter().flatten().filter(|item| matches!(item, Datum::Text(_) | Datum::Bytes(_)));
            texts.map(|text| text.size()).sum::<usize>() / items.len().max(1)
        }
        _ => 0,
    };
    let operands = [0, 1, 2].map(|place| operands.get(place).map_or(0, |operand| operand.size() as u64));
    cost.of(&Sizes { operands, item: item as u64 })
}
