//! A control plane that the command line describes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use tempfile::TempDir;
use towtank_suites::{PATIENCE, Process};

#[derive(Args, Clone)]
#[command(group(ArgGroup::new("processes").multiple(true).requires("kubeconfig")))]
pub struct External {
    /// Its kubeconfig, with a token or a client certificate. Thousands of Pods are created there
    #[arg(long, value_name = "FILE", requires = "processes")]
    kubeconfig: Option<PathBuf>,
    /// One of its processes; repeatable
    #[arg(long = "pid", value_name = "PID", group = "processes", conflicts_with = "start")]
    pids: Vec<u32>,
    /// A file that holds the id of one of its processes; repeatable
    #[arg(long = "pid-file", value_name = "FILE", group = "processes")]
    pid_files: Vec<PathBuf>,
    /// A shell command that starts it in the background. It runs in a new, empty folder each time, and relative
    /// --kubeconfig and --pid-file paths lie in that folder. Without it, the control plane must be running
    #[arg(long, value_name = "COMMAND", requires = "stop", requires = "kubeconfig")]
    start: Option<String>,
    /// A shell command that stops it, run in the same folder
    #[arg(long, value_name = "COMMAND", requires = "start")]
    stop: Option<String>,
    /// It runs a scheduler and controllers, but no node lifecycle controller
    #[arg(long, requires = "start")]
    pub has_controllers: bool,
    /// It also has Nodes and runs their Pods, as with kwok
    #[arg(long, requires = "has_controllers")]
    pub has_kubelets: bool,
}

/// One life of an [`External`]. The stop command runs on drop.
pub struct Started {
    external: External,
    /// The start command, until it has been seen to end.
    starting: Option<Process>,
    folder: Option<TempDir>,
}

impl External {
    pub fn is_given(&self) -> bool {
        self.kubeconfig.is_some()
    }

    pub fn can_start(&self) -> bool {
        self.start.is_some()
    }

    pub fn start(&self) -> Result<Started> {
        let mut started = Started { external: self.clone(), starting: None, folder: None };
        if let Some(command) = &self.start {
            started.folder = Some(TempDir::new()?);
            started.starting = Some(started.shell(command)?);
        }
        Ok(started)
    }
}

impl Started {
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join(self.external.kubeconfig.as_deref().unwrap_or(Path::new("")))
    }

    /// Waits until `attempt` succeeds, unless nothing is starting or the start command has failed.
    pub fn wait_for<T>(&mut self, what: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match &mut self.starting {
            Some(starting) => starting.wait_for(what, |_| attempt()),
            None => attempt(),
        }
    }

    pub fn process_ids(&mut self) -> Result<Vec<u32>> {
        self.finish_starting()?;
        let mut ids = self.external.pids.clone();
        for file in &self.external.pid_files {
            let read = || anyhow::Ok(fs::read_to_string(self.folder().join(file))?.trim().parse::<u32>()?);
            ids.push(read().with_context(|| format!("reading a process id from {}", file.display()))?);
        }
        Ok(ids)
    }

    fn folder(&self) -> &Path {
        self.folder.as_ref().map_or(Path::new("."), TempDir::path)
    }

    fn shell(&self, command: &str) -> Result<Process> {
        Process::spawn(Command::new("sh").args(["-c", command]).current_dir(self.folder()))
    }

    fn finish_starting(&mut self) -> Result<()> {
        if let Some(starting) = self.starting.take() {
            starting.finish(PATIENCE)?.success()?;
        }
        Ok(())
    }

    fn stop(&self) -> Result<()> {
        if let Some(command) = &self.external.stop {
            self.shell(command)?.finish(PATIENCE)?.success()?;
        }
        Ok(())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // A start command that is still at work could launch something after the stop.
        for error in [self.finish_starting(), self.stop()].into_iter().filter_map(Result::err) {
            eprintln!("warning: {error:#}");
        }
    }
}
