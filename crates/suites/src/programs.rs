//! Where the programs are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The folder that holds kubectl, Helm, etcd and Kubernetes' servers.
pub fn programs_folder() -> Result<PathBuf> {
    let folder = env::var_os("TOWTANK_PROGRAMS");
    Ok(folder.context("TOWTANK_PROGRAMS is not set: run this through tools/real-programs")?.into())
}

/// A real program that inherits no settings, such as a proxy or a kubeconfig, from the user.
pub(crate) fn real_program(name: &str) -> Result<Command> {
    let path = programs_folder()?.join(name);
    ensure!(path.is_file(), "{} is missing: see tools/real-programs install", path.display());
    let mut command = Command::new(path);
    command.env_clear();
    Ok(command)
}

/// The binary that `TOWTANK_BINARY` names, or else the one that was built with the running program.
pub fn towtank_binary() -> Result<PathBuf> {
    if let Some(path) = env::var_os("TOWTANK_BINARY") {
        return Ok(std::path::absolute(path)?);
    }
    // Cargo puts a binary beside the others, and a test one folder further down.
    let running = env::current_exe()?;
    let mut candidates = running.ancestors().skip(1).take(2).map(|folder: &Path| folder.join("towtank"));
    candidates.find(|path| path.is_file()).context("towtank is not built: build it, or name it in TOWTANK_BINARY")
}
