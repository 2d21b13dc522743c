//! What new Nodes of a group take over from its loaded ones.

use std::collections::BTreeSet;

use towtank_autoscaler::{NODE_GROUP_LABEL, NodeGroup};
use towtank_model::views::{HOSTNAME_LABEL, Taint, ZONE_LABEL};
use towtank_model::{Map, Quantity, Value};

use super::LoadedNode;

/// Taints that tell of a Node's state, not of its group.
const PASSING_TAINTS: [&str; 4] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
];

/// What the group gives itself is laid over what its members have in common.
pub fn inherit(group: &mut NodeGroup, members: &[&LoadedNode], gives_taints: bool) {
    let Some(model) = members.iter().find(|node| node.view().is_ready()).or(members.first()) else { return };
    if group.allocatable.is_empty() {
        group.capacity = overlay(amounts(model.view().capacity()), &group.capacity);
    }
    group.allocatable = overlay(amounts(model.view().allocatable()), &group.allocatable);
    let zones: BTreeSet<&str> = members.iter().filter_map(|node| node.labels().text(ZONE_LABEL)).collect();
    if zones.len() > 1 && group.zones.is_empty() && !group.labels.contains(ZONE_LABEL) {
        group.zones = zones.into_iter().map(Into::into).collect();
    }
    let mut labels = model.labels().clone();
    labels.retain(|key, value| {
        let is_shared = members.iter().all(|node| node.labels().get(key) == Some(value));
        is_shared && *value != model.name() && ![HOSTNAME_LABEL, NODE_GROUP_LABEL].contains(&key)
    });
    group.labels = overlay(labels, &group.labels);
    if !gives_taints {
        let is_shared = |taint: &Value| members.iter().all(|node| lasting_taints(node).any(|other| other == *taint));
        group.taints = lasting_taints(model).filter(is_shared).collect();
    }
}

pub fn lasting_taints(node: &LoadedNode) -> impl Iterator<Item = Value> {
    let is_lasting = |taint: &Taint| !PASSING_TAINTS.iter().any(|start| taint.key().starts_with(start));
    node.view().taints().filter(is_lasting).map(|taint| {
        let mut taint = taint.0.clone();
        taint.remove("timeAdded");
        taint
    })
}

/// A manifest may give a quantity as a number.
pub fn quantity(amount: &Value) -> Option<Quantity> {
    let text = amount.to_unquoted();
    text.parse::<Quantity>().ok().filter(|quantity| !quantity.is_negative())
}

fn amounts(list: &Map) -> Map {
    list.iter().filter_map(|(resource, amount)| Some((resource.clone(), quantity(amount)?.into()))).collect()
}

fn overlay(below: Map, above: &Map) -> Map {
    below.iter().chain(above).collect()
}
