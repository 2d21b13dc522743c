//! How many times faster than real time `towtank run` plays a scenario.

use std::io::{BufReader, Seek};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use towtank_model::time;

use crate::report::{Figure, Report};
use crate::usage::Processes;

/// How often the peak of memory is read, which the process takes with it when it ends.
const LOOK_INTERVAL: Duration = Duration::from_millis(5);

pub struct Played {
    /// The whole process, from reading the files to printing the report.
    pub elapsed: Duration,
    pub peak_bytes: u64,
    pub report: Value,
}

pub fn play(scenario: &Path, flags: &[String]) -> Result<Played> {
    let (mut command, mut output) = (Command::new(towtank_suites::towtank_binary()?), tempfile::tempfile()?);
    command.arg("run").arg(scenario).args(flags).args(["-o", "json"]).stdout(output.try_clone()?);
    let launched = Instant::now();
    let mut child = command.spawn().context("starting towtank")?;
    let (process, mut peak_bytes) = (Processes::new(vec![child.id()]), 0);
    let status = loop {
        peak_bytes = process.peak_bytes().unwrap_or(peak_bytes);
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(LOOK_INTERVAL),
        }
    };
    let elapsed = launched.elapsed();
    ensure!(status.success(), "towtank run ended with {status}");
    output.rewind()?;
    Ok(Played { elapsed, peak_bytes, report: serde_json::from_reader(BufReader::new(output))? })
}

impl Played {
    /// In the first column stands a control plane on the wall clock, which takes the scenario's duration.
    pub fn beside_real_time(&self, name: &str) -> Result<Report> {
        let mut report = Report::new(vec!["real time".into(), "towtank".into()]);
        for (column, time) in [virtual_time(&self.report)?, self.elapsed].into_iter().enumerate() {
            report.add(column, vec![Figure::seconds(name, time)]);
        }
        Ok(report)
    }
}

fn virtual_time(report: &Value) -> Result<Duration> {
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
