//! `towtank run`: plays a scenario in virtual time and prints a report.

use std::io::{self, BufWriter, Write};
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, bail};
use towtank_api::audit::Audit;
use towtank_model::{STACK_BYTES, Seed};
use towtank_scenario::{Outcome, Outputs, Report, Variant, read_audit_policy, read_scenario};
use towtank_server::audit::ImmediateLog;

#[derive(clap::Args)]
pub struct Arguments {
    /// The scenario file
    scenario: PathBuf,

    /// Play only this variant [default: all, side by side]
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,

    /// Use this seed in place of the scenario's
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

    /// An audit.k8s.io/v1 Policy, which says which writes are audited
    #[arg(long, value_name = "FILE", requires = "audit_log_path")]
    audit_policy_file: Option<PathBuf>,

    /// Write the audit log to this file, or to standard output for -
    #[arg(long, value_name = "PATH", requires = "audit_policy_file")]
    audit_log_path: Option<PathBuf>,

    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let report = play(&arguments)?;
    match print(&report, arguments.output) {
        // Whoever reads only the report's head has what they wanted.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print the report"),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn play(arguments: &Arguments) -> anyhow::Result<Report> {
    let mut variants = read_scenario(&arguments.scenario, arguments.variant.as_deref())?;
    check_outputs(arguments, &variants)?;
    let policy = arguments.audit_policy_file.as_deref().map(read_audit_policy).transpose()?;
    let log = arguments.audit_log_path.as_deref().map(ImmediateLog::create).transpose()?.map(Arc::new);
    let audit = policy.zip(log.clone()).map(|(policy, sink)| Audit { policy: Arc::new(policy), sink });
    let outputs = Outputs {
        journal: arguments.journal.as_deref(),
        dump: arguments.dump.as_deref(),
        snapshot: arguments.snapshot.as_deref(),
        audit: audit.as_ref(),
        progress: None,
    };
    for variant in &mut variants {
        variant.seed = arguments.seed.map_or(variant.seed, Seed);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut outcomes = Vec::new();
    while !variants.is_empty() {
        outcomes.extend(play_at_once(variants.drain(..cores.min(variants.len())), outputs)?);
    }
    log.map(|log| log.finish()).transpose()?;
    Ok(Report { variants: outcomes })
}

fn check_outputs(arguments: &Arguments, variants: &[Variant]) -> anyhow::Result<()> {
    let Arguments { journal, dump, snapshot, audit_log_path, .. } = arguments;
    let outputs =
        [("--journal", journal), ("--dump", dump), ("--snapshot", snapshot), ("--audit-log-path", audit_log_path)];
    for (index, (flag, path)) in outputs.iter().enumerate().filter(|(_, (_, path))| path.is_some()) {
        if variants.len() > 1 {
            let names: Vec<&str> = variants.iter().filter_map(|variant| variant.name.as_deref()).collect();
            bail!("{flag} takes one variant: choose it with --variant, from {}", names.join(", "));
        }
        if let Some((earlier, _)) = outputs[..index].iter().find(|(_, other)| other == path) {
            bail!("{earlier} and {flag} name the same file");
        }
    }
    Ok(())
}

fn play_at_once(variants: impl Iterator<Item = Variant>, outputs: Outputs) -> anyhow::Result<Vec<Outcome>> {
    thread::scope(|scope| {
        let start = |variant: Variant| {
            let name = variant.name.clone();
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                match (variant.play(outputs), name) {
                    (Err(problem), Some(name)) => bail!("{problem}\n note: in the variant {name:?}"),
                    (outcome, _) => Ok(outcome?),
                }
            })
        };
        let threads = variants.map(start).collect::<io::Result<Vec<_>>>().context("cannot start a thread")?;
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

fn print(report: &Report, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => write!(out, "{report}")?,
        Format::Json => {
            serde_json::to_writer_pretty(&mut out, report)?;
            writeln!(out)?;
        }
    }
    out.flush()
}
