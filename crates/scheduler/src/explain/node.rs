//! What fills a Node.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use towtank_model::{Object, Resource};
use towtank_store::Mirror;

use crate::{Amounts, NodeInfo, format_amount};

/// More workloads than this are left to the JSON.
const MOST_WORKLOADS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct NodeExplanation {
    pub name: String,
    pub cordoned: bool,
    pub taints: Vec<String>,
    pub resources: Vec<Usage>,
    /// The one with the largest share of any resource first.
    pub workloads: Vec<Occupant>,
}

/// Cpu is in thousandths of a core, and all else in whole units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub resource: String,
    pub requested: i64,
    pub allocatable: i64,
}

/// A workload's Pods on one Node.
#[derive(Clone, Debug, Serialize)]
pub struct Occupant {
    pub namespace: String,
    pub workload: String,
    pub pods: Vec<String>,
    pub requests: BTreeMap<String, i64>,
}

impl Usage {
    /// One for each resource that either side has.
    pub fn of(requested: &Amounts, allocatable: &Amounts) -> Vec<Usage> {
        let mut either = allocatable.clone();
        either.add(requested);
        let row = |name| Usage {
            requested: requested.get(&name),
            allocatable: allocatable.get(&name),
            resource: name.as_str().into(),
        };
        either.iter().map(|(name, _)| row(name)).collect()
    }

    pub fn percent(&self) -> Option<i128> {
        (i128::from(self.requested) * 100).checked_div(self.allocatable.into())
    }

    pub fn free(&self) -> i64 {
        (self.allocatable - self.requested).max(0)
    }
}

/// Such as `1.5/4 (37%)`.
impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [requested, allocatable] =
            [self.requested, self.allocatable].map(|part| format_amount(&self.resource, part));
        write!(out, "{requested}/{allocatable}")?;
        self.percent().iter().try_for_each(|percent| write!(out, " ({percent}%)"))
    }
}

/// What a user would call the object's workload: a Deployment and not its ReplicaSet, a CronJob and not its Job.
pub fn workload(object: &Object, cluster: &Mirror) -> String {
    let is_go_between = |kind: &str| matches!(kind, "ReplicaSet" | "Job");
    let own_kind = object.tree()["kind"].text();
    let owner = object
        .meta()
        .controller()
        .filter(|owner| owner.kind() != "Node" && (own_kind == "Pod" || is_go_between(own_kind)));
    let above = owner
        .filter(|owner| is_go_between(owner.kind()))
        .and_then(|owner| cluster.with_uid(owner.uid())?.meta().controller());
    let (kind, name) = above.or(owner).map_or((own_kind, object.name().as_str()), |owner| (owner.kind(), owner.name()));
    format!("{}/{name}", kind.to_lowercase())
}

impl NodeExplanation {
    pub fn of(object: &Object, cluster: &Mirror) -> NodeExplanation {
        let node = NodeInfo::in_cluster(object, cluster);
        let mut groups = BTreeMap::<_, (Vec<String>, Amounts)>::new();
        for pod in node.pods() {
            let Some(stored) = cluster.get(&Resource::PODS.key_of(pod.view().0)) else { continue };
            let (names, sum) = groups.entry((stored.namespace().to_string(), workload(stored, cluster))).or_default();
            names.push(stored.name().to_string());
            sum.add(&pod.requests);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        let largest_share = |sum: &Amounts| Usage::of(sum, &node.allocatable).iter().filter_map(Usage::percent).max();
        groups.sort_by_cached_key(|(_, (_, sum))| Reverse(largest_share(sum)));
        let occupant = |((namespace, workload), (pods, sum)): (_, (_, Amounts))| {
            let requests = sum.iter().map(|(name, amount)| (name.as_str().into(), amount)).collect();
            Occupant { namespace, workload, pods, requests }
        };
        NodeExplanation {
            name: node.name.to_string(),
            cordoned: node.is_cordoned,
            taints: node.taints().map(|taint| taint.to_string()).collect(),
            resources: Usage::of(node.requested(), &node.allocatable),
            workloads: groups.into_iter().map(occupant).collect(),
        }
    }
}

impl fmt::Display for NodeExplanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Node {}{} ", self.name, if self.cordoned { " is cordoned, and" } else { "" })?;
        let fullest = self
            .resources
            .iter()
            .filter(|usage| usage.requested > 0)
            .max_by_key(|usage| usage.percent().unwrap_or(100));
        match fullest {
            Some(usage) => writeln!(out, "is {}% full, going by {}.", usage.percent().unwrap_or(100), usage.resource)?,
            None => writeln!(out, "holds no Pods.")?,
        }
        let width = self.resources.iter().map(|usage| usage.resource.len()).max().unwrap_or(0);
        for usage in &self.resources {
            let free = format_amount(&usage.resource, usage.free());
            writeln!(out, "  {:width$}  {usage} requested, {free} free", usage.resource)?;
        }
        if !self.taints.is_empty() {
            writeln!(out, "  Taints: {}", self.taints.join(", "))?;
        }
        for Occupant { namespace, workload, requests, .. } in self.workloads.iter().take(MOST_WORKLOADS) {
            let parts: Vec<_> =
                requests.iter().map(|(name, amount)| format!("{name} {}", format_amount(name, *amount))).collect();
            writeln!(out, "  {workload} in {namespace} takes {}", parts.join(", "))?;
        }
        let rest = towtank_model::wording::left_out(self.workloads.len(), MOST_WORKLOADS);
        rest.map_or(Ok(()), |rest| writeln!(out, "  {rest}"))
    }
}
