//! The values of one node label as small numbers, and sums over them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Str, Value};

use super::{Counts, place_in};
use crate::NodeInfo;

/// Beyond this all are let go.
const MOST_TOPOLOGIES: usize = 64;

#[derive(Clone, Copy)]
struct Seat {
    /// A node without the label is in the domain of the empty value, as kube-scheduler has it when it spreads.
    domain: u32,
    has_label: bool,
    /// Whether the node's Pods add to its domain's sum.
    is_counted: bool,
}

pub struct Topology {
    pub key: Str,
    seats: Vec<Seat>,
    domains: FxHashMap<Str, u32>,
    /// The domains with a counted node have the numbers below this.
    pub counted_domains: usize,
}

impl Topology {
    pub fn new(key: &Str, nodes: &[NodeInfo], is_counted: impl Fn(&NodeInfo) -> bool) -> Topology {
        let seat =
            |node: &NodeInfo| Seat { domain: 0, has_label: node.labels.contains(key), is_counted: is_counted(node) };
        let mut seats: Vec<_> = nodes.iter().map(seat).collect();
        let mut domains = FxHashMap::default();
        let [counted_domains, _] = [true, false].map(|is_counted| {
            for (node, seat) in nodes.iter().zip(&mut seats).filter(|(_, seat)| seat.is_counted == is_counted) {
                let next = domains.len() as u32;
                seat.domain =
                    *domains.entry(node.labels.get(key).map(Value::to_str).unwrap_or_default()).or_insert(next);
            }
            domains.len()
        });
        Topology { key: key.clone(), seats, domains, counted_domains }
    }

    /// One more than there are, since the last number stands for every value that no node of the list has.
    pub fn domain_count(&self) -> usize {
        self.domains.len() + 1
    }

    /// The node's domain, and whether it has the label. It need not be one of `nodes`.
    #[inline]
    pub fn locate(&self, node: &NodeInfo, nodes: &[NodeInfo]) -> (usize, bool) {
        if let Some(place) = place_in(nodes, node) {
            return (self.seats[place].domain as usize, self.seats[place].has_label);
        }
        let value = node.labels.text(&self.key);
        let domain = self.domains.get(value.unwrap_or_default()).map_or(self.domains.len(), |domain| *domain as usize);
        (domain, value.is_some())
    }
}

#[derive(Default)]
pub struct Topologies(Vec<(Vec<Value>, Arc<Topology>)>);

impl Topologies {
    pub fn get(&mut self, key: &Str, condition: &[Value], make: impl FnOnce() -> Topology) -> Arc<Topology> {
        if let Some((_, kept)) = self.0.iter().find(|(known, kept)| kept.key == *key && known == condition) {
            return kept.clone();
        }
        if self.0.len() == MOST_TOPOLOGIES {
            self.0.clear();
        }
        let topology = Arc::new(make());
        self.0.push((condition.to_vec(), topology.clone()));
        topology
    }
}

/// A sum for each domain.
pub struct Tally<'a> {
    pub topology: Arc<Topology>,
    nodes: &'a [NodeInfo],
    pub sums: Vec<i64>,
    /// How many Pods went into the sums.
    pub pods: i64,
}

impl<'a> Tally<'a> {
    pub fn new(topology: Arc<Topology>, nodes: &'a [NodeInfo]) -> Tally<'a> {
        Tally { sums: vec![0; topology.domain_count()], topology, nodes, pods: 0 }
    }

    pub fn add(&mut self, counts: &Counts, weight: i64) {
        for (place, count) in counts.iter() {
            let seat = self.topology.seats[place];
            if seat.is_counted {
                let sum = &mut self.sums[seat.domain as usize];
                *sum = sum.saturating_add(count.saturating_mul(weight));
                self.pods += count;
            }
        }
    }

    /// `None` for a node without the label.
    #[inline]
    pub fn domain(&self, node: &NodeInfo) -> Option<usize> {
        let (domain, has_label) = self.topology.locate(node, self.nodes);
        has_label.then_some(domain)
    }

    #[inline]
    pub fn sum(&self, node: &NodeInfo) -> Option<i64> {
        self.domain(node).map(|domain| self.sums[domain])
    }
}
