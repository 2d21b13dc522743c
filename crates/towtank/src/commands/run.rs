//! `towtank run`: plays a scenario in virtual time and prints a report.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use towtank_api::audit::Audit;
use towtank_model::Seed;
use towtank_scenario::{Outputs, Report, Scenario, read_audit_policy};
use towtank_server::audit::ImmediateLog;

/// A shorter run shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);
const BAR_STEPS: u64 = 10_000;
const MOST_FAILURES_PRINTED: usize = 24;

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

    /// Write every change to this file, in order, as JSON lines
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,

    /// Write the final state to this file, as a List that -f and `load` read again
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,

    /// Write the final state to this file, as a snapshot of kube-scheduler-simulator
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,

    /// Also write the report to this file, as one page that needs nothing else
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// An audit.k8s.io/v1 Policy, which says which writes are audited
    #[arg(long, value_name = "FILE", requires = "audit_log_path")]
    audit_policy_file: Option<PathBuf>,

    /// Write the audit log to this file, or to standard output for -
    #[arg(long, value_name = "PATH", requires = "audit_policy_file")]
    audit_log_path: Option<PathBuf>,

    /// After the comparison, print each variant's timeline, Pods and Nodes
    #[arg(long)]
    detail: bool,

    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let scenario = Scenario::read(&arguments.scenario, arguments.variant.as_deref(), arguments.seed.map(Seed))?;
    check_outputs(&arguments, &scenario)?;
    let page = arguments.html.as_deref().map(PageFile::prepare).transpose()?;
    let report = play(&arguments, &scenario)?;
    page.map(|page| page.write(&report.html(&scenario, &title(&arguments), &command(&arguments)))).transpose()?;
    // Whoever reads only the report's head has what they wanted.
    if let Some(error) = print(&report, &arguments).err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        return Err(error).context("cannot print the report");
    }
    let failures = report.failures();
    failures.iter().take(MOST_FAILURES_PRINTED).for_each(|failure| eprintln!("failed: {failure}"));
    if failures.len() > MOST_FAILURES_PRINTED {
        eprintln!("... and {} more, which -o json lists", failures.len() - MOST_FAILURES_PRINTED);
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// It is opened before the run, so that a wrong path costs no time, and an older report stays if the run fails.
struct PageFile<'a>(&'a Path);

impl PageFile<'_> {
    fn prepare(path: &Path) -> anyhow::Result<PageFile<'_>> {
        let is_new = path.symlink_metadata().is_err();
        let opened = File::options().append(true).create(true).open(path);
        let tidied = opened.and_then(|_| if is_new { fs::remove_file(path) } else { Ok(()) });
        tidied.map(|()| PageFile(path)).with_context(|| format!("cannot write {}", path.display()))
    }

    fn write(self, page: &str) -> anyhow::Result<()> {
        fs::write(self.0, page).with_context(|| format!("cannot write {}", self.0.display()))
    }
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

fn play(arguments: &Arguments, scenario: &Scenario) -> anyhow::Result<Report> {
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
    let report = scenario.play(outputs, thread::available_parallelism().map_or(1, usize::from))?;
    log.map(|log| log.finish()).transpose()?;
    Ok(report)
}

fn check_outputs(arguments: &Arguments, scenario: &Scenario) -> anyhow::Result<()> {
    let Arguments { journal, dump, snapshot, audit_log_path, .. } = arguments;
    let outputs =
        [("--journal", journal), ("--dump", dump), ("--snapshot", snapshot), ("--audit-log-path", audit_log_path)];
    if let Some(page) = &arguments.html {
        let is_page = |path: &PathBuf| {
            path == page || path.canonicalize().is_ok_and(|path| page.canonicalize().is_ok_and(|page| page == path))
        };
        if is_page(&arguments.scenario) {
            bail!("--html names the scenario itself");
        }
        if let Some((flag, _)) = outputs.iter().find(|(_, path)| path.as_ref().is_some_and(is_page)) {
            bail!("{flag} and --html name the same file");
        }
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

fn print(report: &Report, arguments: &Arguments) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match arguments.output {
        Format::Text if arguments.detail => write!(out, "{report:#}")?,
        Format::Csv => report.write_csv(&mut out)?,
        Format::Text => write!(out, "{report}")?,
        Format::Json => {
            serde_json::to_writer_pretty(&mut out, report)?;
            writeln!(out)?;
        }
    }
    out.flush()
}
