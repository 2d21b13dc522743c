//! What is done for a pending Pod, or why no group grows for it.

use std::fmt::{self, Display};

use serde::Serialize;
use towtank_model::views::Pod;
use towtank_model::{Object, Str, Timestamp, time};

use crate::Autoscaler;
use crate::picture::is_unschedulable;
use crate::provider::MachineState;
use crate::scale_up::Outlook;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Prospects {
    summary: String,
    /// The Node that has room for it, or will have.
    node: Option<Str>,
    ready_at: Option<Timestamp>,
    groups: Vec<GroupProspect>,
}

#[derive(Serialize)]
struct GroupProspect {
    name: Str,
    /// In cluster-autoscaler's words.
    reasons: Vec<String>,
    text: String,
}

impl Display for Prospects {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "Autoscaler: {}{}", self.summary, if self.groups.is_empty() { "." } else { ":" })?;
        towtank_controllers::write_some(
            formatter,
            self.groups.iter().map(|group| format!("{} {}", group.name, group.text)),
        )
    }
}

impl Autoscaler {
    /// What it does for a pending Pod, in one line.
    pub fn outlook(&self, pod: &Object) -> Option<String> {
        const MOST_GROUPS: usize = 3;
        let Prospects { summary, groups, .. } = self.prospects(pod)?;
        let named = groups.iter().take(MOST_GROUPS).map(|group| format!("{} {}", group.name, group.text));
        let rest = (groups.len() > MOST_GROUPS).then(|| format!("and {} more", groups.len() - MOST_GROUPS));
        let details: Vec<String> = named.chain(rest).collect();
        Some(if details.is_empty() { summary } else { format!("{summary} ({})", details.join("; ")) })
    }

    pub(super) fn prospects(&self, object: &Object) -> Option<Prospects> {
        let pod = Some(object.view::<Pod>()).filter(|pod| !self.is_silent && is_unschedulable(*pod))?;
        let mut prospects = Prospects::default();
        prospects.summary = match self.found.outlooks.get(object.key()) {
            _ if pod.spec().priority() < self.flags.priority_cutoff => {
                format!("no group grows for a Pod whose priority is below {}", self.flags.priority_cutoff)
            }
            _ if self.found.is_halted => "no group grows, as too few of the cluster's Nodes are ready".into(),
            None | Some(Outlook::Waiting) => "a group may grow for it at the next scan".into(),
            Some(Outlook::Fits(node)) => return Some(self.room_on(node)),
            Some(Outlook::Nominated(node)) => format!("no group grows, as it is nominated for {node}"),
            Some(Outlook::Daemon) => "no group grows for a DaemonSet's Pod".into(),
            Some(Outlook::TooNew { until }) => format!("it is too new for a scale-up until {}", time::format(*until)),
            Some(Outlook::ClusterFull) => format!("no group can grow, as max-nodes-total is {}", self.flags.max_nodes),
            Some(Outlook::Hindered(groups)) => {
                prospects.groups.extend(groups.iter().map(|(name, hindrance)| GroupProspect {
                    name: name.clone(),
                    reasons: hindrance.reasons(),
                    text: hindrance.to_string(),
                }));
                "no group can grow for it".into()
            }
        };
        Some(prospects)
    }

    fn room_on(&self, node: &Str) -> Prospects {
        let coming = self.groups.iter().find_map(|group| {
            Some((group.name(), group.pool.machines.iter().find(|machine| machine.name == *node)?.state))
        });
        let (summary, ready_at) = match coming {
            Some((group, MachineState::Booting { ready_at })) => (
                format!("{node} is coming for it in group {group}, ready at {}", time::format(ready_at)),
                Some(ready_at),
            ),
            Some((group, MachineState::OutOfStock)) => {
                (format!("{node} was asked for, but group {group} is out of stock"), None)
            }
            Some((group, _)) => (
                format!(
                    "it waits for {node} of group {group}, which will not join, until max-node-provision-time ends"
                ),
                None,
            ),
            None => (format!("no group grows, as {node} has room for it or will have once it is ready"), None),
        };
        Prospects { summary, node: Some(node.clone()), ready_at, groups: Vec::new() }
    }
}
