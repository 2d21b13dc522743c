use std::fmt;

use towtank_model::views::Pod;
use towtank_model::{Str, Value};

use crate::explain::Obstacle;
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::{NodeInfo, PodInfo};

/// Refuses nodes on which another Pod holds one of the Pod's host ports.
pub struct NodePorts;

const EVERY_ADDRESS: &str = "0.0.0.0";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HostPort {
    number: i64,
    protocol: Str,
    address: Str,
}

impl HostPort {
    /// An ordinary init container has ended before its ports could matter.
    pub(crate) fn all_of(pod: Pod) -> Vec<HostPort> {
        let lasting = pod.spec().lasting_containers();
        let or = |text: &Value, default: &str| if text.text().is_empty() { default.into() } else { text.to_str() };
        let read = |port: &Value| {
            let number = port["hostPort"].as_int().filter(|number| *number > 0)?;
            Some(HostPort {
                number,
                protocol: or(&port["protocol"], "TCP"),
                address: or(&port["hostIP"], EVERY_ADDRESS),
            })
        };
        lasting.flat_map(|container| container.ports()).filter_map(read).collect()
    }

    fn clashes_with(&self, other: &HostPort) -> bool {
        self.number == other.number
            && self.protocol == other.protocol
            && (self.address == other.address || self.address == EVERY_ADDRESS || other.address == EVERY_ADDRESS)
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.protocol)
    }
}

struct Wanted<'a>(&'a [HostPort]);

impl Wanted<'_> {
    fn first_taken(&self, node: &NodeInfo) -> Option<&HostPort> {
        self.0.iter().find(|wanted| node.host_ports.iter().any(|held| held.clashes_with(wanted)))
    }
}

impl Filter for NodePorts {
    fn name(&self) -> &'static str {
        "NodePorts"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        (!pod.host_ports.is_empty()).then(|| Box::new(Wanted(&pod.host_ports)) as _)
    }

    fn heeds(&self, event: Event) -> bool {
        matches!(event, Event::Node { .. } | Event::Pod { after: None, .. })
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        let is_free = |node: &NodeInfo| Wanted(&pod.host_ports).first_taken(node).is_none();
        match event {
            Event::Pod { node, before: Some(gone), after: None } => !gone.host_ports.is_empty() && is_free(node),
            _ => event.makes_node(is_free),
        }
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Wanted<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        self.first_taken(node).map_or(Verdict::Fits, |_| Verdict::UnfitUnlessPreempting(0))
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) didn't have free ports for the requested pod ports".into()]
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        let describe = |port| format!("a Pod that holds host port {port}");
        Obstacle::group(nodes, ["has", "have"], |node| self.first_taken(node).map(describe).unwrap_or_default())
    }
}
