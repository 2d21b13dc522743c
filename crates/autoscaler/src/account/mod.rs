//! What the autoscaler did, what it was billed, and what kept idle Nodes alive.

mod causes;
mod ledger;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use towtank_model::{Str, Timestamp, time};

pub use self::causes::{Cause, CoolDown, Rule};
pub(crate) use self::ledger::{Bill, Ledger, Spell};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// In the order of the settings.
    pub groups: Vec<GroupAccount>,
    /// The longest first.
    pub kept: Vec<Kept>,
    pub milestones: Vec<Milestone>,
    pub evictions: u64,
    pub loops_run: u64,
    pub loops_skipped: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupAccount {
    pub name: Str,
    /// Billed from the request for a machine to its deletion.
    pub node_seconds: f64,
    pub added: usize,
    pub removed: usize,
    pub reclaimed: usize,
    /// Of scale-ups and of deletions.
    pub failures: usize,
    pub peak_size: usize,
    pub final_size: usize,
}

/// A Node is idle while its utilisation is at or below the threshold. Each such second is put down to one cause.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    pub group: Str,
    pub cause: Cause,
    /// The workload or budget that blocks, such as `Deployment shop/web`.
    pub subject: Option<Str>,
    pub idle_node_seconds: f64,
    /// How many different Nodes it held.
    pub nodes: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Milestone {
    pub time: Timestamp,
    /// Empty for what concerns the whole cluster.
    pub group: Str,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "camelCase")]
pub enum Happening {
    ScaledUp { from: usize, to: usize },
    ScaleUpFailed { reason: String },
    BackedOff { until: Timestamp },
    GaveUp { machines: usize },
    DeletionBegun { node: Str, pods: usize },
    Deleted { node: Str },
    DeletionFailed { node: Str, reason: String },
    Reclaimed { node: Str },
    CoolingDown { after: CoolDown, until: Timestamp },
}

impl Happening {
    /// With times as `show` writes them.
    pub fn describe(&self, show: impl Fn(Timestamp) -> String) -> String {
        match self {
            Happening::ScaledUp { from, to } => format!("scaled up from {from} to {to}"),
            Happening::ScaleUpFailed { reason } => format!("scale-up failed: {reason}"),
            Happening::BackedOff { until } => format!("backed off until {}", show(*until)),
            Happening::GaveUp { machines } => format!("gave up machines that never joined: {machines}"),
            Happening::DeletionBegun { node, pods: 0 } => format!("began to remove {node}, which is empty"),
            Happening::DeletionBegun { node, pods } => format!("began to drain {node}, with Pods to move: {pods}"),
            Happening::Deleted { node } => format!("removed {node}"),
            Happening::DeletionFailed { node, reason } => format!("failed to remove {node}: {reason}"),
            Happening::Reclaimed { node } => format!("the provider took back {node}"),
            Happening::CoolingDown { after, until } => format!("{after} holds until {}", show(*until)),
        }
    }
}

impl Display for Happening {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.describe(time::format))
    }
}

impl Display for Milestone {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let group = if self.group.is_empty() { "all groups" } else { &self.group };
        write!(formatter, "{group}: {}", self.what)
    }
}
