//! `towtank envtest`, and the two programs that it installs. Both are links to this binary, which goes by their names.

pub mod etcd;
mod fixed_flags;
pub mod kube_apiserver;
mod own_objects;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, bail};

use crate::output;

/// How long a program outlives a test that died without stopping it.
const ORPHAN_CHECK: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for KUBEBUILDER_ASSETS; its full path is printed
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: Arguments) -> anyhow::Result<ExitCode> {
    let made = fs::create_dir_all(&folder).and_then(|()| folder.canonicalize());
    let folder = made.with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let towtank = env::current_exe().context("cannot find towtank's own file")?;

    let programs = [etcd::NAME, kube_apiserver::NAME].map(|name| folder.join(name));
    let is_ours = |path: &Path| {
        let is_towtank = |target: PathBuf| {
            target.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"towtank")) || target == towtank
        };
        path.read_link().is_ok_and(is_towtank)
    };
    if let Some(other) = programs.iter().find(|path| path.exists() && !is_ours(path)) {
        bail!("{} is another program, and is left alone: choose a new folder", other.display());
    }
    programs.iter().try_for_each(|program| link(&towtank, program))?;

    let kubectl = folder.join("kubectl");
    if !kubectl.exists() {
        match find_kubectl() {
            Some(found) => link(&found, &kubectl)?,
            None => output::notice("there is no kubectl on the PATH, so tests that run it will fail"),
        }
    }
    output::print(|out| writeln!(out, "{}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}

/// Replaces the old link in one step, as other packages' tests may be using it.
fn link(target: &Path, path: &Path) -> anyhow::Result<()> {
    let new = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |new| symlink(target, new));
    new.and_then(|new| Ok(new.persist(path)?)).with_context(|| format!("cannot make the link {}", path.display()))
}

/// A link that it finds is not followed: version managers go by the name that they are called by.
fn find_kubectl() -> Option<PathBuf> {
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let found = env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join("kubectl")).find(runs)?;
    std::path::absolute(found).ok()
}

/// The command line as Go's programs read it: envtest's templates leave empty arguments, and `_` in a flag's name is `-`.
fn command_line() -> impl Iterator<Item = std::ffi::OsString> {
    env::args_os().filter(|argument| !argument.is_empty()).map(|argument| match argument.to_str() {
        Some(flag) if flag.starts_with("--") => {
            let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
            (name.replace('_', "-") + value).into()
        }
        _ => argument,
    })
}

/// Ends on a signal, or when the test has died: envtest gives each program a process group that Ctrl-C misses.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (signal, test) = (super::serving::stop_signal()?, parent_id());
    // Linux's signal for a parent's death follows the thread that forked, which Go may end at any time.
    let orphaned = async move {
        while parent_id() == test {
            tokio::time::sleep(ORPHAN_CHECK).await;
        }
    };
    Ok(async {
        tokio::select! {
            () = signal => {}
            () = orphaned => {}
        }
    })
}
