//! Finds the functions that a call can mean.

use cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue};

use super::{Checker, dotted_name, macros};
use crate::library::{self, Function, Overload, Work};
use crate::tree::{Node, Step};
use crate::{Datum, Pattern, Type};

const OPTIONAL_SELECTION: &str = "_?._";

impl Checker<'_> {
    pub(super) fn call(&mut self, id: u64, call: CallExpr) -> Node {
        let CallExpr { mut func_name, mut target, args } = match macros::expand(id, call) {
            Ok(IdedExpr { expr: Expr::Call(call), .. }) => call,
            Ok(expanded) => return self.check(expanded),
            Err((id, message)) => return self.fault(id, message),
        };
        let qualified = target.as_ref().and_then(|target| Some(format!("{}.{func_name}", dotted_name(&target.expr)?)));
        let names_a_variable = matches!(&args[..], [IdedExpr { expr: Expr::Ident(_), .. }, _, _]);
        if self.has_bind && names_a_variable && qualified.as_deref() == Some("cel.bind") {
            (func_name, target) = (macros::LET.into(), None);
        } else if let Some(qualified) = qualified.filter(|name| !library::overloads(name).is_empty()) {
            (func_name, target) = (qualified, None);
        }
        let has_receiver = target.is_some();
        let operands: Vec<IdedExpr> = target.into_iter().map(|target| *target).chain(args).collect();
        match (func_name.as_str(), <[IdedExpr; 3]>::try_from(operands)) {
            (macros::LET, Ok([IdedExpr { expr: Expr::Ident(name), .. }, value, body])) => self.bind(name, value, body),
            (name, Ok(operands)) => self.apply(id, name, has_receiver, operands.into()),
            (name, Err(operands)) => self.apply(id, name, has_receiver, operands),
        }
    }

    fn bind(&mut self, name: String, value: IdedExpr, body: IdedExpr) -> Node {
        let value = self.check(value);
        self.locals.push((name, value.ty.clone()));
        let body = self.check(body);
        self.locals.pop();
        Node { ty: body.ty.clone(), step: Step::Let(value.into(), body.into()) }
    }

    fn apply(&mut self, id: u64, name: &str, has_receiver: bool, operands: Vec<IdedExpr>) -> Node {
        let field = match operands.last().map(|last| &last.expr) {
            Some(Expr::Literal(LiteralValue::String(field))) if name == OPTIONAL_SELECTION => Some(field.to_string()),
            _ => None,
        };
        let ids: Vec<u64> = operands.iter().map(|operand| operand.id).collect();
        let allowed_mixed = self.allows_mixed_literals;
        self.allows_mixed_literals |= name == "format";
        let mut operands: Vec<Node> = operands.into_iter().map(|operand| self.check(operand)).collect();
        self.allows_mixed_literals = allowed_mixed;

        let overloads = library::overloads(name);
        let Some(first) = overloads.first() else { return self.undeclared(id, name) };
        if matches!(first.function.work, Work::Decide(_)) {
            ids.iter().zip(&operands).for_each(|(id, operand)| self.expect(*id, &Type::Bool, &operand.ty));
            return Node { ty: Type::Bool, step: Step::Call(vec![first.function], operands) };
        }
        let Some((functions, mut ty)) = self.choose(overloads, has_receiver, &operands) else {
            let signature = signature(has_receiver, &operands);
            return self.fault(id, format!("found no matching overload for '{name}' applied to '{signature}'"));
        };
        if let Some(field) = field {
            let whole = if let Type::Optional(inner) = &operands[0].ty { inner } else { &operands[0].ty };
            ty = Type::optional(self.field_type(id, whole, &field));
        }
        self.check_literal(name, &ids, &mut operands);
        if let (
            "format",
            [Node { step: Step::Constant(Datum::Text(template)), .. }, Node { step: Step::List(items), .. }],
        ) = (name, &operands[..])
            && let Err(fault) = self.check_template(template, items)
        {
            self.faults.add(id, fault);
        }
        Node { ty, step: Step::Call(functions, operands) }
    }

    /// Several overloads fit where an operand's type is not known. Their result is then as precise as they agree on.
    fn choose(
        &mut self,
        overloads: &[Overload],
        has_receiver: bool,
        operands: &[Node],
    ) -> Option<(Vec<&'static Function>, Type)> {
        let (mut functions, mut agreed) = (Vec::<&Function>::new(), None);
        let is_like =
            |overload: &&Overload| overload.has_receiver == has_receiver && overload.parameters.len() == operands.len();
        for overload in overloads.iter().filter(is_like) {
            let fresh = [self.unknowns.fresh(), self.unknowns.fresh()];
            let instance = |ty: &Type| ty.replacing(&|number| fresh[number].clone());
            let parameters: Vec<Type> = overload.parameters.iter().map(instance).collect();
            if !self.unknowns.unify(parameters.iter().zip(operands.iter().map(|operand| &operand.ty))) {
                continue;
            }
            let result = self.unknowns.known(&instance(&overload.result));
            agreed = Some(if agreed.is_none_or(|agreed| agreed == result) { result } else { Type::Dynamic });
            if !functions.last().is_some_and(|last| std::ptr::eq(*last, overload.function)) {
                functions.push(overload.function);
            }
        }
        Some((functions, agreed?))
    }

    /// A literal that can never be read is refused now, and a regular expression is compiled once.
    fn check_literal(&mut self, name: &str, ids: &[u64], operands: &mut [Node]) {
        let place = usize::from(!matches!(name, "duration" | "timestamp"));
        let Some(Step::Constant(literal)) = operands.get_mut(place).map(|operand| &mut operand.step) else { return };
        let Datum::Text(text) = &*literal else { return };
        let is_valid = match name {
            "duration" => library::time::duration(text).is_ok(),
            "timestamp" => library::time::timestamp(text).is_ok(),
            "matches" | "find" | "findAll" => {
                Pattern::new(text).map(|pattern| *literal = Datum::Pattern(pattern.into())).is_ok()
            }
            _ => true,
        };
        if !is_valid {
            self.faults.add(ids[place], format!("invalid {name} argument"));
        }
    }
}

fn signature(has_receiver: bool, operands: &[Node]) -> String {
    let types: Vec<String> = operands.iter().map(|operand| operand.ty.to_string()).collect();
    match types.split_first() {
        Some((receiver, rest)) if has_receiver => format!("{receiver}.({})", rest.join(", ")),
        _ => format!("({})", types.join(", ")),
    }
}
