//! Plays the same scripts on the real control plane and on towtank, and holds both to the real one's transcripts.
//!
//! docs/testing/differential.md describes the scripts and the modes.

mod api;
mod cleanup;
mod command;
mod events;
mod fields;
mod mask;
mod placeholders;
mod player;
mod script;
mod sides;
mod transcript;

use std::path::Path;
use std::process::ExitCode;
use std::{env, thread};

use anyhow::{Result, bail, ensure};

use script::Script;
use sides::{Purpose, on_reference, on_towtank};

fn main() -> Result<ExitCode> {
    let filters: Vec<_> = env::args().skip(1).collect();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential/scripts");
    let scripts = Script::read_all(&folder, &filters)?;
    ensure!(!scripts.is_empty(), "no script's name contains any of {filters:?}");
    let failures = match env::var("TOWTANK_DIFFERENTIAL").as_deref().unwrap_or("both") {
        "record" => on_reference(&scripts, Purpose::Record)?,
        "reference" => on_reference(&scripts, Purpose::Check)?,
        "towtank" => on_towtank(&scripts),
        "both" => thread::scope(|scope| {
            let towtank = scope.spawn(|| on_towtank(&scripts));
            anyhow::Ok([on_reference(&scripts, Purpose::Check)?, towtank.join().expect("no player panics")].concat())
        })?,
        other => bail!("TOWTANK_DIFFERENTIAL is {other:?}, and not both, towtank, reference or record"),
    };
    if failures.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    println!("These failed: {}", failures.join(", "));
    Ok(ExitCode::FAILURE)
}
