//! The type check, which turns the parser's tree into a [`Node`].

mod calls;
mod faults;
mod literals;
mod macros;
mod unknowns;

use cel::common::ast::{ComprehensionExpr, Expr, IdedExpr, LiteralValue, SelectExpr};
use cel::parser::Parser;
use towtank_model::Str;

use crate::shape::unescape;
use crate::tree::{Fold, Node, Step};
use crate::{Datum, Program, Type};
use faults::Faults;
use unknowns::Unknowns;

const LONGEST_SOURCE: usize = 100_000;
const DEEPEST_NESTING: u16 = 250;
const TYPE_NAMES: &str = "bool bytes double int list map null_type optional_type string type uint net.IP net.CIDR \
    google.protobuf.Duration google.protobuf.Timestamp";

pub fn compile(source: &str, variables: &[(&str, Type)], is_for_devices: bool) -> Result<Program, String> {
    let length = source.chars().count();
    if length > LONGEST_SOURCE {
        let cause = format!("expression code point size exceeds limit: size: {length}, limit {LONGEST_SOURCE}");
        return Err(format!("ERROR: <input>:-1:0: {cause}"));
    }
    let parser = Parser::new().max_recursion_depth(DEEPEST_NESTING).enable_optional_syntax(true);
    let (expression, places) =
        parser.parse_with_source_info(source).map_err(|errors| faults::of_syntax(source, &errors))?;
    let mut checker = Checker {
        variables,
        locals: Vec::new(),
        mentioned: Vec::new(),
        unknowns: Unknowns::default(),
        faults: Faults::default(),
        allows_mixed_literals: false,
        has_bind: is_for_devices,
    };
    let root = checker.check(expression);
    checker.faults.into_result(&places)?;
    Ok(Program {
        root: Node { ty: checker.unknowns.settle(&root.ty), ..root },
        mentioned: checker.mentioned,
        is_for_devices,
    })
}

struct Checker<'a> {
    variables: &'a [(&'a str, Type)],
    locals: Vec<(String, Type)>,
    mentioned: Vec<Str>,
    unknowns: Unknowns,
    faults: Faults,
    /// As in the arguments of `format`.
    allows_mixed_literals: bool,
    has_bind: bool,
}

impl Checker<'_> {
    fn check(&mut self, IdedExpr { id, expr }: IdedExpr) -> Node {
        if let Some(node) = dotted_name(&expr).and_then(|name| self.resolve(&name)) {
            return node;
        }
        let node = match expr {
            Expr::Literal(literal) => constant(literal),
            Expr::Ident(name) => self.undeclared(id, &name),
            Expr::Select(select) => self.select(id, select),
            Expr::Call(call) => self.call(id, call),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(fold) => self.fold(*fold),
            Expr::Struct(message) => self.undeclared(id, &message.type_name),
            Expr::Unspecified => self.fault(id, "unexpected unspecified type".into()),
        };
        Node { ty: self.unknowns.known(&node.ty), ..node }
    }

    fn fault(&mut self, id: u64, message: String) -> Node {
        self.faults.add(id, message);
        Node { ty: Type::Faulty, step: Step::Constant(Datum::Null) }
    }

    fn undeclared(&mut self, id: u64, name: &str) -> Node {
        self.fault(id, format!("undeclared reference to '{name}' (in container '')"))
    }

    fn expect(&mut self, id: u64, expected: &Type, found: &Type) {
        if !self.unknowns.unify([(expected, found)]) {
            self.mismatch(id, expected, found);
        }
    }

    fn mismatch(&mut self, id: u64, expected: &Type, found: &Type) {
        self.faults.add(id, format!("expected type '{expected}' but found '{found}'"));
    }

    fn resolve(&mut self, name: &str) -> Option<Node> {
        let first = name.split('.').next()?;
        if let Some(place) = self.locals.iter().rposition(|(local, _)| local == first) {
            let ty = self.unknowns.known(&self.locals[place].1);
            return (first == name).then_some(Node { ty, step: Step::Local(place) });
        }
        let name = name.trim_start_matches('.');
        if let Some((_, ty)) = self.variables.iter().find(|(variable, _)| *variable == name) {
            self.mentioned.push(name.into());
            return Some(Node { ty: ty.clone(), step: Step::Variable(name.into()) });
        }
        let name = TYPE_NAMES.split(' ').find(|known| *known == name)?;
        Some(Node { ty: Type::Kind, step: Step::Constant(Datum::Kind(name)) })
    }

    fn select(&mut self, id: u64, SelectExpr { operand, field, test }: SelectExpr) -> Node {
        let operand = Box::new(self.check(*operand));
        let ty = self.field_type(id, &operand.ty, &field);
        if test {
            return Node { ty: Type::Bool, step: Step::Has(operand, field.into()) };
        }
        Node { ty, step: Step::Select(operand, field.into()) }
    }

    fn field_type(&mut self, id: u64, whole: &Type, field: &str) -> Type {
        match whole {
            Type::Optional(inner) => Type::optional(self.field_type(id, inner, field)),
            Type::Map(_, value) => Type::clone(value),
            Type::Object(properties) => match properties.get(&unescape(field)) {
                Some(shape) => shape.ty(),
                None => self.fault(id, format!("undefined field '{field}'")).ty,
            },
            Type::Dynamic | Type::Unknown(_) | Type::Faulty => Type::Dynamic,
            _ => {
                self.faults.add(id, format!("type '{whole}' does not support field selection"));
                Type::Dynamic
            }
        }
    }

    fn fold(&mut self, fold: ComprehensionExpr) -> Node {
        let (range_id, next_id, outer) = (fold.iter_range.id, fold.loop_step.id, self.locals.len());
        let (range, start) = (self.check(fold.iter_range), self.check(fold.accu_init));
        // An unknown, so that the running result's type can widen.
        let running = self.unknowns.fresh();
        self.expect(range_id, &running, &start.ty);
        self.locals.push((fold.accu_var, running.clone()));
        let (key, value) = self.element_types(range_id, &range.ty);
        let takes_pairs = fold.iter_var2.is_some();
        match fold.iter_var2 {
            Some(second) => self.locals.extend([(fold.iter_var, key), (second, value)]),
            None => self.locals.push((fold.iter_var, if matches!(range.ty, Type::List(_)) { value } else { key })),
        }
        let (goes_on, next) = (self.check(fold.loop_cond), self.check(fold.loop_step));
        self.expect(next_id, &running, &next.ty);
        self.locals.truncate(outer + 1);
        let result = self.check(fold.result);
        self.locals.pop();
        let ty = result.ty.clone();
        Node { ty, step: Step::Fold(Box::new(Fold { range, takes_pairs, start, goes_on, next, result })) }
    }

    fn element_types(&mut self, id: u64, range: &Type) -> (Type, Type) {
        match range {
            Type::List(item) => (Type::Int, Type::clone(item)),
            Type::Map(key, value) => (Type::clone(key), Type::clone(value)),
            Type::Dynamic | Type::Unknown(_) | Type::Faulty => (Type::Dynamic, Type::Dynamic),
            _ => {
                let rule = "cannot be range of a comprehension (must be list, map, or dynamic)";
                (self.fault(id, format!("expression of type '{range}' {rule}")).ty, Type::Faulty)
            }
        }
    }
}

fn dotted_name(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) if !select.test => {
            Some(format!("{}.{}", dotted_name(&select.operand.expr)?, select.field))
        }
        _ => None,
    }
}

fn constant(literal: LiteralValue) -> Node {
    let (ty, datum) = match literal {
        LiteralValue::Null => (Type::Null, Datum::Null),
        LiteralValue::Boolean(set) => (Type::Bool, Datum::Bool(*set)),
        LiteralValue::Int(number) => (Type::Int, Datum::Int(*number)),
        LiteralValue::UInt(number) => (Type::Uint, Datum::Uint(*number)),
        LiteralValue::Double(number) => (Type::Double, Datum::Double(*number)),
        LiteralValue::String(text) => (Type::Text, Datum::text(&*text)),
        LiteralValue::Bytes(bytes) => (Type::Bytes, Datum::Bytes((*bytes).into())),
    };
    Node { ty, step: Step::Constant(datum) }
}
