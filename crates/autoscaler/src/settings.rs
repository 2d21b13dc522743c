//! What the autoscaler is given: node groups, flags, and the faults of the provider.

use towtank_controllers::ready_node;
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Duration, Map, Seed, Str, Timestamp, Value};

use crate::{Flags, Overrides};

/// A Node belongs to a group by this label, and by nothing else.
pub const NODE_GROUP_LABEL: &str = "towtank/node-group";

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub groups: Vec<NodeGroup>,
    pub flags: Flags,
    /// Runs even the loops in which nothing can change, which only shows that skipping them is sound.
    pub runs_every_loop: bool,
}

/// Nodes of one shape.
#[derive(Clone, Debug, Default)]
pub struct NodeGroup {
    pub name: Str,
    pub min: usize,
    pub max: usize,
    /// How many are ready at the start.
    pub size: usize,
    pub boot_time: Duration,
    pub price_per_hour: Option<f64>,
    /// Quantities as text, as a stored Node has them.
    pub allocatable: Map,
    /// Laid over `allocatable`.
    pub capacity: Map,
    pub labels: Map,
    pub taints: Vec<Value>,
    /// A new Node goes to the zone that has fewest. With none, the labels say where it is.
    pub zones: Vec<Str>,
    pub overrides: Overrides,
    pub rates: FaultRates,
}

impl NodeGroup {
    /// Members are numbered from 1.
    pub fn node_name(&self, number: usize) -> Str {
        format!("{}-{number}", self.name).into()
    }

    /// Where the next Node goes, given how many members each zone has.
    pub fn next_zone(&self, members_in: impl Fn(&str) -> usize) -> Option<&Str> {
        self.zones.iter().min_by_key(|zone| members_in(zone))
    }

    /// A new member, as its kubelet registers it. Nodes with different indexes have different addresses.
    pub fn new_node(&self, name: &str, zone: Option<&Str>, index: usize, now: Timestamp, seed: Seed) -> Value {
        let mut labels = self.labels.clone();
        labels.insert(NODE_GROUP_LABEL, &self.name);
        if let Some(zone) = zone {
            labels.insert(ZONE_LABEL, zone);
        }
        let mut node = ready_node(name, index, &labels, &self.taints, &self.allocatable, now, seed);
        for (resource, amount) in &self.capacity {
            node["status"]["capacity"].set(resource, amount);
            if !self.allocatable.contains(resource) {
                node["status"]["allocatable"].set(resource, amount);
            }
        }
        node
    }
}

/// Each but the last is a chance from 0 to 1: of a request for `refuse` and `fail_deletion`, and else of a machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct FaultRates {
    pub refuse: f64,
    pub out_of_stock: f64,
    pub never_deliver: f64,
    pub fail_deletion: f64,
    pub reclaims_per_node_hour: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The call that would grow the group fails.
    Refuse,
    /// The call succeeds, and the machines report that they could not be created.
    OutOfStock,
    /// The machines start, and never register as Nodes.
    NeverDeliver,
    FailDeletion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProviderOrder {
    Begin(Fault),
    End(Fault),
    Reclaim { nodes: usize },
}
