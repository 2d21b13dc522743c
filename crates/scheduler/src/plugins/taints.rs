//! The two plugins that a toleration overrules.

use std::sync::LazyLock;

use towtank_model::views::{CORDON_TAINT, Taint, Toleration};
use towtank_model::{Value, value};

use crate::explain::Obstacle;
use crate::plugin::{Check, Context, Event, Filter, Scorer, Scores, Verdict};
use crate::{NodeInfo, PodInfo};

/// Keeps Pods off cordoned nodes.
pub struct NodeUnschedulable;

struct Uncordoned;

static CORDON: LazyLock<Value> = LazyLock::new(|| value!({"key": CORDON_TAINT, "effect": "NoSchedule"}));

impl Filter for NodeUnschedulable {
    fn name(&self) -> &'static str {
        "NodeUnschedulable"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        (!Tolerations::of(pod).cover(Taint(&CORDON))).then(|| Box::new(Uncordoned) as _)
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, _: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| !node.is_cordoned)
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Uncordoned {
    fn check(&self, node: &NodeInfo) -> Verdict {
        Verdict::fits_if(!node.is_cordoned)
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) were unschedulable".into()]
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        vec![Obstacle::new(nodes, ["is", "are"], "cordoned")]
    }
}

/// Keeps Pods off nodes with taints that they do not tolerate, and away from those that would prefer not to have them.
pub struct TaintToleration;

pub(super) struct Tolerations<'a>(&'a [Value]);

impl Tolerations<'_> {
    pub(super) fn of(pod: &PodInfo) -> Tolerations<'_> {
        Tolerations(pod.view().spec().0["tolerations"].items())
    }

    fn cover(&self, taint: Taint) -> bool {
        self.0.iter().any(|toleration| Toleration(toleration).tolerates(taint))
    }

    fn barring<'a>(&self, node: &'a NodeInfo) -> impl Iterator<Item = Taint<'a>> {
        node.taints().filter(|taint| matches!(taint.effect(), "NoSchedule" | "NoExecute") && !self.cover(*taint))
    }

    pub(super) fn admit(&self, node: &NodeInfo) -> bool {
        self.barring(node).next().is_none()
    }
}

const TAINT_TOLERATION: &str = "TaintToleration";

impl Filter for TaintToleration {
    fn name(&self) -> &'static str {
        TAINT_TOLERATION
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        Some(Box::new(Tolerations::of(pod)))
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| Tolerations::of(pod).admit(node))
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Tolerations<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        Verdict::fits_if(self.admit(node))
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) had untolerated taint(s)".into()]
    }

    fn obstacles(&self, nodes: &[&NodeInfo]) -> Vec<Obstacle> {
        Obstacle::group(nodes, ["has", "have"], |node| {
            let taints: Vec<_> = self.barring(node).map(|taint| taint.to_string()).collect();
            let noun = if taints.len() == 1 { "a taint" } else { "taints" };
            format!("{noun} that the Pod does not tolerate: {}", taints.join(", "))
        })
    }
}

impl Scorer for TaintToleration {
    fn name(&self) -> &'static str {
        TAINT_TOLERATION
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], _: Context) -> Option<Scores> {
        let tolerations = Tolerations::of(pod);
        let discourages = |taint: &Taint| taint.effect() == "PreferNoSchedule" && !tolerations.cover(*taint);
        let counts = feasible.iter().map(|node| node.taints().filter(discourages).count() as i64);
        Some(Scores::less_is_better(counts.collect()))
    }
}
