//! `towtank up` as a child process.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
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
        let folder = TempDir::new()?;
        let mut command = Command::new(towtank_binary()?);
        command.arg("up").arg("--kubeconfig").arg(kubeconfig_in(&folder)).args(flags);
        let mut process = Process::spawn(&mut command)?;
        process.wait_for("its kubeconfig", |_| Ok(kubeconfig_in(&folder).metadata()?))?;
        Ok(Self { process, folder })
    }

    pub fn kubeconfig(&self) -> PathBuf {
        kubeconfig_in(&self.folder)
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// Stops it as a service manager would, with SIGTERM.
    pub fn terminate(self) -> Result<Outcome> {
        self.process.terminate()
    }
}

fn kubeconfig_in(folder: &TempDir) -> PathBuf {
    folder.path().join("kubeconfig")
}
