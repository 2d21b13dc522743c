//! How many more copies of a Pod fit, and what runs out.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use towtank_model::views::Pod;
use towtank_model::{Resource, Value};
use towtank_store::Mirror;

use super::build::diagnose;
use super::text::count_nodes;
use super::{Diagnosis, Obstacle, Situation, gaps};
use crate::plugin::Verdict;
use crate::{Checks, NodeInfo, PodInfo, Profile, Scheduler, Scratch};

/// The count stops at whichever of these it reaches first. A round prepares the filters and fills one node.
const MOST_COPIES: usize = 1_000_000;
const MOST_ROUNDS: usize = 20_000;
const MOST_VISITS: usize = 20_000_000;

/// A filter may look at every copy of the round for each new one.
const MOST_COPIES_A_ROUND: usize = 256;

/// The text names this many nodes.
const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Capacity {
    /// Such as `deployment/web`.
    pub subject: String,
    pub copies: usize,
    /// False if the count was stopped, so that more may fit.
    pub is_complete: bool,
    pub total_nodes: usize,
    /// Those that take any, the most first.
    pub nodes: Vec<Share>,
    /// What keeps one more copy off the nodes, the largest group first.
    pub obstacles: Vec<Obstacle>,
    pub not_modelled: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub node: String,
    pub copies: usize,
}

impl Scheduler {
    /// Puts copies on a scratch cluster for as long as the filters let them in, and preempts nothing. An error says
    /// why no profile would place the Pod.
    pub fn capacity(&self, subject: &str, pod: &Value, cluster: &Mirror) -> Result<Capacity, String> {
        let pod = Arc::new(PodInfo::new(&unplaced_copy(pod)));
        let profile = &self.profiles[self.profile_for(pod.view()).map_err(|situation| match situation {
            Situation::OtherScheduler { scheduler } => format!("towtank does not run the scheduler {scheduler:?}"),
            _ => "no scheduler would place it".into(),
        })?];
        let mut scratch = Scratch::of(cluster);
        let (counts, is_complete) = fill(&mut scratch, profile, &pod, cluster);
        let shares = scratch.nodes().iter().zip(&counts).filter(|(_, copies)| **copies > 0);
        let mut nodes: Vec<_> =
            shares.map(|(node, copies)| Share { node: node.name.to_string(), copies: *copies }).collect();
        nodes.sort_by_key(|share| Reverse(share.copies));
        let checks = profile.prepare(&pod, scratch.context(cluster));
        let mut not_modelled = gaps::not_modelled(pod.view());
        not_modelled.extend((!self.exchange.extenders.is_empty()).then_some("extenders"));
        Ok(Capacity {
            subject: subject.into(),
            copies: counts.iter().sum(),
            is_complete,
            total_nodes: counts.len(),
            nodes,
            obstacles: diagnose(profile, &checks, scratch.nodes().iter()).obstacles,
            not_modelled: not_modelled.into_iter().map(Into::into).collect(),
        })
    }
}

/// The Pod as its controller would make it again, once any gates are lifted.
fn unplaced_copy(pod: &Value) -> Value {
    let mut copy = pod.clone();
    copy.remove("status");
    if !Pod(pod).meta().uid().is_empty() {
        copy["spec"].remove("nodeName");
    }
    copy["spec"].remove("schedulingGates");
    copy["metadata"].remove("deletionTimestamp");
    copy["metadata"].set("uid", "copy");
    copy
}

/// Goes round the nodes until none takes a copy. Returns how many each took, and whether it came to that end.
fn fill(scratch: &mut Scratch, profile: &Profile, pod: &Arc<PodInfo>, cluster: &Mirror) -> (Vec<usize>, bool) {
    let mut counts = vec![0; scratch.nodes().len()];
    let (mut total, mut visits) = (0, 0);
    for _ in 0..MOST_ROUNDS {
        let checks = profile.prepare(pod, scratch.context(cluster));
        let mut places = (0..counts.len()).map(|step| (visits + step) % counts.len()).zip(1..);
        let Some((place, steps)) = places.find(|(place, _)| checks.refusal(&scratch.nodes()[*place]).is_none()) else {
            return (counts, true);
        };
        if total == MOST_COPIES || visits >= MOST_VISITS {
            break;
        }
        let node = &scratch.nodes()[place];
        let (name, copies) = (node.name.clone(), copies_on(node, pod, &checks).min(MOST_COPIES - total));
        drop(checks);
        for number in total..total + copies {
            // No real Pod has such a name.
            scratch.place(&Resource::PODS.key("", &format!("/{number}")), pod.clone(), name.clone());
        }
        scratch.keep();
        (counts[place], total, visits) = (counts[place] + copies, total + copies, visits + steps);
    }
    (counts, false)
}

/// For a node that takes at least one.
fn copies_on(node: &NodeInfo, pod: &Arc<PodInfo>, checks: &Checks) -> usize {
    let (mut node, mut added) = (node.clone(), Vec::new());
    loop {
        node.add_pod(pod.clone());
        added.push(&**pod);
        let takes_more = checks.iter().all(|(_, check)| check.check_amid(&node, &[], &added) == Verdict::Fits);
        if !takes_more || added.len() == MOST_COPIES_A_ROUND {
            return added.len();
        }
    }
}

/// Has no final newline.
impl fmt::Display for Capacity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Capacity { subject, copies, total_nodes, .. } = self;
        let bound = if self.is_complete { "" } else { "at least " };
        let (pods, nodes) = (if *copies == 1 { "Pod" } else { "Pods" }, count_nodes(*total_nodes));
        write!(formatter, "There is room for {bound}{copies} more {pods} like {subject}")?;
        if self.nodes.is_empty() {
            write!(formatter, " on {nodes}.")?;
        } else {
            let named = self.nodes.iter().take(MOST_NAMED).map(|share| format!("{} on {}", share.copies, share.node));
            let named: Vec<_> = named.chain((self.nodes.len() > MOST_NAMED).then(|| "...".into())).collect();
            write!(formatter, ", on {} of {nodes}: {}.", self.nodes.len(), named.join(", "))?;
        }
        if !self.is_complete {
            write!(formatter, "\n  The count was stopped there, to keep the answer quick.")?;
        } else if !self.obstacles.is_empty() {
            write!(formatter, "\n  {}:", if *copies == 0 { "Now" } else { "Then" })?;
            let obstacles = self.obstacles.clone();
            let diagnosis = Diagnosis { total_nodes: *total_nodes, feasible_nodes: 0, obstacles, remedy: None };
            diagnosis.lines(Obstacle::with_examples).iter().try_for_each(|line| write!(formatter, "\n    {line}"))?;
        }
        if !self.not_modelled.is_empty() {
            write!(formatter, "\n  Not modelled: {}.", self.not_modelled.join(", "))?;
        }
        Ok(())
    }
}
