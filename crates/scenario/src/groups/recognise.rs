//! Sorts an export's Nodes into groups: by their platform's labels, or else by their shape.

use std::collections::{BTreeMap, BTreeSet};

use towtank_autoscaler::{NODE_GROUP_LABEL, NodeGroup};
use towtank_model::resources::is_extended;
use towtank_model::selector::LabelSelector;
use towtank_model::views::ZONE_LABEL;
use towtank_model::{Map, Quantity};

use super::template::{lasting_taints, quantity};
use super::{Claim, DeclaredGroup, LoadedNode, limits};
use crate::Import;
use crate::nodes::{LONGEST_GROUP_NAME, MOST_NODES};
use crate::wording::count;

const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
const KARPENTER_SPLIT: &[&str] = &[INSTANCE_TYPE, ZONE_LABEL, "karpenter.sh/capacity-type"];

/// A platform, the label that names its pool, and the labels by which it splits a pool into groups.
/// Karpenter goes first, as its Nodes may carry their cloud's labels too.
const PLATFORMS: [(&str, &str, &[&str]); 8] = [
    ("towtank", NODE_GROUP_LABEL, &[]),
    ("Karpenter", "karpenter.sh/nodepool", KARPENTER_SPLIT),
    ("Karpenter", "karpenter.sh/provisioner-name", KARPENTER_SPLIT),
    ("EKS", "eks.amazonaws.com/nodegroup", &[]),
    ("EKS", "alpha.eksctl.io/nodegroup-name", &[]),
    ("GKE", "cloud.google.com/gke-nodepool", &[ZONE_LABEL]),
    ("AKS", "kubernetes.azure.com/agentpool", &[]),
    ("AKS", "agentpool", &[]),
];

const SPOT_LABELS: [(&str, &str); 5] = [
    ("eks.amazonaws.com/capacityType", "SPOT"),
    ("cloud.google.com/gke-spot", "true"),
    ("cloud.google.com/gke-preemptible", "true"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
    ("karpenter.sh/capacity-type", "spot"),
];

/// How many Nodes a group may gain at least, where the export does not give its limits.
const ASSUMED_ROOM: usize = 10;

pub struct Pool<'a> {
    pub name: &'a str,
    platform: &'static str,
    label: &'static str,
    split_by: &'static [&'static str],
}

pub fn pool_of(node: &LoadedNode) -> Option<Pool<'_>> {
    PLATFORMS.into_iter().find_map(|(platform, label, split_by)| {
        Some(Pool { name: node.labels().text(label).filter(|name| !name.is_empty())?, platform, label, split_by })
    })
}

pub struct Recognised<'a> {
    pub name: String,
    /// Never empty.
    pub members: Vec<&'a LoadedNode>,
    /// Labels that select the members and no other Node, if there are such.
    pub selector: Option<Map>,
    /// From the autoscaler's status ConfigMap.
    pub known_limits: Option<(usize, usize)>,
}

impl Recognised<'_> {
    pub fn limits(&self) -> (usize, usize) {
        let size = self.members.len();
        self.known_limits.unwrap_or((1, (size + size.max(ASSUMED_ROOM)).min(MOST_NODES)))
    }

    /// Such as `2 spot Nodes, by their EKS labels`.
    pub fn origin(&self) -> String {
        let is_spot = |node: &&LoadedNode| SPOT_LABELS.iter().any(|(key, spot)| node.labels().text(key) == Some(spot));
        let nodes = count(self.members.len(), if self.members.iter().all(is_spot) { "spot Node" } else { "Node" });
        match pool_of(self.members[0]).map(|pool| pool.platform) {
            Some("Karpenter") => {
                format!("{nodes}, by Karpenter's labels; a group only approximates what Karpenter does")
            }
            Some(platform) => format!("{nodes}, by {platform}'s labels"),
            None => format!("{nodes}, by shape"),
        }
    }

    pub(super) fn notice(&self) -> String {
        let (min, max) = self.limits();
        let source = if self.known_limits.is_some() { "the status ConfigMap gives" } else { "assumed are" };
        format!("node group {:?} is recognised ({}): {source} min {min} and max {max}", self.name, self.origin())
    }

    pub fn declare(&self) -> DeclaredGroup {
        let (min, max) = self.limits();
        DeclaredGroup {
            group: NodeGroup { name: self.name.as_str().into(), ..NodeGroup::default() },
            min: Some(min),
            max: Some(max),
            claim: Claim::Names(self.members.iter().map(|node| node.name().into()).collect()),
            ..DeclaredGroup::default()
        }
    }
}

/// What the Nodes of one group have alike.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness<'a> {
    Pool { name: &'a str, label: &'static str, parts: Vec<Option<&'a str>> },
    Shape { name: String, traits: Vec<String> },
}

fn likeness(node: &LoadedNode) -> Likeness<'_> {
    if let Some(Pool { name, label, split_by, .. }) = pool_of(node) {
        return Likeness::Pool { name, label, parts: split_by.iter().map(|key| node.labels().text(key)).collect() };
    }
    let (view, labels) = (node.view(), node.labels());
    let resources = if view.capacity().is_empty() { view.allocatable() } else { view.capacity() };
    let amount = |resource: &str| resources.get(resource).and_then(quantity);
    // Machines of one type differ by a few pages of memory.
    let gibibytes = amount("memory").map_or(0, |memory| (memory.units() as u64).div_ceil(1 << 30));
    let size = format!("{}cpu-{gibibytes}gi", amount("cpu").map_or(0, Quantity::units));
    let devices = resources.keys().filter(|resource| is_extended(resource));
    let devices = devices.filter_map(|device| Some(format!("{device}={}", amount(device).filter(|n| !n.is_zero())?)));
    let kinds = labels.iter().filter(|(key, _)| {
        key.starts_with("node-role.kubernetes.io/")
            || ["kubernetes.io/arch", "kubernetes.io/os"].contains(&key.as_str())
            || SPOT_LABELS.iter().any(|(spot, _)| key == spot)
    });
    let kinds = kinds.map(|(key, value)| format!("{key}={value}"));
    let taints: BTreeSet<String> = lasting_taints(node).map(|taint| taint.to_string()).collect();
    let name = labels.text(INSTANCE_TYPE).map_or_else(|| format!("nodes-{size}"), str::to_owned);
    Likeness::Shape { name, traits: [size].into_iter().chain(devices).chain(kinds).chain(taints).collect() }
}

/// Control-plane Nodes are left out.
pub fn recognise<'a>(nodes: &'a [LoadedNode], import: &Import) -> Vec<Recognised<'a>> {
    let mut alike: BTreeMap<Likeness, Vec<&LoadedNode>> = BTreeMap::new();
    for node in nodes.iter().filter(|node| !node.is_control_plane()) {
        alike.entry(likeness(node)).or_default().push(node);
    }
    let mut taken = BTreeSet::new();
    let describe = |(likeness, members): (&Likeness, &Vec<&'a LoadedNode>)| Recognised {
        name: unused_name(&wanted_name(likeness, alike.keys()), &mut taken),
        selector: selector(members, nodes),
        members: members.clone(),
        known_limits: None,
    };
    let mut groups: Vec<Recognised> = alike.iter().map(describe).collect();
    limits::find(&mut groups, import);
    groups
}

/// A pool's name, and whatever tells this part of it from the others.
fn wanted_name<'a>(likeness: &Likeness, all: impl Iterator<Item = &'a Likeness<'a>>) -> String {
    let (name, parts) = match likeness {
        Likeness::Pool { name, parts, .. } => (*name, parts),
        Likeness::Shape { name, .. } => return name.clone(),
    };
    let siblings: Vec<&Vec<Option<&str>>> = all
        .filter_map(|other| match other {
            Likeness::Pool { name: other, parts, .. } if *other == name => Some(parts),
            _ => None,
        })
        .collect();
    let differs = |index: &usize| siblings.iter().any(|other| other.get(*index) != parts.get(*index));
    [name]
        .into_iter()
        .chain((0..parts.len()).filter(differs).filter_map(|index| parts[index]))
        .collect::<Vec<_>>()
        .join("-")
}

/// A label's value may hold what a Node's name may not.
fn unused_name(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    let stem = if stem.is_empty() { "nodes" } else { &stem };
    let numbered = |number: usize| {
        let suffix = if number == 1 { String::new() } else { format!("-v{number}") };
        format!("{}{suffix}", stem[..stem.len().min(LONGEST_GROUP_NAME - suffix.len())].trim_end_matches('-'))
    };
    (1..).map(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}

fn selector(members: &[&LoadedNode], nodes: &[LoadedNode]) -> Option<Map> {
    let keys = pool_of(members[0]).map_or(vec![INSTANCE_TYPE], |pool| [&[pool.label], pool.split_by].concat());
    let mut labels = members[0].labels().clone();
    labels.retain(|key, value| keys.contains(&key) && value.as_str().is_some());
    let selector = LabelSelector::from_labels(&labels);
    let is_exact = nodes.iter().filter(|node| selector.matches(node.labels())).count() == members.len();
    (is_exact && !labels.is_empty()).then_some(labels)
}
