//! The macros that Kubernetes has beside the parser's: those with two variables, and those of optionals.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, ListExpr, LiteralValue, MapExpr};

/// `@let(name, value, body)`. Nobody can write a name that starts with `@`.
pub const LET: &str = "@let";
const RUNNING: &str = "@result";
const HELD: &str = "@held";

/// Builds expressions that all lie where the macro's call does.
#[derive(Clone, Copy)]
struct At(u64);

/// A call that is no macro's comes back as it is.
pub fn expand(id: u64, mut call: CallExpr) -> Result<IdedExpr, (u64, String)> {
    let (at, name) = (At(id), call.func_name.as_str());
    let variables = match (name, call.args.len()) {
        ("all" | "exists" | "existsOne" | "exists_one", 3) => 2,
        ("transformList" | "transformMap" | "transformMapEntry", 3 | 4) => 2,
        ("optMap" | "optFlatMap", 2) => 1,
        _ => 0,
    };
    let Some(target) = call.target.take_if(|_| variables > 0) else { return Ok(at.node(Expr::Call(call))) };
    let last_variable = call.args[variables - 1].id;
    let names = call.args.drain(..variables).map(|variable| match variable.expr {
        Expr::Ident(name) => Ok(name),
        _ => Err((variable.id, "argument must be a simple name".to_owned())),
    });
    let names = names.collect::<Result<Vec<_>, _>>()?;
    let (body, filter) = (call.args.pop().unwrap_or_default(), call.args.pop());
    match &names[..] {
        [first, second] if first == second => Err((last_variable, format!("duplicate variable name: {first}"))),
        [first, second] => Ok(at.fold(name, *target, [first, second], filter, body)),
        _ => Ok(at.map_optional(name, *target, &names[0], body)),
    }
}

impl At {
    fn node(self, expr: Expr) -> IdedExpr {
        IdedExpr { id: self.0, expr }
    }

    fn name(self, name: &str) -> IdedExpr {
        self.node(Expr::Ident(name.into()))
    }

    fn truth(self, holds: bool) -> IdedExpr {
        self.node(Expr::Literal(LiteralValue::Boolean(holds.into())))
    }

    fn number(self, number: i64) -> IdedExpr {
        self.node(Expr::Literal(LiteralValue::Int(number.into())))
    }

    fn list(self, items: Vec<IdedExpr>) -> IdedExpr {
        self.node(Expr::List(ListExpr::new(items)))
    }

    fn call<const COUNT: usize>(self, name: &str, operands: [IdedExpr; COUNT]) -> IdedExpr {
        self.node(Expr::Call(CallExpr { func_name: name.into(), target: None, args: operands.into() }))
    }

    fn map_optional(self, name: &str, optional: IdedExpr, variable: &str, body: IdedExpr) -> IdedExpr {
        let ask = |method: &str| {
            let target = Some(self.name(HELD).into());
            self.node(Expr::Call(CallExpr { func_name: method.into(), target, args: Vec::new() }))
        };
        let mapped = self.call(LET, [self.name(variable), ask("value"), body]);
        let mapped = if name == "optMap" { self.call("optional.of", [mapped]) } else { mapped };
        let choice = self.call("_?_:_", [ask("hasValue"), mapped, self.call("optional.none", [])]);
        self.call(LET, [self.name(HELD), optional, choice])
    }

    fn fold(self, name: &str, range: IdedExpr, names: [&str; 2], filter: Option<IdedExpr>, body: IdedExpr) -> IdedExpr {
        let running = || self.name(RUNNING);
        let only_if = |test, next| self.call("_?_:_", [test, next, running()]);
        let no_entries = self.node(Expr::Map(MapExpr::default()));
        let (start, next) = match name {
            "all" => (self.truth(true), self.call("_&&_", [running(), body])),
            "exists" => (self.truth(false), self.call("_||_", [running(), body])),
            "transformList" => (self.list(Vec::new()), self.call("_+_", [running(), self.list(vec![body])])),
            "transformMap" => (no_entries, self.call("cel.@mapInsert", [running(), self.name(names[0]), body])),
            "transformMapEntry" => (no_entries, self.call("cel.@mapInsert", [running(), body])),
            _ => (self.number(0), only_if(body, self.call("_+_", [running(), self.number(1)]))),
        };
        let loop_cond = match name {
            "all" => self.call("@not_strictly_false", [running()]),
            "exists" => self.call("@not_strictly_false", [self.call("!_", [running()])]),
            _ => self.truth(true),
        };
        let counts = matches!(name, "existsOne" | "exists_one");
        self.node(Expr::Comprehension(Box::new(ComprehensionExpr {
            iter_range: range,
            iter_var: names[0].into(),
            iter_var2: Some(names[1].into()),
            accu_var: RUNNING.into(),
            accu_init: start,
            loop_cond,
            loop_step: filter.into_iter().fold(next, |next, filter| only_if(filter, next)),
            result: if counts { self.call("_==_", [running(), self.number(1)]) } else { running() },
        })))
    }
}
