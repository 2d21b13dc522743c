//! `towtank init`: writes a scenario to start from.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// A cluster's export: files or folders, as for `up -f`
    #[arg(required = true, value_name = "EXPORT")]
    exports: Vec<PathBuf>,
    /// Where to write the scenario, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "scenario.yaml")]
    output: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(Arguments { exports, output, force }: Arguments) -> anyhow::Result<ExitCode> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let folder = folder.canonicalize().with_context(|| format!("cannot write {}", output.display()))?;
    let spelled = exports.iter().map(|export| spell(export, &folder, &output)).collect::<anyhow::Result<Vec<_>>>()?;
    let (scenario, summary) = towtank_scenario::starter_scenario(&exports, &spelled)?;
    if output == Path::new("-") {
        output::print(|out| out.write_all(scenario.as_bytes()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let name = output.display();
    match if force { File::create(&output) } else { File::create_new(&output) } {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{name} exists\n help: name another file with -o, print with `-o -`, or replace it with --force")
        }
        file => file
            .and_then(|mut file| file.write_all(scenario.as_bytes()))
            .with_context(|| format!("cannot write {name}"))?,
    }
    output::remark(format_args!(
        "{summary}\n\nWrote {name}. Correct what it marks as assumed, and play it with `towtank run`."
    ));
    Ok(ExitCode::SUCCESS)
}

/// The export as a scenario in `folder` names it. An absolute path stays so.
fn spell(export: &Path, folder: &Path, output: &Path) -> anyhow::Result<String> {
    ensure!(export != Path::new("-"), "a scenario has to name its export: save standard input to a file first");
    let real = export.canonicalize().with_context(|| format!("cannot read {}", export.display()))?;
    ensure!(output.canonicalize().ok().as_ref() != Some(&real), "the scenario would overwrite its own export");
    let path = if export.is_absolute() { export.to_owned() } else { relative(&real, folder) };
    path.to_str().map(str::to_owned).with_context(|| format!("the path {} is not UTF-8", path.display()))
}

/// Both paths are canonical.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.iter().zip(folder).take_while(|(ours, theirs)| ours == theirs).count();
    let up: PathBuf = folder.iter().skip(shared).map(|_| "..").collect();
    let start = if up.as_os_str().is_empty() { Path::new(".") } else { &up };
    start.iter().chain(path.iter().skip(shared)).collect()
}
