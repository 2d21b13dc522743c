//! How `run` and `merge` give a report: its form, its page and its exit code.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use towtank_scenario::{Origin, Report};

use crate::output;

const MOST_FAILURES_PRINTED: usize = 24;

#[derive(clap::Args)]
pub struct Flags {
    /// Also write the report to this file, as one page that needs nothing else
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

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

impl Flags {
    pub fn is_page(&self, path: &Path) -> bool {
        self.html.as_ref().is_some_and(|page| {
            path == page || path.canonicalize().is_ok_and(|path| page.canonicalize().is_ok_and(|page| page == path))
        })
    }

    /// Before the run, so that a wrong path costs no time. An older page stays if the run fails.
    pub fn check_page(&self) -> anyhow::Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        let is_new = path.symlink_metadata().is_err();
        let opened = File::options().append(true).create(true).open(path);
        let tidied = opened.and_then(|_| if is_new { fs::remove_file(path) } else { Ok(()) });
        tidied.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn give(&self, report: &Report, origin: &Origin) -> anyhow::Result<ExitCode> {
        if let Some(path) = &self.html {
            fs::write(path, origin.html(report)).with_context(|| format!("cannot write {}", path.display()))?;
        }
        output::print(|out| match self.output {
            Format::Text if self.detail => write!(out, "{report:#}"),
            Format::Text => write!(out, "{report}"),
            Format::Csv => report.write_csv(out),
            Format::Json => {
                serde_json::to_writer_pretty(&mut *out, report)?;
                writeln!(out)
            }
        })?;
        let failures = report.failures();
        for failure in failures.iter().take(MOST_FAILURES_PRINTED) {
            output::remark(format_args!("failed: {failure}"));
        }
        if let Some(rest) = towtank_model::wording::left_out(failures.len(), MOST_FAILURES_PRINTED) {
            output::remark(format_args!("... {rest}"));
        }
        Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
