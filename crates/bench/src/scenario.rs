//! How many times faster than real time `towtank run` plays a scenario.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use towtank_model::time;

use crate::report::{Figure, Report};

/// The time covers the whole process, from reading the files to printing the report. In the first column stands a
/// control plane on the wall clock, which takes the scenario's duration.
pub fn measure(scenario: &Path, flags: &[String]) -> Result<Report> {
    let mut command = Command::new(towtank_suites::towtank_binary()?);
    command.arg("run").arg(scenario).args(flags).args(["-o", "json"]).stderr(Stdio::inherit());
    let launched = Instant::now();
    let output = command.output().context("starting towtank")?;
    let elapsed = launched.elapsed();
    ensure!(output.status.success(), "towtank run ended with {}", output.status);
    let duration = virtual_time(&serde_json::from_slice(&output.stdout)?)?;
    let mut report = Report::new(vec!["real time".into(), "towtank".into()]);
    for (column, time) in [duration, elapsed].into_iter().enumerate() {
        report.add(column, vec![Figure::seconds("playing the scenario", time)]);
    }
    Ok(report)
}

fn virtual_time(report: &Value) -> Result<std::time::Duration> {
    let runs = report["runs"].as_array().map_or(0, Vec::len);
    ensure!(runs == 1, "the scenario has {runs} runs: choose one with `-- --variant NAME --seed N`");
    let read =
        |field: &str| report["variants"][0][field].as_str().and_then(time::parse).context("the report has no times");
    Ok(read("end")?.duration_since(read("start")?).unsigned_abs())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_single_run_has_a_ratio() {
        let variants = json!([{"start": "2026-01-05T00:00:00Z", "end": "2026-01-06T00:00:00Z"}]);
        assert_eq!(virtual_time(&json!({"runs": [{}], "variants": variants})).unwrap().as_secs(), 86_400);
        assert!(virtual_time(&json!({"runs": [{}, {}], "variants": variants})).is_err());
    }
}
