//! The `PodScheduled` condition of a Pod that fits nowhere, to the letter.

use std::collections::BTreeMap;

use towtank_model::views::Condition;
use towtank_model::{Object, Part, Timestamp, Write, value};

use crate::plugin::{Scope, Verdict};
use crate::records::Rejection;
use crate::{Checks, NodeInfo, PodInfo};

/// The write that tells clients, unless they have been told.
pub fn report(pod: &Object, message: &str, now: Timestamp) -> Option<Write> {
    let condition = value!({
        "type": "PodScheduled",
        "status": "False",
        "reason": "Unschedulable",
        "message": message,
        "observedGeneration": &pod.tree()["metadata"]["generation"],
    });
    let says_the_same =
        |old: Condition| condition.entries().iter().all(|(field, value)| old.0[field.as_str()] == *value);
    let is_news = !Condition::of(pod.tree(), "PodScheduled").is_some_and(says_the_same);
    is_news.then(|| Write::update(pod, Part::Status, |tree| Condition::set(tree, condition, now)))
}

pub fn message(pod: &PodInfo, checks: &Checks, nodes: &[NodeInfo], rejections: &[Rejection]) -> String {
    if nodes.is_empty() {
        return "no nodes available to schedule pods".into();
    }
    let unavailable = |causes: &str| format!("0/{} nodes are available: {causes}.", nodes.len());
    if let Some((_, Scope::Nowhere(reason))) = checks.narrowing() {
        // The tail is the error of a later plugin in kube-scheduler, which finds that its preparation never ran.
        return format!("{} not found", unavailable(reason));
    }
    let causes = Tally::of(rejections).to_text();
    let preemption = match preemption(pod, checks, nodes) {
        Preemption::WouldHelp => return unavailable(&causes),
        Preemption::Forbidden => "not eligible due to preemptionPolicy=Never.".into(),
        Preemption::Useless(tally) => unavailable(&tally.to_text()),
    };
    format!("{} no new claims to deallocate, preemption: {preemption}", unavailable(&causes))
}

/// What kube-scheduler's preemption would make of a Pod that fits nowhere.
pub enum Preemption {
    Forbidden,
    WouldHelp,
    Useless(Tally),
}

pub fn preemption(pod: &PodInfo, checks: &Checks, nodes: &[NodeInfo]) -> Preemption {
    if pod.view().spec().0["preemptionPolicy"] == "Never" {
        return Preemption::Forbidden;
    }
    let is_curable = |node: &&NodeInfo| {
        checks.refusal(node).is_some_and(|refusal| matches!(refusal.verdict, Verdict::UnfitUnlessPreempting(_)))
    };
    let (mut tally, mut incurable, mut without_victims) = (Tally::default(), nodes.len(), 0);
    for node in nodes.iter().filter(is_curable) {
        incurable -= 1;
        let Some(emptier) = node.without_pods_below(pod.priority) else {
            without_victims += 1;
            continue;
        };
        let Some(refusal) = checks.refusal(&emptier) else { return Preemption::WouldHelp };
        checks.reasons(refusal, &emptier).iter().for_each(|reason| tally.add(reason, 1));
    }
    tally.add("No preemption victims found for incoming pod", without_victims);
    tally.add("Preemption is not helpful for scheduling", incurable);
    Preemption::Useless(tally)
}

/// How many nodes gave each reason.
#[derive(Default)]
pub struct Tally(pub BTreeMap<String, usize>);

impl Tally {
    pub fn of(rejections: &[Rejection]) -> Tally {
        let mut tally = Tally::default();
        for rejection in rejections {
            rejection.reasons.iter().for_each(|reason| tally.add(reason, rejection.nodes));
        }
        tally
    }

    fn add(&mut self, reason: &str, nodes: usize) {
        if nodes > 0 {
            *self.0.entry(reason.into()).or_default() += nodes;
        }
    }

    /// Sorted as text, so 10 comes before 2.
    fn to_text(&self) -> String {
        let mut entries: Vec<_> = self.0.iter().map(|(reason, nodes)| format!("{nodes} {reason}")).collect();
        entries.sort();
        entries.join(", ")
    }
}
