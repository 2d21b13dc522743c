//! What a user can fail and restore: one Node, or a whole zone.

use std::fmt;
use std::str::FromStr;

use towtank_model::views::Node;
use towtank_model::{Value, value};

use super::failure::{FAILED, zone_of};

/// The Nodes that fail or are restored together.
pub enum Outage {
    Node(String),
    Zone(String),
}

impl FromStr for Outage {
    type Err = &'static str;

    /// The error says what was expected.
    fn from_str(text: &str) -> Result<Outage, Self::Err> {
        match text.split_once('/').filter(|(_, name)| !name.is_empty()) {
            Some(("node" | "nodes" | "no", name)) => Ok(Outage::Node(name.into())),
            Some(("zone" | "zones", name)) => Ok(Outage::Zone(name.into())),
            _ => Err("node/NAME or zone/NAME"),
        }
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, name) = self.parts();
        write!(formatter, "{kind}/{name}")
    }
}

impl Outage {
    /// Its kind and its name.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Outage::Node(name) => ("node", name),
            Outage::Zone(name) => ("zone", name),
        }
    }

    /// The name under which an outage of this kind would cover a Node.
    pub fn name_for<'a>(&self, node: Node<'a>) -> Option<&'a str> {
        match self {
            Outage::Node(_) => Some(node.meta().name()),
            Outage::Zone(_) => zone_of(node),
        }
    }

    pub fn covers(&self, node: Node) -> bool {
        self.name_for(node) == Some(self.parts().1)
    }

    /// The merge patch that fails a Node or restores it.
    pub fn patch(fails: bool) -> Value {
        value!({"metadata": {"annotations": {FAILED: fails.to_string()}}})
    }
}
