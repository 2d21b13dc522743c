//! What is measured. A new workload is a module with a `measure` function, and a variant here.

mod collection;
mod create_pods;
mod idle;
mod page;
mod ready;
mod rollout;
mod schedule;
pub mod watchers;

use std::num::{NonZeroU32, NonZeroUsize};

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::contenders::Contender;
use crate::report::Figure;

/// The mean of the server's CPU over `create-pods` and `collection`.
const POD_REQUESTS: &str = "create, apply, list and delete Pods";

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Workload {
    /// From launch to the first successful authenticated request
    Ready,
    /// CPU and resident memory with nothing to do
    Idle,
    /// CPU, wall time and latency for each Pod created
    CreatePods,
    /// The same, with an fsync before each answer
    Durable,
    /// CPU for each Pod applied, listed, and deleted with its collection
    Collection,
    /// CPU for one write that many watchers see
    Watchers,
    /// CPU and wall time to create and then roll a Deployment
    Rollout,
    /// CPU and wall time for each Pod created and bound
    Schedule,
    /// The live page's first view, and the CPU that it adds to a rollout; only if it is named
    Page,
}

#[derive(Args, Serialize)]
pub struct Sizes {
    /// How many starts to take the median of
    #[arg(long, default_value = "5")]
    starts: NonZeroU32,
    /// How long a settled cluster is left alone to measure it idle
    #[arg(long, default_value = "5", value_name = "SECONDS")]
    idle_seconds: NonZeroU32,
    /// How many Pods each case creates
    #[arg(long, default_value = "3000")]
    pods: NonZeroU32,
    /// How many watchers see each write
    #[arg(long, default_value = "500")]
    watchers: NonZeroUsize,
    /// How many replicas the Deployment has
    #[arg(long, default_value = "1000")]
    replicas: NonZeroU32,
    /// How many Nodes the scheduler chooses from
    #[arg(long, default_value = "1000")]
    schedule_nodes: NonZeroU32,
    /// How many Pods of each kind are scheduled
    #[arg(long, default_value = "1000")]
    schedule_pods: NonZeroU32,
    /// How many Nodes the live page shows, each with 30 Pods
    #[arg(long, default_value = "5000")]
    page_nodes: NonZeroU32,
}

impl Workload {
    pub fn chosen(only: &[Self]) -> impl Iterator<Item = Self> {
        Self::value_variants()
            .iter()
            .copied()
            .filter(|workload| only.is_empty() && *workload != Self::Page || only.contains(workload))
    }

    pub fn measure(self, contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
        match self {
            Self::Ready => ready::measure(contender, sizes),
            Self::Idle => idle::measure(contender, sizes),
            Self::CreatePods => create_pods::measure(contender, sizes),
            Self::Durable => create_pods::measure_durably(contender, sizes),
            Self::Collection => collection::measure(contender, sizes),
            Self::Watchers => watchers::measure(contender, sizes),
            Self::Rollout => rollout::measure(contender, sizes),
            Self::Page => page::measure(contender, sizes),
            Self::Schedule => schedule::measure(contender, sizes),
        }
    }
}

pub fn typical_pod() -> Result<towtank_model::Value> {
    Ok(towtank_model::codec::yaml::decode_text(include_str!("pod.yaml"))?.value)
}
