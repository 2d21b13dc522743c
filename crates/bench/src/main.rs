//! Measures towtank beside any other control plane, on Linux.
//!
//! Invariants: one control plane works at a time; every reply is checked, and a wrong one ends the run; lower is better
//! in every row.

mod contenders;
mod encoding;
mod floor;
mod kubelets;
mod largest;
mod namespace;
mod report;
mod scenario;
mod statistics;
mod usage;
mod watch;
mod workloads;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;

use contenders::{Contender, External};
use largest::Trial;
use report::Report;
use workloads::{Sizes, Workload};

/// Measures towtank beside another control plane: by default, the real etcd and kube-apiserver.
#[derive(Parser)]
struct Options {
    /// The workloads to run [default: all but page]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Workload>,
    /// Also writes the figures to this file as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// The Nodes of the towtank that has everything on; each runs up to 110 Pods
    #[arg(long, default_value = "30")]
    nodes: NonZeroUsize,
    /// Times `towtank run` on this scenario, in place of the workloads
    #[arg(long, value_name = "FILE", conflicts_with_all = ["only", "kubeconfig"])]
    scenario: Option<PathBuf>,
    /// Flags for `towtank run`, such as --variant NAME
    #[arg(last = true, requires = "scenario")]
    run_flags: Vec<String>,
    /// Measures towtank alone on the largest supported cluster, in place of the workloads
    #[arg(long, value_name = "TRIAL", conflicts_with_all = ["only", "kubeconfig", "scenario"])]
    largest: Option<Trial>,
    /// How many Nodes that cluster has, each with 30 Pods
    #[arg(long, default_value = "5000", requires = "largest")]
    largest_nodes: NonZeroU32,
    #[arg(long, hide = true, exclusive = true)]
    serve_floor: Option<PathBuf>,
    #[command(flatten)]
    sizes: Sizes,
    #[command(flatten, next_help_heading = "Another control plane")]
    external: External,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(folder) = &options.serve_floor {
        return floor::serve(folder);
    }
    let report = match (&options.scenario, options.largest) {
        (Some(path), _) => scenario::play(path, &options.run_flags)?.beside_real_time("playing the scenario")?,
        (None, Some(trial)) => trial.measure(options.largest_nodes)?,
        (None, None) => measure_workloads(&options.only, options.external, options.nodes, &options.sizes)?,
    };
    print!("{report}");
    if let Some(path) = options.json {
        let json = serde_json::json!({"sizes": options.sizes, "rows": report.rows_as_json()});
        std::fs::write(&path, format!("{json:#}\n")).with_context(|| format!("writing {}", path.display()))?;
    }
    Ok(())
}

fn measure_workloads(only: &[Workload], external: External, nodes: NonZeroUsize, sizes: &Sizes) -> Result<Report> {
    let contenders = Contender::all(external, nodes);
    let mut report = Report::new(contenders.iter().map(Contender::name).collect());
    for workload in Workload::chosen(only) {
        for (column, contender) in contenders.iter().enumerate() {
            let step = format!("measuring {workload:?} on {}", contender.name());
            eprintln!("{step}");
            report.add(column, workload.measure(contender, sizes).context(step)?);
        }
    }
    report.add_means();
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_control_plane_must_be_described_in_full() {
        for (arguments, is_valid) in [
            ("", true),
            ("--kubeconfig k --pid 1 --pid-file p", true),
            ("--kubeconfig k --pid-file p --start up --stop down", true),
            ("--kubeconfig k", false),
            ("--pid 1", false),
            ("--kubeconfig k --pid-file p --start up", false),
            ("--kubeconfig k --pid 1 --start up --stop down", false),
            ("--pods 0", false),
            ("--scenario s -- --variant v", true),
            ("-- --variant v", false),
        ] {
            let parsed = Options::try_parse_from(["bench"].into_iter().chain(arguments.split_whitespace()));
            assert_eq!(parsed.is_ok(), is_valid, "{arguments}");
        }
    }
}
