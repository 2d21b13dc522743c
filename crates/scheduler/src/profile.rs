//! A set of plugins under a scheduler's name, and its filters prepared for one Pod.

use std::fmt;
use std::sync::Arc;

use towtank_model::Str;
use towtank_model::views::DEFAULT_SCHEDULER;

use crate::plugin::{Check, Context, Filter, Scope, Scorer, Verdict};
use crate::plugins::{
    DynamicResources, ImageLocality, InterPodAffinity, NodeAffinity, NodeName, NodePorts,
    NodeResourcesBalancedAllocation, NodeResourcesFit, NodeUnschedulable, NodeVolumeLimits, PodTopologySpread,
    TaintToleration, VolumeBinding, VolumeRestrictions, VolumeZone,
};
use crate::{NodeInfo, PodInfo, Preemption};

#[derive(Clone)]
pub struct Profile {
    /// The `schedulerName` of the Pods that it places.
    pub name: Str,
    /// In running order: a node reports only the first that refuses it.
    pub filters: Vec<Arc<dyn Filter>>,
    /// Each with its weight.
    pub scorers: Vec<(Arc<dyn Scorer>, u32)>,
    /// `None` evicts no Pod.
    pub preemption: Option<Preemption>,
    /// The share of a large cluster that must fit before the search stops; 0 lets its size decide.
    pub percentage_of_nodes_to_score: usize,
    /// Whether SchedulingGates holds Pods back.
    pub heeds_gates: bool,
    /// Whether DynamicResources runs at `postFilter`, which shows only in failure messages.
    pub deallocates_claims: bool,
}

/// One line, with the plugins in running order.
impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let filters: Vec<_> = self.filters.iter().map(|filter| filter.name()).collect();
        let scorers: Vec<_> =
            self.scorers.iter().map(|(scorer, weight)| format!("{} {weight}", scorer.name())).collect();
        write!(formatter, "{}: filters {}; scores {}", self.name, filters.join(", "), scorers.join(", "))
    }
}

/// kube-scheduler's default order and weights.
impl Default for Profile {
    fn default() -> Profile {
        Profile {
            name: DEFAULT_SCHEDULER.into(),
            percentage_of_nodes_to_score: 0,
            heeds_gates: true,
            deallocates_claims: true,
            filters: vec![
                Arc::new(NodeUnschedulable),
                Arc::new(NodeName),
                Arc::new(TaintToleration),
                Arc::new(NodeAffinity),
                Arc::new(NodePorts),
                Arc::new(NodeResourcesFit::default()),
                Arc::new(VolumeRestrictions),
                Arc::new(NodeVolumeLimits),
                Arc::new(VolumeBinding),
                Arc::new(VolumeZone),
                Arc::new(PodTopologySpread::default()),
                Arc::new(InterPodAffinity::default()),
                Arc::new(DynamicResources),
            ],
            scorers: vec![
                (Arc::new(TaintToleration), 3),
                (Arc::new(NodeAffinity), 2),
                (Arc::new(NodeResourcesFit::default()), 1),
                (Arc::new(PodTopologySpread::default()), 2),
                (Arc::new(InterPodAffinity::default()), 2),
                (Arc::new(NodeResourcesBalancedAllocation::default()), 1),
                (Arc::new(ImageLocality), 1),
            ],
            preemption: Some(Preemption::default()),
        }
    }
}

impl Profile {
    pub(crate) fn has_filter(&self, name: &str) -> bool {
        self.filters.iter().any(|filter| filter.name() == name)
    }

    /// The filters, ready to judge any node for this Pod, whether or not it is among the context's.
    pub fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Checks<'a> {
        let prepared = self.filters.iter().map(|filter| filter.prepare(pod, context));
        Checks(prepared.enumerate().filter_map(|(filter, check)| Some((filter, check?))).collect())
    }
}

/// The filters that have something to check.
pub struct Checks<'a>(Vec<Prepared<'a>>);

/// With its filter's place in the profile.
type Prepared<'a> = (usize, Box<dyn Check + 'a>);

#[inline]
pub(crate) fn first_refusal(checks: &[Prepared], node: &NodeInfo) -> Option<Refusal> {
    let mut verdicts = checks.iter().map(|(filter, check)| Refusal { filter: *filter, verdict: check.check(node) });
    verdicts.find(|refusal| refusal.verdict != Verdict::Fits)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Refusal {
    /// The plugin's place in [`Profile::filters`].
    pub filter: usize,
    pub verdict: Verdict,
}

impl Checks<'_> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &dyn Check)> {
        self.0.iter().map(|(filter, check)| (*filter, &**check as &dyn Check))
    }

    /// The first refusal, or `None` if the Pod fits.
    pub fn refusal(&self, node: &NodeInfo) -> Option<Refusal> {
        first_refusal(&self.0, node)
    }

    /// The checks of the profile's leading local filters, and the rest.
    pub(crate) fn split_after_local(&self, profile: &Profile) -> (&[Prepared<'_>], &[Prepared<'_>]) {
        let local = profile.filters.iter().take_while(|filter| filter.is_local()).count();
        self.0.split_at(self.0.partition_point(|(filter, _)| *filter < local))
    }

    /// A refusal of this node in kube-scheduler's words.
    pub fn reasons(&self, refusal: Refusal, node: &NodeInfo) -> Vec<String> {
        let refuser = self.iter().find(|(filter, _)| *filter == refusal.filter);
        refuser.map(|(_, check)| check.reasons(node)).unwrap_or_default()
    }

    /// The first filter that rules out every node, or else the first that narrows the search.
    pub(crate) fn narrowing(&self) -> Option<(usize, Scope<'_>)> {
        let scopes = self.iter().map(|(filter, check)| (filter, check.scope()));
        let narrow = scopes.filter(|(_, scope)| !matches!(scope, Scope::Everywhere));
        narrow.min_by_key(|(_, scope)| !matches!(scope, Scope::Nowhere(_)))
    }
}
