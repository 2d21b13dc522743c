//! How well the Pods lie on the Nodes at the end, in figures that compare between variants.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use towtank_model::Resource;
use towtank_model::views::Pod;
use towtank_store::Mirror;

use super::{NodeUsage, Placement, Usage};

/// A Node counts as full once this percentage of its cpu, its memory or its Pod count is requested.
const FULL: i128 = 95;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Packing {
    /// Those that hold a live Pod other than a DaemonSet's or a static one.
    pub nodes_used: usize,
    /// What is free on Nodes that are full of something else.
    pub stranded: BTreeMap<String, i64>,
    /// Such Pods in each zone that has a Node.
    pub pods_by_zone: BTreeMap<String, usize>,
    /// The widest gap between one workload's fullest zone and its emptiest.
    pub largest_zone_skew: usize,
}

impl Packing {
    pub(super) fn of(placements: &[Placement], nodes: &[NodeUsage], cluster: &Mirror) -> Packing {
        let zones: BTreeMap<_, _> = nodes.iter().map(|node| (&node.name, node.zone.as_ref())).collect();
        let mut pods_by_zone: BTreeMap<_, _> = zones.values().flatten().map(|zone| (zone.to_string(), 0)).collect();
        let (mut used, mut workloads) = (BTreeSet::new(), BTreeMap::<_, BTreeMap<_, usize>>::new());
        for pod in placements.iter().filter(|pod| is_movable(pod, cluster)) {
            let Some(zone) = zones.get(&pod.node) else { continue };
            used.insert(&pod.node);
            if let Some(zone) = zone {
                pods_by_zone.entry(zone.to_string()).and_modify(|pods| *pods += 1);
                *workloads.entry((&pod.namespace, &pod.workload)).or_default().entry(zone).or_default() += 1;
            }
        }
        let skew = |counts: &BTreeMap<_, usize>| {
            let least = counts.values().min().filter(|_| counts.len() == pods_by_zone.len());
            counts.values().max().unwrap_or(&0) - least.unwrap_or(&0)
        };
        let largest_zone_skew = workloads.values().map(skew).max().unwrap_or(0);
        Packing { nodes_used: used.len(), stranded: stranded(nodes), pods_by_zone, largest_zone_skew }
    }
}

fn is_movable(placement: &Placement, cluster: &Mirror) -> bool {
    cluster.get(&Resource::PODS.key(&placement.namespace, &placement.name)).is_some_and(|object| {
        let is_pinned = object.meta().controller().is_some_and(|owner| matches!(owner.kind(), "DaemonSet" | "Node"));
        !is_pinned && !object.view::<Pod>().is_terminal()
    })
}

fn stranded(nodes: &[NodeUsage]) -> BTreeMap<String, i64> {
    let is_full = |usage: &Usage| usage.percent().is_some_and(|percent| percent >= FULL);
    let stops_pods = |usage: &Usage| matches!(&*usage.resource, "cpu" | "memory" | "pods") && is_full(usage);
    let mut stranded = BTreeMap::<String, i64>::new();
    for node in nodes.iter().filter(|node| node.resources.iter().any(stops_pods)) {
        for usage in node.resources.iter().filter(|usage| usage.resource != "pods" && !is_full(usage)) {
            let sum = stranded.entry(usage.resource.clone()).or_default();
            *sum = sum.saturating_add(usage.free());
        }
    }
    stranded
}
