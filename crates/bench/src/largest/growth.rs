//! Each job beside a tenth of itself. A ratio of 10 is linear.

use std::time::Duration;

use anyhow::Result;

use super::Estate;
use super::day::{self, DAY};
use crate::contenders::Contender;
use crate::encoding::Encoding;
use crate::report::{Figure, Report};
use crate::workloads::watchers;

/// Long enough for the autoscaler to make room, and for every Pod to run.
const START: Duration = Duration::from_mins(10);
const WATCHERS: usize = 500;

pub fn measure(full: Estate) -> Result<Report> {
    let tenth = Estate::filling(full.nodes.div_ceil(10));
    let (roomy, sparse) = (Estate { nodes: full.nodes * 2, ..full }, Estate { nodes: full.nodes * 2, ..tenth });
    let mut report = Report::new(vec!["ten times".into(), "once".into()]);
    for (name, runs) in [
        ("Nodes and Pods", [(full, START), (tenth, START)]),
        ("Nodes", [(sparse, START), (Estate { nodes: tenth.nodes * 2, ..tenth }, START)]),
        ("Pods", [(roomy, START), (sparse, START)]),
        ("duration", [(tenth, DAY), (tenth, DAY / 10)]),
    ] {
        for (column, (estate, duration)) in runs.into_iter().enumerate() {
            eprintln!("playing {duration:?} of {}", estate.name());
            let played = day::play(estate, duration)?;
            report.add(column, figures(name, played.elapsed, played.peak_bytes));
        }
    }
    for (column, count) in [WATCHERS, WATCHERS / 10].into_iter().enumerate() {
        let cost = watchers::cost_of(&Contender::Towtank, count, Encoding::Json)?;
        report.add(column, figures("watchers", cost.cpu_each_write, cost.peak_bytes));
    }
    Ok(report)
}

fn figures(name: &str, time: Duration, peak_bytes: u64) -> Vec<Figure> {
    vec![
        Figure::milliseconds(format!("{name}: time"), time),
        Figure::mebibytes(format!("{name}: peak memory"), peak_bytes),
    ]
}
