use towtank_model::Resource;
use towtank_model::volumes::claims_of;

use super::plan::{Plan, REASONS};
use super::{brings_labels, touches_storage};
use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::plugins::Impossible;
use crate::{NodeInfo, PodInfo};

/// Admits the nodes that can reach a Pod's volumes, and that can get one for each claim that waits for its consumer.
pub struct VolumeBinding;

impl VolumeBinding {
    pub(crate) const NAME: &str = "VolumeBinding";
}

impl Filter for VolumeBinding {
    fn name(&self) -> &'static str {
        VolumeBinding::NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, context: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        claims_of(pod.view()).next()?;
        Some(match Plan::of(pod.view(), context.cluster) {
            Ok(plan) => Box::new(plan),
            Err(cause) => Impossible::because(cause),
        })
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        let others = [Resource::STORAGE_CLASSES, Resource::CSI_DRIVERS, Resource::CSI_STORAGE_CAPACITIES];
        brings_labels(event) || touches_storage(pod, event, &others)
    }
}

impl Check for Plan<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        match self.conflicts(node).fold(0, |causes, conflict| causes | 1 << conflict as u64) {
            0 => Verdict::Fits,
            causes => Verdict::Unfit(causes),
        }
    }

    fn reasons(&self, node: &NodeInfo) -> Vec<String> {
        self.conflicts(node).map(|conflict| REASONS[conflict as usize].into()).collect()
    }
}
