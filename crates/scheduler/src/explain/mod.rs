//! Why a Pod is where it is. These types are the JSON of `towtank why`, a stable format: add to it, never rename.

mod adjustment;
pub mod attempts;
mod build;
mod capacity;
mod gaps;
mod node;
mod remedy;
mod text;

use std::collections::BTreeMap;

pub use adjustment::Adjustment;
pub use capacity::Capacity;
pub use gaps::not_modelled;
pub use node::{NodeExplanation, Occupant, Usage, workload};
pub use remedy::Remedy;
use serde::{Deserialize, Serialize};
use towtank_model::Timestamp;

use crate::NodeInfo;
pub use crate::preemption::PreemptionAccount;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodExplanation {
    pub namespace: String,
    pub name: String,
    /// How often the scheduler has tried this Pod.
    pub attempts: u32,
    #[serde(flatten)]
    pub situation: Situation,
    /// What kube-scheduler would have taken into account for this Pod, and towtank did not.
    pub not_modelled: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preemption: Option<PreemptionAccount>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "camelCase")]
pub enum Situation {
    Scheduled(Box<Placement>),
    /// It came with its node, or someone else bound it.
    AlreadyPlaced {
        node: String,
    },
    /// This scheduler placed it, and has since let the record go.
    RecordDropped {
        node: String,
    },
    Pending(Diagnosis),
    /// Its node is chosen, and it is bound once these claims have volumes.
    AwaitsVolumes {
        node: String,
        claims: Vec<String>,
    },
    Gated {
        gates: Vec<String>,
    },
    OtherScheduler {
        scheduler: String,
    },
    Deleting,
    /// It succeeded or failed without ever having a node.
    Ended,
}

/// The attempt that placed a Pod, as it was then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    pub node: String,
    pub time: Timestamp,
    pub total_nodes: usize,
    /// Fewer than all if the Pod names its nodes, or enough were found to fit.
    pub evaluated_nodes: usize,
    pub feasible_nodes: usize,
    /// It fitted the node that it was nominated for, so no other was looked at.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_nominated: bool,
    /// How many nodes shared the top score, the winner included.
    pub tied_nodes: usize,
    /// The winner, then the runners-up. Empty if only one node fitted, since then nothing is scored.
    pub ranking: Vec<NodeScore>,
    /// How many nodes were refused for each of kube-scheduler's reasons.
    pub refused: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeScore {
    pub node: String,
    pub total: i64,
    pub plugins: Vec<PluginScore>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginScore {
    pub plugin: String,
    pub raw: i64,
    /// Normalised and weighted.
    pub score: i64,
}

/// What keeps a Pod off the nodes as they are now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub total_nodes: usize,
    /// Above zero only while the Pod waits for its turn or its binding.
    pub feasible_nodes: usize,
    /// The largest group first. A node counts under the first plugin that refuses it, once for each shortage.
    pub obstacles: Vec<Obstacle>,
    /// The smallest change found that would let it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
}

/// What a group of nodes lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Obstacle {
    pub plugin: String,
    pub node_count: usize,
    /// The first few names.
    pub examples: Vec<String>,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortage: Option<Shortage>,
}

/// Cpu is in thousandths of a core, and all else in whole units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shortage {
    pub resource: String,
    pub requested: i64,
    pub most_free: i64,
    /// The node that has `most_free`.
    pub node: String,
}

const EXAMPLES: usize = 3;

impl Obstacle {
    /// Reads "3 nodes `verb` `rest`", given the verb's singular and plural. The framework fills in the plugin.
    pub fn new(nodes: &[&NodeInfo], verb: [&str; 2], rest: &str) -> Obstacle {
        let mut names: Vec<_> = nodes.iter().map(|node| &node.name).collect();
        names.sort_unstable();
        let verb = verb[usize::from(nodes.len() != 1)];
        Obstacle {
            plugin: String::new(),
            node_count: nodes.len(),
            examples: names.iter().take(EXAMPLES).map(ToString::to_string).collect(),
            message: format!("{} {verb} {rest}", text::count_nodes(nodes.len())),
            shortage: None,
        }
    }

    /// One obstacle for each distinct `rest`.
    pub fn group(nodes: &[&NodeInfo], verb: [&str; 2], rest: impl Fn(&NodeInfo) -> String) -> Vec<Obstacle> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for node in nodes {
            groups.entry(rest(node)).or_default().push(*node);
        }
        groups.iter().map(|(rest, nodes)| Obstacle::new(nodes, verb, rest)).collect()
    }
}
