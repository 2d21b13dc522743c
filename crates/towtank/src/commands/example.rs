//! `towtank example`: writes the manual's examples, for whoever has only the binary.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, bail};
use towtank_model::names;

use crate::output;

/// Each file's path within `FOLDER`, and its content.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// As in the repository, so that the manual's paths hold in both.
const FOLDER: &str = "examples";

#[derive(clap::Args)]
pub struct Arguments {
    /// The examples to write [default: list them, and write nothing]
    #[arg(value_name = "NAME", group = "chosen")]
    names: Vec<String>,
    /// Write every example
    #[arg(long, group = "chosen")]
    all: bool,
    /// Replace files that differ
    #[arg(long, requires = "chosen")]
    force: bool,
}

pub fn run(Arguments { names, all, force }: Arguments) -> anyhow::Result<ExitCode> {
    if names.is_empty() && !all {
        return list();
    }
    let known = Vec::from_iter(known_names());
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let help = names::suggestion(unknown, &known).unwrap_or("`towtank example` lists them".into());
        bail!("no example is named {unknown:?}\n help: {help}");
    }
    let chosen = FILES.iter().filter(|(path, _)| all || names.iter().any(|name| name == name_of(path)));
    let files: Vec<(PathBuf, &[u8])> = chosen.map(|(path, bytes)| (Path::new(FOLDER).join(path), *bytes)).collect();
    let mut lacking = Vec::new();
    for (path, content) in &files {
        match fs::read(path) {
            Ok(found) if found == *content => {}
            Ok(_) if !force => bail!("{} differs from the example\n help: replace it with --force", path.display()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => bail!("cannot write {}: {error}", path.display()),
            _ => lacking.push((path, content)),
        }
    }
    for (path, content) in lacking {
        let written = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, content));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    output::print(|out| files.iter().try_for_each(|(path, _)| writeln!(out, "{}", path.display())))?;
    Ok(ExitCode::SUCCESS)
}

fn list() -> anyhow::Result<ExitCode> {
    let width = known_names().into_iter().map(str::len).max().unwrap_or(0);
    let line = |name| {
        let own = FILES.iter().map(|(path, _)| *path).filter(|path| name_of(path) == name);
        let files: Vec<&str> = own.map(|path| path.split_once('/').map_or(path, |(_, within)| within)).collect();
        format!("{name:width$}  {}", files.join(" "))
    };
    output::print(|out| known_names().into_iter().try_for_each(|name| writeln!(out, "{}", line(name))))?;
    Ok(ExitCode::SUCCESS)
}

fn known_names() -> BTreeSet<&'static str> {
    FILES.iter().map(|(path, _)| name_of(path)).collect()
}

/// Its folder, or a lone file's stem.
fn name_of(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap_or(path)
}
