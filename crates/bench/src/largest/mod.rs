//! The largest cluster that Kubernetes supports, on towtank alone: the reference would take hours to fill it.

mod day;
mod estate;
mod export;
mod growth;
mod live;

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::report::Report;
use estate::{Estate, FEWEST_NODES};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Trial {
    /// CPU and peak memory of `up`, to run every Pod and list them all
    Live,
    /// A day in `run`, autoscaled, with a tenth of the Pods replaced each hour
    Day,
    /// Time and peak memory to load an export whose Pods share little
    Export,
    /// What ten times the Nodes, Pods, watchers or duration cost
    Growth,
}

impl Trial {
    pub fn measure(self, nodes: NonZeroU32) -> Result<Report> {
        let estate = Estate::filling(nodes.get());
        let fewest = FEWEST_NODES * if matches!(self, Self::Growth) { 10 } else { 1 };
        ensure!(
            estate.nodes >= fewest,
            "--largest-nodes must be at least {fewest}, or anti-affine replicas find no room"
        );
        match self {
            Self::Live => live::measure(estate).map(Report::of_towtank),
            Self::Day => day::measure(estate),
            Self::Export => export::measure(estate).map(Report::of_towtank),
            Self::Growth => growth::measure(estate),
        }
    }
}
