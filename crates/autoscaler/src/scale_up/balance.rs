//! Shares new Nodes among similar groups.

use towtank_model::Str;
use towtank_scheduler::{Amounts, ResourceName};

use super::template::Template;
use crate::group::Group;
use crate::{Flags, NODE_GROUP_LABEL};

/// Labels that tell where a Node is or which group it is of, on any of the large clouds.
const IGNORED_LABELS: &str = "kubernetes.io/hostname topology.kubernetes.io/zone topology.kubernetes.io/region \
    failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region \
    beta.kubernetes.io/fluentd-ds-ready kops.k8s.io/instancegroup alpha.eksctl.io/instance-id \
    alpha.eksctl.io/nodegroup-name eks.amazonaws.com/nodegroup k8s.amazonaws.com/eniConfig lifecycle \
    topology.ebs.csi.aws.com/zone topology.k8s.aws/zone-id topology.gke.io/zone agentpool \
    kubernetes.azure.com/agentpool topology.disk.csi.azure.com/zone";

fn is_within(one: i64, other: i64, ratio: f64) -> bool {
    one.abs_diff(other) as f64 <= one.max(other).max(0) as f64 * ratio
}

fn agree(one: &Amounts, other: &Amounts, ratio: impl Fn(&ResourceName) -> f64) -> bool {
    one.iter().chain(other.iter()).all(|(name, _)| is_within(one.get(&name), other.get(&name), ratio(&name)))
}

pub fn are_similar(one: &Template, other: &Template, flags: &Flags) -> bool {
    let (ours, theirs) = (&one.info, &other.info);
    let is_shared = |label: &Str| ours.labels.contains(label) && ours.labels.get(label) == theirs.labels.get(label);
    if !flags.balancing_labels.is_empty() {
        return flags.balancing_labels.iter().all(is_shared);
    }
    let is_ignored = |label: &Str| {
        label == NODE_GROUP_LABEL
            || IGNORED_LABELS.split(' ').any(|ignored| label == ignored)
            || flags.balancing_ignored_labels.contains(label)
    };
    let is_as_free = |(name, _)| is_within(ours.free(&name), theirs.free(&name), flags.free_difference);
    agree(
        &one.capacity,
        &other.capacity,
        |name| if *name == ResourceName::Memory { flags.memory_difference } else { 0.0 },
    ) && agree(&ours.allocatable, &theirs.allocatable, |_| flags.allocatable_difference)
        && ours.allocatable.iter().all(is_as_free)
        && ours.labels.keys().chain(theirs.labels.keys()).all(|label| is_shared(label) || is_ignored(label))
}

/// Gives each Node to the smallest of `sharers` that has room. Returns those that get any, and how many.
pub fn share(nodes: usize, sharers: &[usize], groups: &[Group]) -> Vec<(usize, usize)> {
    let mut shares: Vec<(usize, usize)> = sharers.iter().map(|group| (*group, 0)).collect();
    // The group that was smallest wins a tie, and is asked first.
    shares.sort_by_key(|(group, _)| groups[*group].pool.target());
    for _ in 0..nodes {
        let open = shares.iter_mut().filter(|(group, share)| *share < groups[*group].headroom());
        if let Some((_, share)) = open.min_by_key(|(group, share)| groups[*group].pool.target() + *share) {
            *share += 1;
        }
    }
    shares.retain(|(_, share)| *share > 0);
    shares
}
