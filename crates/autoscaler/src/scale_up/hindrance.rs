//! Why a group does not grow for a Pod.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use towtank_model::{Str, Timestamp, time};

use crate::group::Failure;

#[derive(Clone, Debug)]
pub enum Hindrance {
    Unhealthy,
    BackedOff {
        failure: Failure,
        until: Timestamp,
    },
    AtMaximum(usize),
    /// The resources that have run out.
    ClusterLimit(String),
    /// What the filters have against a new Node.
    Unfit(Vec<String>),
}

impl Hindrance {
    /// In cluster-autoscaler's words.
    pub fn reasons(&self) -> Vec<String> {
        match self {
            Hindrance::Unhealthy => vec!["not ready for scale-up".into()],
            Hindrance::BackedOff { .. } => vec!["in backoff after failed scale-up".into()],
            Hindrance::AtMaximum(_) => vec!["max node group size reached".into()],
            Hindrance::ClusterLimit(resources) => vec![format!("max cluster {resources} limit reached")],
            Hindrance::Unfit(reasons) => reasons.clone(),
        }
    }
}

impl Display for Hindrance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Hindrance::Unhealthy => write!(formatter, "has too many unready Nodes"),
            Hindrance::BackedOff { failure, until } => {
                write!(formatter, "is in backoff until {}, as {}", time::format(*until), failure.message())
            }
            Hindrance::AtMaximum(max) => write!(formatter, "is at its maximum size of {max}"),
            Hindrance::ClusterLimit(resources) => write!(formatter, "would exceed the cluster's limit on {resources}"),
            Hindrance::Unfit(reasons) => write!(formatter, "would not fit it: {}", reasons.join(", ")),
        }
    }
}

pub fn event_message(hindrances: &[(Str, Hindrance)]) -> Str {
    let mut counts = BTreeMap::<String, usize>::new();
    for reason in hindrances.iter().flat_map(|(_, hindrance)| hindrance.reasons()) {
        *counts.entry(reason).or_default() += 1;
    }
    let counts: Vec<String> = counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    format!("pod didn't trigger scale-up: {}", counts.join(", ")).into()
}
