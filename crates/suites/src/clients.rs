//! The real command-line clients, pointed at one cluster.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::programs::real_program;
use crate::{PATIENCE, Process};

/// Makes commands that share a new, empty home, which is also their working folder.
pub struct Clients {
    kubeconfig: PathBuf,
    home: TempDir,
}

impl Clients {
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        Ok(Self { kubeconfig: kubeconfig.into(), home: TempDir::new()? })
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// `kubectl` or `helm`, ready for its arguments.
    pub fn command(&self, program: &str) -> Result<Command> {
        let mut command = real_program(program)?;
        // `kubectl diff` looks for `diff` on the PATH.
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.home()).current_dir(self.home()).arg("--kubeconfig").arg(&self.kubeconfig);
        Ok(command)
    }

    /// The body of a successful GET.
    pub fn get(&self, path: &str) -> Result<String> {
        Process::spawn(self.command("kubectl")?.args(["get", "--raw", path]))?.finish(PATIENCE)?.success()
    }
}
