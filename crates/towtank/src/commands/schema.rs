//! `towtank schema`

use std::process::ExitCode;

use crate::output;

pub fn run() -> anyhow::Result<ExitCode> {
    let schema: serde_json::Value = towtank_scenario::scenario_schema().to_string().parse()?;
    output::print(|out| writeln!(out, "{schema:#}"))?;
    Ok(ExitCode::SUCCESS)
}
