//! The Common Expression Language as kube-apiserver has it. The `cel` crate parses; the type check, the costs, the
//! evaluator and Kubernetes' libraries are here.
//!
//! Invariants: no I/O and no clock; maps iterate in key order; every run ends within [`COST_OF_A_RUN`].

mod check;
mod collections;
mod compare;
mod cost;
mod datum;
mod estimate;
pub mod formats;
mod library;
mod pattern;
mod run;
mod shape;
mod tree;
mod types;
mod url;

pub use datum::{Datum, Fault, Outcome};
pub use library::authorizer::{Decision, Question};
pub use pattern::Pattern;
pub use run::{COST_OF_A_RUN, Host, Run};
pub use shape::{Shape, is_reserved};
pub use types::Type;
pub use url::Url;

/// An expression that has passed the type check.
pub struct Program {
    root: tree::Node,
    mentioned: Vec<towtank_model::Str>,
    is_for_devices: bool,
}

impl Program {
    /// A variable's name may have dots in it. The error lists every fault, as kube-apiserver prints them.
    pub fn compile(source: &str, variables: &[(&str, Type)]) -> Result<Program, String> {
        check::compile(source, variables, false)
    }

    /// A device selector also has `cel.bind`, and its estimate knows the size of a map's entry that is read as a field.
    pub fn compile_for_devices(source: &str, variables: &[(&str, Type)]) -> Result<Program, String> {
        check::compile(source, variables, true)
    }

    pub fn result_type(&self) -> &Type {
        &self.root.ty
    }

    pub fn mentions(&self, variable: &str) -> bool {
        self.mentioned.iter().any(|name| name == variable)
    }

    /// The most that a run can cost if every variable has this shape.
    pub fn estimated_cost(&self, shape: &Shape) -> u64 {
        estimate::most_cost(&self.root, shape, self.is_for_devices)
    }

    pub fn run<'a>(&'a self, host: &dyn Host<'a>) -> Run<'a> {
        run::run(&self.root, host)
    }
}
