//! Each zone's share of the cluster's CPU, and the endpoints that the share entitles it to.

use std::collections::{BTreeMap, BTreeSet};

use towtank_model::views::{Node, Read, ZONE_LABEL};
use towtank_model::{Object, Quantity, Str};
use towtank_store::Change;

/// An endpoint may get a fifth more traffic than its even part.
const MOST_LOAD: f64 = 1.2;

pub type CountsByZone = BTreeMap<Str, usize>;

pub fn zone_of(node: &Object) -> Option<Str> {
    node.meta().labels().get(ZONE_LABEL).map(|zone| zone.to_str()).filter(|zone| !zone.is_empty())
}

/// The allocatable millicores of a Node that is expected to send traffic.
pub fn counted_cpu(node: &Object) -> Option<i64> {
    let has_role = |role| node.meta().labels().contains(role);
    let is_control_plane =
        has_role("node-role.kubernetes.io/control-plane") || has_role("node-role.kubernetes.io/master");
    (node.view::<Node>().is_ready() && !is_control_plane)
        .then(|| Quantity::read(&node.tree()["status"]["allocatable"]["cpu"]).millis())
}

/// The Nodes as they are now.
#[derive(Default)]
pub struct Capacity {
    cpu_by_zone: BTreeMap<Str, i128>,
    /// Counted Nodes that lack a zone or CPU.
    incomplete: BTreeSet<Str>,
}

impl Capacity {
    pub fn notice(&mut self, change: &Change) {
        self.incomplete.remove(&change.key().name);
        for (node, sign) in [(change.before(), -1), (change.after(), 1)] {
            let Some((node, cpu)) = node.and_then(|node| Some((node, counted_cpu(node)?))) else { continue };
            match zone_of(node).filter(|_| cpu > 0) {
                Some(zone) => *self.cpu_by_zone.entry(zone).or_default() += sign * i128::from(cpu),
                None if sign > 0 => drop(self.incomplete.insert(node.name().clone())),
                None => {}
            }
        }
        self.cpu_by_zone.retain(|_, cpu| *cpu > 0);
    }

    pub fn shares(&self) -> Shares {
        let total = self.cpu_by_zone.values().sum::<i128>() as f64;
        match self.incomplete.first() {
            Some(node) => Shares::IncompleteNode(node.clone()),
            None if self.cpu_by_zone.len() < 2 => Shares::TooFewZones,
            None => {
                Shares::Known(self.cpu_by_zone.iter().map(|(zone, cpu)| (zone.clone(), *cpu as f64 / total)).collect())
            }
        }
    }
}

/// Replaced whole and never edited, so a sync sees one consistent set.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shares {
    Known(BTreeMap<Str, f64>),
    IncompleteNode(Str),
    #[default]
    TooFewZones,
}

/// What one zone is due of a Service's ready endpoints.
pub struct Quota {
    pub share: f64,
    pub ideal: f64,
    pub minimum: usize,
}

impl Quota {
    fn of(share: f64, endpoints: usize) -> Quota {
        let ideal = share * endpoints as f64;
        // Multiplying by the reciprocal rounds as Kubernetes does; dividing does not.
        Quota { share, ideal, minimum: (ideal * (1.0 / MOST_LOAD)).ceil() as usize }
    }

    pub fn target(&self) -> f64 {
        self.ideal.max(self.minimum as f64)
    }
}

impl Shares {
    /// Empty if there are no shares.
    pub fn quotas(&self, endpoints: usize) -> BTreeMap<Str, Quota> {
        let Shares::Known(shares) = self else { return BTreeMap::new() };
        shares.iter().map(|(zone, share)| (zone.clone(), Quota::of(*share, endpoints))).collect()
    }

    /// Whether hints that were given under other shares leave a zone short.
    pub fn overload(&self, hinted: &CountsByZone) -> bool {
        let Shares::Known(shares) = self else { return true };
        let endpoints = hinted.values().sum();
        shares
            .iter()
            .any(|(zone, share)| hinted.get(zone).is_none_or(|count| *count < Quota::of(*share, endpoints).minimum))
    }
}
