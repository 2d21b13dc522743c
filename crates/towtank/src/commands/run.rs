//! `towtank run`: plays a scenario in virtual time and prints a report.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use towtank_api::audit::Audit;
use towtank_model::Seed;
use towtank_scenario::{Origin, Outputs, Problem, Scenario, Shard, read_audit_policy};
use towtank_server::audit::ImmediateLog;

use super::reporting;
use crate::output;

/// A shorter run shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);
const BAR_STEPS: u64 = 10_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The scenario file
    scenario: PathBuf,

    /// Play only this variant [default: all, side by side]
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,

    /// Play only this seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Play the I-th of N shares of the variants and seeds, counted from 1, and print a part for `towtank merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["html", "detail", "output"])]
    #[arg(conflicts_with_all = ["journal", "dump", "snapshot", "audit_policy_file", "audit_log_path"])]
    shard: Option<Shard>,

    /// Write every change to this file, in order, as JSON lines
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,

    /// Write the final state to this file, as a List that -f and `load` read again
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,

    /// Write the final state to this file, as a snapshot of kube-scheduler-simulator
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,

    /// An audit.k8s.io/v1 Policy, which says which writes are audited
    #[arg(long, value_name = "FILE", requires = "audit_log_path")]
    audit_policy_file: Option<PathBuf>,

    /// Write the audit log to this file, or to standard output for -
    #[arg(long, value_name = "PATH", requires = "audit_policy_file")]
    audit_log_path: Option<PathBuf>,

    #[command(flatten)]
    report: reporting::Flags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let scenario = Scenario::read(&arguments.scenario, arguments.variant.as_deref(), arguments.seed.map(Seed))?;
    check_outputs(&arguments, &scenario)?;
    arguments.report.check_page()?;
    let origin = Origin::new(&scenario, &title(&arguments), &command(&arguments));
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let Some(shard) = arguments.shard else {
        let report = with_outputs(&arguments, |outputs| scenario.play(outputs, threads))?;
        return arguments.report.give(&report, &origin);
    };
    if shard.runs(scenario.runs()).len() == 0 {
        output::notice(format_args!("shard {shard} has nothing to play, as there are more shards than runs"));
    }
    let part = with_outputs(&arguments, |outputs| scenario.play_shard(shard, origin, outputs, threads))?;
    output::print(|out| part.write(out))?;
    Ok(ExitCode::SUCCESS)
}

/// The file's name, or its folder's if the file is only called `scenario`.
fn title(arguments: &Arguments) -> String {
    let path = std::path::absolute(&arguments.scenario).unwrap_or_default();
    let name = path.file_stem().filter(|stem| *stem != "scenario").or_else(|| path.parent()?.file_name());
    name.map_or("scenario".into(), |name| name.to_string_lossy().into())
}

/// What plays the same again.
fn command(Arguments { scenario, variant, seed, .. }: &Arguments) -> String {
    let quoted =
        |word: &str| match word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=,".contains(letter)) {
            true => word.to_owned(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
    let variant = variant.as_deref().map(|name| format!(" --variant {}", quoted(name))).unwrap_or_default();
    let seed = seed.map(|seed| format!(" --seed {seed}")).unwrap_or_default();
    format!("towtank run {}{variant}{seed}", quoted(&scenario.to_string_lossy()))
}

fn with_outputs<T>(arguments: &Arguments, play: impl FnOnce(Outputs) -> Result<T, Problem>) -> anyhow::Result<T> {
    let policy = arguments.audit_policy_file.as_deref().map(read_audit_policy).transpose()?;
    let log = arguments.audit_log_path.as_deref().map(ImmediateLog::create).transpose()?.map(Arc::new);
    let audit = policy.zip(log.clone()).map(|(policy, sink)| Audit { policy: Arc::new(policy), sink });
    // It draws only where standard error is a terminal.
    let bar = ProgressBar::new(BAR_STEPS).with_finish(ProgressFinish::AndClear);
    bar.set_style(ProgressStyle::with_template("Playing {bar:40} {percent}%, about {eta} left")?);
    let show = |share: f64| {
        if bar.elapsed() > PATIENCE {
            bar.set_position((share * BAR_STEPS as f64) as u64);
        }
    };
    let outputs = Outputs {
        journal: arguments.journal.as_deref(),
        dump: arguments.dump.as_deref(),
        snapshot: arguments.snapshot.as_deref(),
        audit: audit.as_ref(),
        progress: Some(&show),
    };
    let played = play(outputs)?;
    log.map(|log| log.finish()).transpose()?;
    Ok(played)
}

fn check_outputs(arguments: &Arguments, scenario: &Scenario) -> anyhow::Result<()> {
    let Arguments { journal, dump, snapshot, audit_log_path, .. } = arguments;
    let outputs =
        [("--journal", journal), ("--dump", dump), ("--snapshot", snapshot), ("--audit-log-path", audit_log_path)];
    if arguments.report.is_page(&arguments.scenario) {
        bail!("--html names the scenario itself");
    }
    let is_page = |path: &Option<PathBuf>| path.as_ref().is_some_and(|path| arguments.report.is_page(path));
    if let Some((flag, _)) = outputs.iter().find(|(_, path)| is_page(path)) {
        bail!("{flag} and --html name the same file");
    }
    for (index, (flag, path)) in outputs.iter().enumerate().filter(|(_, (_, path))| path.is_some()) {
        if scenario.names().count() > 1 {
            let names: Vec<&str> = scenario.names().take(12).collect();
            let others = if scenario.names().count() > names.len() { " and others" } else { "" };
            bail!("{flag} takes one variant: choose it with --variant, from {}{others}", names.join(", "));
        }
        if scenario.runs() > 1 {
            bail!("{flag} takes one seed: choose it with --seed");
        }
        if let Some((earlier, _)) = outputs[..index].iter().find(|(_, other)| other == path) {
            bail!("{earlier} and {flag} name the same file");
        }
    }
    Ok(())
}
