//! What came of a scenario. These types are the JSON of `towtank run`, a stable format: add to it, never rename.

mod answer;
mod build;
mod html;
mod longest_waits;
mod merge;
mod milestones;
mod observer;
mod packing;
mod part;
mod series;
mod text;
mod timeline;
mod waiting;

pub(crate) use answer::{Bound, Expectation, Figure, Measure, Relation, Run, Unit};
pub use html::Origin;
pub use merge::merge_parts;
pub(crate) use observer::Observer;
use packing::Packing;
pub use part::Part;
use serde::{Deserialize, Serialize};
use towtank_controllers::Traffic;
use towtank_model::{Duration, Timestamp};
use towtank_scheduler::explain::{Capacity, Situation, Usage};
use waiting::Waits;

use crate::import::Rescheduled;
use crate::play::Played;
use crate::{Problem, Summary};

const ASSUMPTIONS: [&str; 3] = [
    "Modelled: the scheduler, controllers and cluster autoscaler of Kubernetes 1.34. Pods use what they request.",
    "Assumed: Nodes are billed by the second from request to deletion, and the control plane takes no time.",
    "A wait lasts until a Pod has a Node. Pods deleted or left pending count with their wait so far; DaemonSets' do not.",
];

/// Prints as text, and serialises as the JSON report.
#[derive(Serialize)]
pub struct Report {
    /// In the order of the file. A scenario without variants has one, with no name.
    answer: Vec<answer::Standing>,
    expectations: Vec<answer::Verdict>,
    assumptions: [&'static str; 3],
    /// By variant, and then by seed.
    runs: Vec<Run>,
    /// The first run of each variant in detail; of many variants, only the first few.
    variants: Vec<Outcome>,
}

impl Report {
    /// Takes every run, in order.
    pub(crate) fn of(
        played: impl IntoIterator<Item = Played>,
        expectations: &[Expectation],
    ) -> Result<Report, Problem> {
        let (runs, details): (_, Vec<_>) = played.into_iter().unzip();
        Report::new(runs, details.into_iter().flatten().collect()).checked(expectations)
    }

    fn new(runs: Vec<Run>, variants: Vec<Outcome>) -> Report {
        Report { answer: answer::standings(&runs), expectations: Vec::new(), assumptions: ASSUMPTIONS, runs, variants }
    }
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Report {
        Report::new(vec![Run::of(&outcome, &[])], vec![outcome])
    }
}

/// What came of one run.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub(crate) name: Option<String>,
    pub(crate) seed: u64,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    pub(crate) import: Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rescheduled: Option<Rescheduled>,
    pub(crate) steps: Vec<PlayedStep>,
    #[serde(flatten)]
    pub(crate) findings: Findings,
    pub(crate) notices: Vec<String>,
}

impl Outcome {
    fn duration(&self) -> Duration {
        self.end.duration_since(self.start)
    }
}

/// What an [`Observer`] saw.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Findings {
    /// Whether any group has a price or can change its size.
    #[serde(skip)]
    has_costs: bool,
    /// The JSON has it under `runs`.
    #[serde(skip)]
    tally: answer::Tally,
    timeline: Vec<timeline::Entry>,
    timeline_left_out: usize,
    /// The failures and cool-downs of the whole run, for the HTML report's charts.
    #[serde(skip)]
    marks: Vec<towtank_views::Mark>,
    longest_waits: Vec<longest_waits::LongWait>,
    #[serde(flatten)]
    state: State,
    series: series::Series,
    work: Work,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlayedStep {
    pub time: Timestamp,
    pub description: String,
    /// Only for `apply`.
    pub import: Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<Capacity>,
    /// What the API said of any other step.
    pub warnings: Vec<String>,
}

/// What the run cost, in counts that are the same on every machine.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Work {
    /// The journal's lines.
    pub changes: u64,
    /// The steps that the scheduler and the controllers took, plus the writes that they tried.
    pub effort: u64,
    pub autoscaler_loops: u64,
    pub autoscaler_loops_skipped: u64,
}

/// The cluster at the end.
#[derive(Serialize, Deserialize)]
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

#[derive(Default, Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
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
#[derive(Serialize, Deserialize)]
struct Blocked {
    namespace: String,
    workload: String,
    reason: String,
}

/// From a Pod's creation, or from the start if it is older, until it got a Node.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Waiting {
    /// Every Pod placed during the run, also those that have since gone.
    placed: usize,
    median_seconds: Option<f64>,
    p99_seconds: Option<f64>,
    longest_seconds: Option<f64>,
    deleted_while_pending: usize,
}

#[derive(Serialize, Deserialize)]
struct NodeUsage {
    name: String,
    group: Option<String>,
    zone: Option<String>,
    ready: bool,
    cordoned: bool,
    resources: Vec<Usage>,
}
