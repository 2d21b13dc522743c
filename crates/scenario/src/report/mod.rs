//! What came of a scenario. These types are the JSON of `towtank run`, a stable format: add to it, never rename.

mod build;
mod outage;
mod packing;
mod table;
mod text;
mod timeline;
mod waiting;

pub(crate) use build::state;
use packing::Packing;
use serde::Serialize;
pub(crate) use timeline::Timeline;
use towtank_controllers::Traffic;
use towtank_model::Timestamp;
use towtank_scheduler::explain::{Situation, Usage};
pub(crate) use waiting::Waits;

use crate::Summary;

/// Prints as text, and serialises as the JSON report.
#[derive(Serialize)]
pub struct Report {
    /// In the order of the file. A scenario without variants has one, with no name.
    pub variants: Vec<Outcome>,
}

/// What came of one variant.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub(crate) name: Option<String>,
    pub(crate) seed: u64,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    pub(crate) import: Option<Summary>,
    pub(crate) steps: Vec<PlayedStep>,
    pub(crate) timeline: Vec<timeline::Entry>,
    #[serde(flatten)]
    pub(crate) state: State,
    pub(crate) work: Work,
    pub(crate) notices: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlayedStep {
    pub time: Timestamp,
    pub description: String,
    /// Only for `apply`.
    pub import: Option<Summary>,
    /// What the API said of any other step.
    pub warnings: Vec<String>,
}

/// What the run cost, in counts that are the same on every machine.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Work {
    /// The journal's lines.
    pub changes: u64,
    /// The steps that the scheduler and the controllers took, plus the writes that they tried.
    pub effort: u64,
}

/// The cluster at the end.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct State {
    pods: PodCounts,
    placements: Vec<Placement>,
    pending: Vec<Pending>,
    blocked_workloads: Vec<Blocked>,
    waiting: Waiting,
    resources: Vec<Usage>,
    nodes: Vec<NodeUsage>,
    packing: Packing,
    services: Vec<Traffic>,
}

#[derive(Default, Serialize)]
struct PodCounts {
    total: usize,
    running: usize,
    /// On a Node, and not yet running.
    starting: usize,
    /// Without a Node.
    pending: usize,
    terminating: usize,
    succeeded: usize,
    failed: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Placement {
    namespace: String,
    name: String,
    /// Such as `deployment/web`, or `pod/NAME` for a Pod that nothing controls.
    workload: String,
    node: String,
    phase: String,
    /// `None` if the Pod came with its Node.
    waited_seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Pending {
    namespace: String,
    name: String,
    workload: String,
    waiting_seconds: f64,
    reason: String,
    /// These two as `towtank why -o json` gives them.
    #[serde(flatten)]
    situation: Situation,
    not_modelled: Vec<String>,
}

/// A workload that cannot create its Pods.
#[derive(Serialize)]
struct Blocked {
    namespace: String,
    workload: String,
    reason: String,
}

/// From a Pod's creation, or from the start if it is older, until it got a Node.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Waiting {
    /// Every Pod placed during the run, also those that have since gone.
    placed: usize,
    median_seconds: Option<f64>,
    p99_seconds: Option<f64>,
    longest_seconds: Option<f64>,
    deleted_while_pending: usize,
}

#[derive(Serialize)]
struct NodeUsage {
    name: String,
    group: Option<String>,
    zone: Option<String>,
    ready: bool,
    cordoned: bool,
    resources: Vec<Usage>,
}
