//! Works out one run's figures.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use towtank_autoscaler::{Account, Kept};
use towtank_model::resources::is_extended;

use super::{Figures, Measure, tidy};
use crate::report::series::{Gauges, NO_GROUP};
use crate::report::waiting::Ranked;

/// A run keeps only this many causes, the dearest.
const MOST_CAUSES: usize = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub figures: Figures,
    pub idle_causes: Vec<Cause>,
}

/// What kept idle Nodes of one group alive.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    pub group: String,
    cause: towtank_autoscaler::Cause,
    pub description: String,
    /// The workload or budget that blocked.
    pub subject: Option<String>,
    pub node_hours: f64,
    pub cost: Option<f64>,
}

impl Tally {
    pub(in crate::report) fn of(account: &Account, prices: &BTreeMap<String, f64>, gauges: &Gauges) -> Tally {
        let causes: Vec<Cause> = account.kept.iter().map(|kept| Cause::of(kept, prices)).collect();
        let mut tally = Tally { figures: Figures::new(), idle_causes: Cause::ranked(&causes, 1) };
        tally.idle_causes.truncate(MOST_CAUSES);
        tally.count_nodes(account, gauges);
        tally.count_cost(account, prices);
        tally.count_unused(gauges);
        tally.figures.values_mut().for_each(|value| *value = tidy(*value));
        tally
    }

    pub(in crate::report) fn count_pods(&mut self, waits: &Ranked, pending: usize, evictions: usize) {
        for (measure, percent) in [(Measure::MedianWait, 50), (Measure::P99Wait, 99), (Measure::WorstWait, 100)] {
            self.add(measure, "", waits.percentile(percent).unwrap_or(0.0));
        }
        self.add(Measure::MeanWait, "", waits.mean());
        self.add(Measure::PendingPods, "", pending as f64);
        self.add(Measure::Evictions, "", evictions as f64);
    }

    /// Notices of the Nodes that ran and have no price.
    pub(in crate::report) fn gaps_in_cost(&self) -> impl Iterator<Item = String> {
        let ran = self.figures.iter().filter(|(figure, hours)| figure.measure == Measure::NodeHours && **hours > 0.0);
        let groups = ran.map(|(figure, _)| figure.of.as_str()).filter(|group| !group.is_empty());
        groups.filter(|group| !self.figures.contains_key(&Measure::Cost.of(group))).map(|group| match group {
            NO_GROUP => "Nodes that are in no group count in the node-hours, and not in the cost".into(),
            group => format!("node group {group:?} has no pricePerHour, so its cost is not known"),
        })
    }

    fn add(&mut self, measure: Measure, of: &str, value: f64) {
        *self.figures.entry(measure.of(of)).or_default() += value;
    }

    fn count_nodes(&mut self, account: &Account, gauges: &Gauges) {
        for group in &account.groups {
            self.add(Measure::NodeHours, &group.name, group.node_seconds / 3600.0);
            self.add(Measure::NodeHours, "", group.node_seconds / 3600.0);
            let counts = [
                (Measure::NodesAdded, group.added),
                (Measure::NodesRemoved, group.removed),
                (Measure::NodesReclaimed, group.reclaimed),
                (Measure::Failures, group.failures),
            ];
            for (measure, count) in counts {
                self.add(measure, &group.name, count as f64);
                self.add(measure, "", count as f64);
            }
            self.add(Measure::Nodes, &group.name, 0.0);
            self.add(Measure::PeakNodes, &group.name, 0.0);
        }
        let all = [("", &gauges.all_nodes)].into_iter();
        for (group, nodes) in all.chain(gauges.nodes.iter().map(|(group, nodes)| (group.as_str(), nodes))) {
            self.add(Measure::Nodes, group, nodes.value as f64);
            self.add(Measure::PeakNodes, group, nodes.peak.max(nodes.value) as f64);
        }
        self.add(Measure::NodeHours, "", 0.0);
        // The provider bills nothing for these, so they count while their Nodes exist.
        for (group, nodes) in &gauges.nodes {
            if account.groups.iter().all(|billed| billed.name != **group) {
                self.add(Measure::NodeHours, group, nodes.mean() * gauges.hours());
                self.add(Measure::NodeHours, "", nodes.mean() * gauges.hours());
            }
        }
    }

    /// There is a total only if each group that had a Node has a price.
    fn count_cost(&mut self, account: &Account, prices: &BTreeMap<String, f64>) {
        let mut total = (!prices.is_empty()).then_some(0.0);
        for group in &account.groups {
            let cost = prices.get(group.name.as_str()).map(|price| price * group.node_seconds / 3600.0);
            cost.inspect(|cost| self.add(Measure::Cost, &group.name, *cost));
            if group.node_seconds > 0.0 {
                total = total.zip(cost).map(|(total, cost)| total + cost);
            }
        }
        total.inspect(|total| self.add(Measure::Cost, "", *total));
    }

    fn count_unused(&mut self, gauges: &Gauges) {
        for (resource, allocatable) in gauges.allocatable.iter().filter(|(_, gauge)| gauge.mean() > 0.0) {
            let requested = gauges.requested.get(resource).map(|gauge| gauge.mean());
            if matches!(resource.as_str(), "cpu" | "memory") || is_extended(resource) {
                let used = requested.unwrap_or(0.0) / allocatable.mean();
                self.add(Measure::Unused, resource, 100.0 * (1.0 - used).max(0.0));
            }
        }
    }
}

impl Cause {
    fn of(kept: &Kept, prices: &BTreeMap<String, f64>) -> Cause {
        let node_hours = kept.idle_node_seconds / 3600.0;
        Cause {
            group: kept.group.to_string(),
            cause: kept.cause,
            description: kept.cause.to_string(),
            subject: kept.subject.as_ref().map(ToString::to_string),
            node_hours,
            cost: prices.get(kept.group.as_str()).map(|price| price * node_hours),
        }
    }

    fn key(&self) -> impl Ord {
        (&self.group, self.cause, &self.subject)
    }

    pub fn weight(&self, by_cost: bool) -> f64 {
        self.cost.filter(|_| by_cost).unwrap_or(self.node_hours)
    }

    pub fn is_like(&self, other: &Cause) -> bool {
        self.key() == other.key()
    }

    /// The mean of like causes over `runs`: the dearest first, or the longest unless all have a price.
    pub fn ranked<'a>(causes: impl IntoIterator<Item = &'a Cause>, runs: usize) -> Vec<Cause> {
        let mut causes: Vec<&Cause> = causes.into_iter().collect();
        causes.sort_by(|one, other| one.key().cmp(&other.key()));
        let mean = |alike: &[&Cause]| Cause {
            node_hours: tidy(alike.iter().map(|cause| cause.node_hours).sum::<f64>() / runs as f64),
            cost: alike.iter().map(|cause| cause.cost).sum::<Option<f64>>().map(|cost| tidy(cost / runs as f64)),
            ..alike[0].clone()
        };
        let mut means: Vec<Cause> = causes.chunk_by(|one, other| one.is_like(other)).map(mean).collect();
        let is_priced = means.iter().all(|cause| cause.cost.is_some());
        means.sort_by(|one, other| other.weight(is_priced).total_cmp(&one.weight(is_priced)));
        means
    }
}
