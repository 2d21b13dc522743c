//! `towtank merge`: joins the parts that `towtank run --shard` printed.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::reporting;

#[derive(clap::Args)]
pub struct Arguments {
    /// What each shard printed, in any order
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    report: reporting::Flags,
}

pub fn run(Arguments { parts, report: flags }: Arguments) -> anyhow::Result<ExitCode> {
    ensure!(!parts.iter().any(|part| flags.is_page(part)), "--html names one of the parts");
    let (report, origin) = towtank_scenario::merge_parts(&parts)?;
    flags.give(&report, &origin)
}
