use crate::NodeInfo;
use crate::explain::Obstacle;
use crate::plugin::{Check, Scope, Verdict};

/// The check of a Pod that no node could take.
pub struct Impossible(String);

impl Impossible {
    pub fn because(reason: impl Into<String>) -> Box<dyn Check> {
        Box::new(Impossible(reason.into()))
    }
}

impl Check for Impossible {
    fn check(&self, _: &NodeInfo) -> Verdict {
        Verdict::Unfit(0)
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec![self.0.clone()]
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        vec![Obstacle::new(nodes, ["is", "are"], &format!("ruled out: {}", self.0))]
    }

    fn scope(&self) -> Scope<'_> {
        Scope::Nowhere(&self.0)
    }
}
