//! The most that an expression can cost, as Kubernetes reckons it when a CRD is written.

use crate::cost::{self, Cost, Sizes, UNBOUNDED};
use crate::library::{Function, Work};
use crate::shape::{Form, unescape};
use crate::tree::{Fold, Node, Step};
use crate::{Datum, Shape, Type};

pub fn most_cost(node: &Node, root: &Shape, selects_entries: bool) -> u64 {
    Estimator { root, selects_entries, locals: Vec::new() }.of(node).cost
}

/// Where in the schema a value comes from.
#[derive(Clone, Copy, Default)]
enum Origin<'a> {
    #[default]
    Computed,
    At(&'a Shape),
    /// Kubernetes takes the keys of a map to be empty.
    Key,
    Lost,
}

#[derive(Clone, Copy, Default)]
struct Bound<'a> {
    cost: u64,
    size: Option<u64>,
    origin: Origin<'a>,
    /// The largest key and value of a literal, or of what was built from one.
    contents: Option<(u64, u64)>,
}

impl Bound<'_> {
    fn most(&self) -> u64 {
        self.size.unwrap_or(UNBOUNDED)
    }
}

struct Estimator<'a> {
    root: &'a Shape,
    selects_entries: bool,
    locals: Vec<Bound<'a>>,
}

fn total(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

fn widest(left: &Bound, right: &Bound) -> Option<(u64, u64)> {
    left.contents.zip(right.contents).map(|(left, right)| (left.0.max(right.0), left.1.max(right.1)))
}

impl<'a> Estimator<'a> {
    fn of(&mut self, node: &Node) -> Bound<'a> {
        let bound = self.of_step(&node.step);
        let by_origin = match bound.origin {
            Origin::At(shape) => Some(shape.most),
            Origin::Key => Some(0),
            Origin::Computed | Origin::Lost => None,
        };
        let known = by_origin.or(node.ty.is_scalar().then_some(1));
        let size = if matches!(node.step, Step::Local(_)) { known.or(bound.size) } else { bound.size.or(known) };
        Bound { size, ..bound }
    }

    fn of_step(&mut self, step: &Step) -> Bound<'a> {
        match step {
            Step::Constant(Datum::Kind(_)) | Step::Variable(_) => {
                Bound { cost: 1, origin: Origin::At(self.root), ..Bound::default() }
            }
            Step::Constant(datum) => Bound { size: Some(datum.size() as u64), ..Bound::default() },
            Step::Local(place) => Bound { cost: 1, ..self.locals[*place] },
            Step::Has(operand, _) => Bound { cost: self.of(operand).cost, ..Bound::default() },
            Step::Select(operand, field) => {
                let Bound { cost, origin, .. } = self.of(operand);
                let is_counted = matches!(operand.ty, Type::Map(..) | Type::Object(_));
                let origin = self.within(origin, |shape| {
                    let entry = shape.element().filter(|_| self.selects_entries);
                    Some(Origin::At(shape.property(&unescape(field)).or(entry)?))
                });
                Bound { cost: cost.saturating_add(is_counted.into()), origin, ..Bound::default() }
            }
            Step::Call(functions, operands) => self.call(functions, operands),
            Step::List(items) => self.literal(cost::OF_A_LIST, items.iter().map(|item| (None, &item.node))),
            Step::Map(entries) => {
                self.literal(cost::OF_A_MAP, entries.iter().map(|(key, value)| (Some(key), &value.node)))
            }
            Step::Let(value, body) => {
                let value = self.of(value);
                self.locals.push(value);
                let body = self.of(body);
                self.locals.pop();
                // Kubernetes charges `optMap` for an empty list, and it is two of these.
                Bound { cost: total([cost::OF_A_LIST / 2, value.cost, body.cost]), origin: Origin::Computed, ..body }
            }
            Step::Fold(fold) => self.fold(fold),
        }
    }

    /// Kubernetes mistakes the first step into a computed value for the rule's own root.
    fn within(&self, origin: Origin<'a>, step: impl Fn(&'a Shape) -> Option<Origin<'a>>) -> Origin<'a> {
        match origin {
            Origin::Computed => Origin::At(self.root),
            Origin::At(shape) => step(shape).unwrap_or(Origin::Lost),
            Origin::Key | Origin::Lost => Origin::Lost,
        }
    }

    fn element_of(&self, whole: &Bound<'a>) -> Bound<'a> {
        let origin = self.within(whole.origin, |shape| Some(Origin::At(shape.element()?)));
        Bound { size: whole.contents.map(|(_, value)| value), origin, ..Bound::default() }
    }

    fn key_of(&self, whole: &Bound<'a>) -> Bound<'a> {
        let origin = self.within(whole.origin, |shape| matches!(shape.form, Form::Map(_)).then_some(Origin::Key));
        Bound { size: whole.contents.map(|(key, _)| key), origin, ..Bound::default() }
    }

    fn literal<'n>(&mut self, base: u64, entries: impl Iterator<Item = (Option<&'n Node>, &'n Node)>) -> Bound<'a> {
        let (mut cost, mut count, mut contents) = (base, 0, (0, 0));
        for (key, value) in entries {
            let key = key.map_or(Bound { size: Some(1), ..Bound::default() }, |key| self.of(key));
            let value = self.of(value);
            cost = total([cost, key.cost, value.cost]);
            count += 1;
            contents = (key.most().max(contents.0), value.most().max(contents.1));
        }
        Bound { cost, size: Some(count), contents: Some(contents), origin: Origin::Computed }
    }

    fn fold(&mut self, fold: &Fold) -> Bound<'a> {
        let (range, start, outer) = (self.of(&fold.range), self.of(&fold.start), self.locals.len());
        let is_list = matches!(fold.range.ty, Type::List(_));
        self.locals.push(start);
        if fold.takes_pairs || !is_list {
            self.locals.push(self.key_of(&range));
        }
        if fold.takes_pairs || is_list {
            self.locals.push(self.element_of(&range));
        }
        let (goes_on, next) = (self.of(&fold.goes_on), self.of(&fold.next));
        self.locals.truncate(outer + 1);
        let rounds = range.most().saturating_mul(total([goes_on.cost, next.cost]));
        let cost = total([range.cost, start.cost, rounds, self.of(&fold.result).cost]);
        self.locals.pop();
        let size = if fold.start.is_constant() { start.size } else { Some(range.most()) };
        Bound { cost, size, contents: next.contents, origin: Origin::Computed }
    }

    fn call(&mut self, functions: &[&Function], nodes: &[Node]) -> Bound<'a> {
        let operands: Vec<Bound> = nodes.iter().map(|node| self.of(node)).collect();
        let before = total(operands.iter().map(|operand| operand.cost));
        let plus = |cost: u64, bound: Bound<'a>| Bound { cost: before.saturating_add(cost), ..bound };
        match (functions[0].name, &functions[0].work, &operands[..]) {
            (_, Work::Choose, [test, yes, no]) => Bound {
                cost: total([test.cost, yes.cost.max(no.cost)]),
                size: Some(yes.most().max(no.most())),
                contents: widest(yes, no),
                origin: Origin::Computed,
            },
            ("dyn", _, [inner]) => plus(1, Bound { origin: Origin::Computed, ..*inner }),
            ("_[_]", _, [whole, _]) if !matches!(nodes[0].ty, Type::Optional(_)) => plus(1, self.element_of(whole)),
            ("_==_", ..) if matches!(nodes[0].ty, Type::Opaque(_)) => plus(1, Bound::default()),
            _ => {
                let sizes = sizes(nodes, &operands);
                let cost = functions.iter().map(|function| function.cost.of(&sizes)).max().unwrap_or(0);
                let size = functions.iter().filter_map(|function| result_size(function.cost, &sizes, nodes)).max();
                let contents = (functions[0].name == "_+_").then(|| widest(&operands[0], &operands[1])).flatten();
                plus(cost, Bound { size, contents, ..Bound::default() })
            }
        }
    }
}

fn sizes(nodes: &[Node], operands: &[Bound]) -> Sizes {
    let holds_text = |ty: &Type| matches!(ty, Type::List(item) if matches!(**item, Type::Text | Type::Bytes));
    let item = match operands.first().map(|first| first.origin) {
        _ if !nodes.first().is_some_and(|first| holds_text(&first.ty)) => 0,
        Some(Origin::At(list)) => list.element().map_or(UNBOUNDED, |item| item.most),
        _ => UNBOUNDED,
    };
    Sizes { operands: [0, 1, 2].map(|place| operands.get(place).map_or(0, Bound::most)), item }
}

/// Literal operands tell more about two functions' results.
fn result_size(cost: Cost, sizes: &Sizes, nodes: &[Node]) -> Option<u64> {
    let literal = |place: usize| match &nodes.get(place)?.step {
        Step::Constant(datum) => Some(datum),
        _ => None,
    };
    let [text, _, replacement] = sizes.operands;
    match (cost, literal(2)) {
        (Cost::Split, Some(Datum::Int(parts))) => Some(*parts as u64),
        (Cost::Replace, _) => Some(match literal(1).map_or(0, Datum::size) as u64 {
            0 => text.saturating_add(1).saturating_mul(replacement).saturating_add(text),
            sought if replacement <= sought => text,
            sought => text.div_ceil(sought).saturating_mul(replacement),
        }),
        _ => cost.result_size(sizes),
    }
}
