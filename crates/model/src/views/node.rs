use super::{Condition, Items, Meta};
use crate::{Map, view};

view! {
    pub struct Node<'a> {
        meta: Meta<'a> = metadata,
        is_cordoned: bool = spec.unschedulable,
        pod_cidr: &'a str = spec.podCIDR,
        taints: Items<'a, Taint<'a>> = spec.taints,
        allocatable: &'a Map = status.allocatable,
        capacity: &'a Map = status.capacity,
    }

    pub struct Taint<'a> {
        key: &'a str = key,
        value: &'a str = value,
        effect: &'a str = effect,
    }
}

impl<'a> Node<'a> {
    pub fn is_ready(self) -> bool {
        Condition::holds(self.0, "Ready")
    }

    /// The first address of a type such as `InternalIP`.
    pub fn address(self, address_type: &str) -> Option<&'a str> {
        self.0["status"]["addresses"].items().iter().find(|address| address["type"] == address_type)?["address"]
            .as_str()
    }
}

/// As `kubectl taint` spells it.
impl std::fmt::Display for Taint<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let equals = if self.value().is_empty() { "" } else { "=" };
        write!(formatter, "{}{equals}{}:{}", self.key(), self.value(), self.effect())
    }
}
