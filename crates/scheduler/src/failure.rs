//! The `PodScheduled` condition of a Pod that fits nowhere, to the letter.

use std::collections::BTreeMap;

use towtank_model::views::Condition;
use towtank_model::{Object, Part, Str, Timestamp, Value, Write, value};

use crate::Profile;
use crate::plugins::DynamicResources;
use crate::preemption::Finding;
use crate::records::Rejection;

pub const NO_NODES: &str = "no nodes available to schedule pods";

/// The write that tells clients why the Pod is pending and which node it is promised, unless they have been told.
pub fn report(pod: &Object, reason: &str, message: &str, nominated: Option<&Str>, now: Timestamp) -> Option<Write> {
    let condition = value!({
        "type": "PodScheduled",
        "status": "False",
        "reason": reason,
        "message": message,
        "observedGeneration": &pod.tree()["metadata"]["generation"],
    });
    let says_the_same =
        |old: Condition| condition.entries().iter().all(|(field, value)| old.0[field.as_str()] == *value);
    let is_news = !Condition::of(pod.tree(), "PodScheduled").is_some_and(says_the_same)
        || pod.tree()["status"]["nominatedNodeName"].as_str() != nominated.map(Str::as_str);
    let edit = |tree: &mut Value| {
        Condition::set(tree, condition, now);
        tree["status"].set("nominatedNodeName", nominated);
    };
    is_news.then(|| Write::update(pod, Part::Status, edit))
}

/// For a Pod that each node refused. `finding` is what preemption made of it, if that ran.
pub fn message(profile: &Profile, nodes: usize, causes: &str, finding: Option<&Finding>) -> String {
    let preemption = match finding {
        Some(Finding::Evict(_)) => return unavailable(nodes, causes),
        Some(Finding::Failed(error)) => return format!("{} preemption: {error}", unavailable(nodes, causes)),
        Some(Finding::Ineligible(cause)) => Some(format!("preemption: {cause}")),
        Some(Finding::Useless(tally)) => Some(format!("preemption: {}", unavailable(nodes, &tally.to_text()))),
        None => None,
    };
    let has_claims_step = profile.deallocates_claims && profile.has_filter(DynamicResources::NAME);
    let claims = has_claims_step.then(|| "no new claims to deallocate".to_owned());
    let tail: Vec<_> = claims.into_iter().chain(preemption).collect();
    format!("{} {}", unavailable(nodes, causes), tail.join(", ")).trim_end().into()
}

/// For a Pod that a filter ruled out before any node was looked at. `None` if preemption has its say all the same.
pub fn cut_short(profile: &Profile, filter: usize, nodes: usize, cause: &str) -> Option<String> {
    if profile.filters[filter].name() == DynamicResources::NAME {
        return Some(unavailable(nodes, cause));
    }
    // The tail is the error of that plugin in kube-scheduler, which finds that its preparation never ran.
    profile.deallocates_claims.then(|| format!("{} not found", unavailable(nodes, cause)))
}

fn unavailable(nodes: usize, causes: &str) -> String {
    // An extender need give no reason.
    if causes.is_empty() {
        format!("0/{nodes} nodes are available:")
    } else {
        format!("0/{nodes} nodes are available: {causes}.")
    }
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

    pub fn add(&mut self, reason: &str, nodes: usize) {
        if nodes > 0 {
            *self.0.entry(reason.into()).or_default() += nodes;
        }
    }

    /// Sorted as text, so 10 comes before 2.
    pub fn to_text(&self) -> String {
        let mut entries: Vec<_> = self.0.iter().map(|(reason, nodes)| format!("{nodes} {reason}")).collect();
        entries.sort();
        entries.join(", ")
    }
}
