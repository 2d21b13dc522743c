//! The fewest and least important Pods whose eviction lets a Pod onto one node.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::selector::LabelSelector;
use towtank_model::views::Budget;
use towtank_model::{Resource, Timestamp};
use towtank_store::Mirror;

use super::Judge;
use crate::{NodeInfo, PodInfo};

pub struct Victims<'a> {
    /// The most important first.
    pub pods: Vec<&'a PodInfo>,
    /// How many of them a disruption budget would have kept.
    pub violations: usize,
}

impl<'a> Victims<'a> {
    /// Every Pod of lower priority leaves, and each comes back if the preemptor still fits. An error has the reasons
    /// why it does not fit even without them all.
    pub fn on(node: &'a NodeInfo, judge: Judge, budgets: &Budgets) -> Result<Victims<'a>, Vec<String>> {
        let mut lower: Vec<_> = node.pods().iter().filter(|pod| pod.priority < judge.pod.priority).collect();
        let mut emptier = node.clone();
        lower.iter().rev().for_each(|pod| emptier.remove_pod(pod));
        let mut removed: Vec<&PodInfo> = lower.iter().map(|pod| &***pod).collect();
        if let Some(reasons) = judge.reasons(&emptier, &removed) {
            return Err(reasons);
        }
        lower.sort_by_cached_key(|pod| importance(pod));
        let mut order = budgets.mark_protected(lower);
        order.sort_by_key(|(_, is_protected)| !is_protected);
        let mut violations = 0;
        for (pod, is_protected) in order {
            emptier.add_pod(pod.clone());
            removed.retain(|other| !std::ptr::eq(*other, &**pod));
            if judge.refusal(&emptier, &removed).is_some() {
                emptier.remove_pod(pod);
                removed.push(pod);
                violations += usize::from(is_protected);
            }
        }
        removed.sort_by_cached_key(|pod| importance(pod));
        Ok(Victims { pods: removed, violations })
    }
}

/// A Pod that has not started is the youngest.
pub fn start(pod: &PodInfo) -> Timestamp {
    pod.view().started_at().unwrap_or(Timestamp::MAX)
}

/// The least is the most important. Names settle what kube-scheduler leaves to chance.
fn importance(pod: &PodInfo) -> impl Ord {
    let meta = pod.view().meta();
    (Reverse(pod.priority), start(pod), meta.namespace(), meta.name())
}

/// The disruption budgets of each namespace. Unlike eviction, preemption takes an empty selector to select nothing.
pub struct Budgets<'a>(FxHashMap<&'a str, Vec<(LabelSelector, Budget<'a>)>>);

impl<'a> Budgets<'a> {
    pub fn of(cluster: &'a Mirror) -> Budgets<'a> {
        let mut by_namespace = FxHashMap::<_, Vec<_>>::default();
        for budget in cluster.list(&Resource::POD_DISRUPTION_BUDGETS, "").map(|budget| budget.view::<Budget>()) {
            if let Some(selector) = budget.selector().filter(|selector| !selector.is_empty()) {
                by_namespace.entry(budget.meta().namespace()).or_default().push((selector, budget));
            }
        }
        Budgets(by_namespace)
    }

    /// Says of each Pod whether evicting it, after all before it, would overdraw a budget.
    fn mark_protected<'p>(&self, pods: Vec<&'p Arc<PodInfo>>) -> Vec<(&'p Arc<PodInfo>, bool)> {
        let mut spent = FxHashMap::<&str, i64>::default();
        let mark = |pod: &'p Arc<PodInfo>| {
            let (meta, mut is_protected) = (pod.view().meta(), false);
            for (selector, budget) in self.0.get(meta.namespace()).into_iter().flatten() {
                let is_selected = !meta.labels().is_empty() && selector.matches(meta.labels());
                if is_selected && !budget.disrupted().contains(meta.name()) {
                    let spent = spent.entry(budget.meta().uid()).or_default();
                    *spent += 1;
                    is_protected |= *spent > budget.allowed();
                }
            }
            (pod, is_protected)
        };
        pods.into_iter().map(mark).collect()
    }
}
