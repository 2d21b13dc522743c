//! DefaultPreemption: which Pods of lower priority make way for one that fits nowhere.

mod account;
mod nominations;
mod victims;
mod writes;

use std::cmp::Reverse;

pub use account::PreemptionAccount;
pub use nominations::{Judge, Nominations};
use towtank_model::views::{Condition, DISRUPTION_TARGET};
use towtank_model::{Key, Resource, Seed, Str};
use towtank_store::Mirror;
use victims::Budgets;
pub use victims::Victims;

use crate::extenders::Plan;
use crate::failure::Tally;
use crate::plugin::{Event, Verdict};
use crate::{NodeInfo, PodInfo};

/// The reason of a victim's `DisruptionTarget` condition.
const REASON: &str = "PreemptionByScheduler";

/// The search ends at this share of the nodes where evictions might help, or at this many if that is more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preemption {
    pub min_candidate_nodes_percentage: usize,
    pub min_candidate_nodes_absolute: usize,
}

impl Default for Preemption {
    fn default() -> Preemption {
        Preemption { min_candidate_nodes_percentage: 10, min_candidate_nodes_absolute: 100 }
    }
}

/// A node, and the Pods that are to leave it, the most important first.
#[derive(Clone)]
pub struct Eviction {
    pub node: Str,
    pub victims: Vec<Key>,
}

pub enum Finding {
    /// With kube-scheduler's words for the cause.
    Ineligible(&'static str),
    Useless(Tally),
    /// An extender's error.
    Failed(String),
    Evict(Eviction),
}

impl Preemption {
    /// `curable` are those of `total` nodes whose refusal an eviction might cure. `review` gives extenders their say.
    pub(crate) fn find<'a>(
        self,
        judge: Judge,
        curable: &[&'a NodeInfo],
        total: usize,
        cluster: &Mirror,
        seed: Seed,
        review: impl FnOnce(Vec<Plan<'a>>) -> Result<Vec<Plan<'a>>, String>,
    ) -> Finding {
        if let Some(cause) = ineligibility(judge.pod, curable) {
            return Finding::Ineligible(cause);
        }
        let mut tally = Tally::default();
        let mut promising = curable.to_vec();
        promising.retain(|node| node.has_pods_below(judge.pod.priority));
        tally.add("Preemption is not helpful for scheduling", total - curable.len());
        tally.add("No preemption victims found for incoming pod", curable.len() - promising.len());
        if promising.is_empty() {
            return Finding::Useless(tally);
        }
        // A draw for each name decides which nodes are sampled and breaks ties, whatever order Nodes came in.
        promising.sort_by_cached_key(|node| seed.with(&node.name).0);
        let (budgets, enough) = (Budgets::of(cluster), self.enough_candidates(curable.len()));
        let (mut candidates, mut has_harmless) = (Vec::new(), false);
        for node in promising {
            match Victims::on(node, judge, &budgets) {
                Ok(victims) => {
                    has_harmless |= victims.violations == 0;
                    candidates.push((node, victims));
                }
                Err(reasons) => reasons.iter().for_each(|reason| tally.add(reason, 1)),
            }
            if has_harmless && candidates.len() >= enough {
                break;
            }
        }
        if candidates.is_empty() {
            return Finding::Useless(tally);
        }
        review(candidates).map_or_else(Finding::Failed, |candidates| {
            let best = candidates.iter().min_by_key(|(_, victims)| harm(victims));
            let none_left = Finding::Ineligible("no candidate node for preemption");
            best.map_or(none_left, |(node, victims)| Finding::Evict(Eviction::new(node, victims)))
        })
    }

    fn enough_candidates(self, nodes: usize) -> usize {
        (nodes.saturating_mul(self.min_candidate_nodes_percentage) / 100).max(self.min_candidate_nodes_absolute)
    }

    /// Whether a change opens a new way to preempt, which no filter would see as the victims are still there.
    pub(crate) fn could_help(pod: &PodInfo, event: Event) -> bool {
        let (Event::RoomFreed(node) | Event::Node { after: node, .. }) = event else { return false };
        (node.has_pods_below(pod.priority) && !never_preempts(pod)) || node.name == nominated_node(pod)
    }
}

impl Eviction {
    fn new(node: &NodeInfo, victims: &Victims) -> Eviction {
        let identify = |pod: &&PodInfo| Resource::PODS.key_of(pod.view().0);
        Eviction { node: node.name.clone(), victims: victims.pods.iter().map(identify).collect() }
    }
}

/// Orders nodes: the least is taken.
fn harm(victims: &Victims) -> impl Ord + use<> {
    let top = victims.pods.first();
    // Shifted above zero, so that one more victim never lessens the sum.
    let sum: i128 = victims.pods.iter().map(|pod| i128::from(pod.priority) - i128::from(i32::MIN)).sum();
    let start = top.map(|pod| victims::start(pod));
    (victims.violations, top.map(|pod| pod.priority), sum, victims.pods.len(), Reverse(start))
}

/// Empty if the Pod has none.
fn nominated_node(pod: &PodInfo) -> &str {
    pod.view().0["status"]["nominatedNodeName"].text()
}

pub fn is_curable(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::UnfitUnlessPreempting(_))
}

fn never_preempts(pod: &PodInfo) -> bool {
    pod.view().spec().0["preemptionPolicy"] == "Never"
}

fn ineligibility(pod: &PodInfo, curable: &[&NodeInfo]) -> Option<&'static str> {
    if never_preempts(pod) {
        return Some("not eligible due to preemptionPolicy=Never.");
    }
    let name = Some(nominated_node(pod)).filter(|name| !name.is_empty())?;
    let leaving = leaving_for(pod, curable.iter().find(|node| node.name == name)?).next();
    leaving.map(|_| "not eligible due to a terminating pod on the nominated node.")
}

/// The Pods of lower priority on this node that were preempted and have not gone yet.
fn leaving_for<'a>(pod: &'a PodInfo, node: &'a NodeInfo) -> impl Iterator<Item = &'a PodInfo> {
    node.pods().iter().map(|other| &**other).filter(|other| {
        let is_preempted = |mark: Condition| mark.is_true() && mark.reason() == REASON;
        other.priority < pod.priority
            && other.view().meta().is_deleting()
            && Condition::of(other.view().0, DISRUPTION_TARGET).is_some_and(is_preempted)
    })
}
