//! `towtank up` as a child process.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use rustix::process::Signal;
use tempfile::TempDir;

use crate::{Outcome, Process, towtank_binary};

/// A live towtank, killed on drop.
pub struct Towtank {
    process: Process,
    folder: TempDir,
}

impl Towtank {
    /// Runs `towtank up` with `flags`, and returns when it is ready.
    pub fn start(flags: &[&str]) -> Result<Self> {
        Self::start_by(Command::new(towtank_binary()?), flags)
    }

    /// The same through a `command` that becomes towtank, such as a shell that sets a limit first.
    pub fn start_by(mut command: Command, flags: &[&str]) -> Result<Self> {
        let folder = TempDir::new()?;
        command.arg("up").arg("--kubeconfig").arg(kubeconfig_in(&folder)).args(flags);
        let mut process = Process::spawn(&mut command)?;
        process.wait_for("its kubeconfig", |_| Ok(kubeconfig_in(&folder).metadata()?))?;
        Ok(Self { process, folder })
    }

    pub fn kubeconfig(&self) -> PathBuf {
        kubeconfig_in(&self.folder)
    }

    /// As it printed it.
    pub fn page_link(&mut self) -> Result<String> {
        self.process.wait_for("the page's link", |process| {
            let printed = process.stdout()?;
            let link = printed.split_once("in a browser at ").and_then(|(_, rest)| rest.split_once('\n'));
            Ok(link.context("it has printed none")?.0.to_owned())
        })
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        self.process.signal(signal)
    }

    /// See [`memory_bytes`].
    pub fn memory_mebibytes(&self, name: &str) -> Result<u64> {
        Ok(memory_bytes(self.process_id(), name)? >> 20)
    }

    /// Stops it as a service manager would, with SIGTERM.
    pub fn terminate(self) -> Result<Outcome> {
        self.process.terminate()
    }
}

/// A figure of `/proc/PID/status`, such as `VmRSS` or its peak `VmHWM`.
pub fn memory_bytes(process_id: u32, name: &str) -> Result<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process_id}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(name)).with_context(|| format!("no {name}"))?;
    Ok(line.trim_matches(|letter: char| !letter.is_ascii_digit()).parse::<u64>()? << 10)
}

fn kubeconfig_in(folder: &TempDir) -> PathBuf {
    folder.path().join("kubeconfig")
}
