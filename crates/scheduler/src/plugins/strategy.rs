//! How full a node would be, and what NodeResourcesFit makes of that.

use towtank_model::resources::is_huge_pages;

use crate::plugin::{MAX_SCORE, percent};
use crate::{Amounts, ResourceName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Spreads Pods.
    LeastAllocated,
    /// Packs them.
    MostAllocated,
    /// A line through points of percent used and score, both from 0 to 100 and the first rising.
    RequestedToCapacityRatio(Vec<(i64, i64)>),
}

impl Strategy {
    /// The weighted mean over resources, each given as used, allocatable and weight.
    pub(super) fn score(&self, resources: impl Iterator<Item = (i64, i64, i64)>) -> i64 {
        let is_ratio = matches!(self, Strategy::RequestedToCapacityRatio(_));
        let (mut sum, mut weights) = (0, 0);
        for (used, allocatable, weight) in resources.filter(|(_, allocatable, _)| *allocatable > 0) {
            let score = match self {
                Strategy::LeastAllocated => percent(allocatable - used, allocatable),
                Strategy::MostAllocated => percent(used.min(allocatable), allocatable),
                Strategy::RequestedToCapacityRatio(shape) => along(shape, percent(used.min(allocatable), allocatable)),
            };
            if score > 0 || !is_ratio {
                (sum, weights) = (sum + score * weight, weights + weight);
            }
        }
        let to_nearest = if is_ratio { weights / 2 } else { 0 };
        (sum + to_nearest).checked_div(weights).unwrap_or(0)
    }
}

fn along(shape: &[(i64, i64)], used: i64) -> i64 {
    let next = shape.partition_point(|(utilization, _)| *utilization < used);
    match (shape[..next].last(), shape.get(next)) {
        (Some((from, low)), Some((to, high))) => low + (high - low) * (used - from) / (to - from),
        (Some((_, score)), None) | (None, Some((_, score))) => *score,
        (None, None) => MAX_SCORE,
    }
}

/// Pod counts never weigh in a score, and an extended resource only for a Pod that asks for it.
pub(super) fn is_scored(resource: &ResourceName, asked: &Amounts) -> bool {
    match resource {
        ResourceName::Pods => false,
        ResourceName::Other(name) => asked.get(resource) > 0 && (name.contains('/') || is_huge_pages(name)),
        _ => true,
    }
}
