//! The cluster over time, in a fixed number of steps however long the run is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use towtank_autoscaler::NODE_GROUP_LABEL;
use towtank_model::resources::sum_requests;
use towtank_model::views::{Node, Pod};
use towtank_model::{Duration, Object, Resource, Timestamp};
use towtank_scheduler::Amounts;
use towtank_store::Change;
use towtank_views::STEPS;

use super::answer::tidy;

/// Stands for the group of Nodes that have none. No group can be named so.
pub const NO_GROUP: &str = "(no group)";

/// Each list holds the mean over each step.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Series {
    step_seconds: f64,
    pub nodes: BTreeMap<String, Vec<f64>>,
    pub pending_pods: Vec<f64>,
    pub requested: BTreeMap<String, Vec<f64>>,
    pub allocatable: BTreeMap<String, Vec<f64>>,
    /// Of the Nodes in `nodes`, for each group with a price.
    pub cost_per_hour: BTreeMap<String, Vec<f64>>,
}

/// Follows the changes, so it costs nothing while the cluster is idle.
pub struct Gauges {
    start: Timestamp,
    step_seconds: f64,
    pub(super) nodes: BTreeMap<String, Gauge>,
    pub(super) all_nodes: Gauge,
    pending: Gauge,
    pub(super) requested: BTreeMap<String, Gauge>,
    pub(super) allocatable: BTreeMap<String, Gauge>,
}

/// An amount that changes in jumps. Its moments are counted in steps from the start.
#[derive(Default)]
pub(super) struct Gauge {
    pub value: i128,
    /// The highest value that lasted for any time.
    pub peak: i128,
    since: f64,
    means: Vec<f64>,
}

impl Gauge {
    fn add(&mut self, amount: i128, moment: f64) {
        self.means.resize(STEPS, 0.0);
        while self.since < moment {
            let until = moment.min(self.since.floor() + 1.0);
            self.means[self.since as usize] += self.value as f64 * (until - self.since);
            (self.since, self.peak) = (until, self.peak.max(self.value));
        }
        self.value += amount;
    }

    fn close(&mut self) {
        self.add(0, STEPS as f64);
    }

    /// Over the whole run, once it is closed.
    pub fn mean(&self) -> f64 {
        self.means.iter().sum::<f64>() / STEPS as f64
    }

    fn scaled(&self, factor: f64) -> Vec<f64> {
        self.means.iter().map(|mean| tidy(mean * factor)).collect()
    }
}

impl Gauges {
    pub fn new(start: Timestamp, duration: Duration) -> Gauges {
        let (nodes, all_nodes, pending, requested, allocatable) = Default::default();
        let step_seconds = duration.as_secs_f64() / STEPS as f64;
        Gauges { start, step_seconds, nodes, all_nodes, pending, requested, allocatable }
    }

    pub fn notice(&mut self, change: &Change, time: Timestamp) {
        let is_pod = change.key().resource == Resource::PODS;
        if !is_pod && change.key().resource != Resource::NODES {
            return;
        }
        let is_alike = if is_pod { pods_weigh_alike } else { nodes_weigh_alike };
        let count = if is_pod { Gauges::count_pod } else { Gauges::count_node };
        if change.before().zip(change.after()).is_some_and(|(before, after)| is_alike(before, after)) {
            return;
        }
        let seconds = time.duration_since(self.start).as_secs_f64();
        let moment = if seconds > 0.0 { (seconds / self.step_seconds).min(STEPS as f64) } else { 0.0 };
        change.before().inspect(|before| count(self, before, -1, moment));
        change.after().inspect(|after| count(self, after, 1, moment));
    }

    fn count_pod(&mut self, object: &Object, sign: i128, moment: f64) {
        let pod: Pod = object.view();
        if pod.is_terminal() {
            return;
        }
        if pod.node_name().is_empty() {
            return self.pending.add(sign, moment);
        }
        let mut requests: Amounts = sum_requests(pod, pod.spec().requests(), &[]).into_iter().collect();
        requests.pods = 1;
        add_amounts(&mut self.requested, &requests, sign, moment);
    }

    fn count_node(&mut self, node: &Object, sign: i128, moment: f64) {
        self.all_nodes.add(sign, moment);
        add(&mut self.nodes, group(node), sign, moment);
        add_amounts(&mut self.allocatable, &Amounts::from_list(node.view::<Node>().allocatable()), sign, moment);
    }

    /// Carries each gauge to the end of the run.
    pub(super) fn close(&mut self) {
        let named = [&mut self.nodes, &mut self.requested, &mut self.allocatable].into_iter();
        named.flat_map(BTreeMap::values_mut).chain([&mut self.all_nodes, &mut self.pending]).for_each(Gauge::close);
    }

    pub(super) fn hours(&self) -> f64 {
        self.step_seconds * STEPS as f64 / 3600.0
    }

    pub(super) fn series(&self, prices: &BTreeMap<String, f64>) -> Series {
        let means = |gauges: &BTreeMap<String, Gauge>| {
            gauges.iter().map(|(name, gauge)| (name.clone(), gauge.scaled(1.0))).collect()
        };
        let cost = |(group, price): (&String, &f64)| Some((group.clone(), self.nodes.get(group)?.scaled(*price)));
        Series {
            step_seconds: self.step_seconds,
            nodes: means(&self.nodes),
            pending_pods: self.pending.scaled(1.0),
            requested: means(&self.requested),
            allocatable: means(&self.allocatable),
            cost_per_hour: prices.iter().filter_map(cost).collect(),
        }
    }
}

fn group(node: &Object) -> &str {
    node.meta().labels().text(NODE_GROUP_LABEL).filter(|group| !group.is_empty()).unwrap_or(NO_GROUP)
}

fn pods_weigh_alike(one: &Object, other: &Object) -> bool {
    one.view::<Pod>().is_terminal() == other.view::<Pod>().is_terminal() && one.tree()["spec"] == other.tree()["spec"]
}

fn nodes_weigh_alike(one: &Object, other: &Object) -> bool {
    group(one) == group(other) && one.view::<Node>().allocatable() == other.view::<Node>().allocatable()
}

fn add(gauges: &mut BTreeMap<String, Gauge>, name: &str, amount: i128, moment: f64) {
    match gauges.get_mut(name) {
        Some(gauge) => gauge.add(amount, moment),
        None => gauges.entry(name.into()).or_default().add(amount, moment),
    }
}

fn add_amounts(gauges: &mut BTreeMap<String, Gauge>, amounts: &Amounts, sign: i128, moment: f64) {
    amounts.iter().for_each(|(resource, amount)| add(gauges, resource.as_str(), sign * i128::from(amount), moment));
}
