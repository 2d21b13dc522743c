//! An expression after the check: each name is resolved, and each part has its type.

use towtank_model::Str;

use crate::library::Function;
use crate::{Datum, Type};

pub struct Node {
    pub ty: Type,
    pub step: Step,
}

pub enum Step {
    Constant(Datum<'static>),
    /// One of the host's.
    Variable(Str),
    /// By its place among the locals in scope, outermost first.
    Local(usize),
    Select(Box<Node>, Str),
    Has(Box<Node>, Str),
    /// Every function that the operands' types allow. A receiver is the first operand.
    Call(Vec<&'static Function>, Vec<Node>),
    List(Vec<Element>),
    Map(Vec<(Node, Element)>),
    /// The first is a local of the second.
    Let(Box<Node>, Box<Node>),
    Fold(Box<Fold>),
}

pub struct Element {
    pub node: Node,
    /// The node gives an optional, and is left out if that is empty.
    pub is_optional: bool,
}

/// What `all`, `map` and their like stand for. Its locals are the running result and then one or two for the item.
pub struct Fold {
    pub range: Node,
    /// Whether it names both an index or key and its value.
    pub takes_pairs: bool,
    pub start: Node,
    pub goes_on: Node,
    pub next: Node,
    pub result: Node,
}

impl Node {
    pub fn is_constant(&self) -> bool {
        matches!(self.step, Step::Constant(_))
    }
}
