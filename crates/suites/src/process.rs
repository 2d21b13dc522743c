//! A child process that cannot outlive its owner.

use std::fmt;
use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::{PATIENCE, wait_for};

/// How much of a failed server's log its error shows.
const LOG_LINES: usize = 20;

/// A running program, killed on drop. Its streams are files, so it never blocks on a full pipe.
pub struct Process {
    command: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// What a program left behind.
pub struct Outcome {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
        let child = command.spawn().with_context(|| format!("starting `{line}`"))?;
        Ok(Self { command: line, child, stdout, stderr })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> Result<String> {
        text_of(&self.stdout)
    }

    /// Its standard error, to read from the start and to follow.
    pub fn log(&self) -> Result<fs::File> {
        Ok(self.stderr.reopen()?)
    }

    /// Waits until `attempt` succeeds, and gives up at once, with the end of the log, if the program fails first.
    pub fn wait_for<T>(&mut self, what: &str, mut attempt: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        let waited = wait_for(what, PATIENCE, || match (attempt(self), self.child.try_wait()?) {
            (Err(error), Some(status)) if !status.success() => {
                Ok(Err(error.context(format!("it ended ({status}) before {what}"))))
            }
            (result, _) => result.map(Ok),
        });
        waited.flatten().with_context(|| format!("`{}`, whose log ends:\n{}", self.command, self.end_of_log()))
    }

    /// Waits for the program to end by itself.
    pub fn finish(mut self, patience: Duration) -> Result<Outcome> {
        let ended = wait_for(&format!("`{}` to end", self.command), patience, || {
            self.child.try_wait()?.ok_or_else(|| anyhow!("it is still running"))
        });
        let (stdout, stderr) = (self.stdout()?, text_of(&self.stderr)?);
        match ended {
            Ok(status) => Ok(Outcome { command: self.command.clone(), status, stdout, stderr }),
            Err(error) => bail!("{error:#}\n{stdout}{stderr}"),
        }
    }

    /// Sends SIGTERM, and waits for the program to end.
    pub fn terminate(mut self) -> Result<Outcome> {
        self.signal(Signal::TERM)?;
        self.finish(PATIENCE)
    }

    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        // Once a child has been waited for, its id may be another process's.
        if self.child.try_wait()?.is_none() {
            kill_process(Pid::from_child(&self.child), signal)?;
        }
        Ok(())
    }

    fn end_of_log(&self) -> String {
        let log = text_of(&self.stderr).unwrap_or_else(|error| error.to_string());
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only when the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("The log of `{}` ends:\n{}", self.command, self.end_of_log());
        }
    }
}

impl Outcome {
    /// The standard output, or an error with everything that was printed if the program failed.
    pub fn success(self) -> Result<String> {
        ensure!(self.status.success(), "{self}");
        Ok(self.stdout)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` ended with {}\n{}{}", self.command, self.status, self.stdout, self.stderr)
    }
}

fn text_of(file: &NamedTempFile) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned())
}
