//! What the real control plane answered to a script: each command after `> `, and its output indented below.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::script::Script;

/// The lines that each step printed.
pub struct Transcript(pub Vec<Vec<String>>);

impl Transcript {
    pub fn read(script: &Script) -> Result<Self> {
        let text = fs::read_to_string(path_of(script)).context("reading its transcript: has it been recorded?")?;
        let (mut commands, mut outputs) = (Vec::new(), Vec::<Vec<_>>::new());
        for line in text.lines() {
            match (line.split_at_checked(2), outputs.last_mut()) {
                (Some(("> ", command)), _) => {
                    commands.push(command);
                    outputs.push(Vec::new());
                }
                (Some(("  ", printed)), Some(output)) => output.push(printed.into()),
                _ => bail!("its transcript has the stray line {line:?}"),
            }
        }
        let is_current = script.steps.iter().map(|step| &step.line).eq(commands);
        ensure!(is_current, "its transcript has other commands: record it again");
        Ok(Self(outputs))
    }

    pub fn write(&self, script: &Script) -> Result<()> {
        let mut text = String::new();
        for (step, output) in script.steps.iter().zip(&self.0) {
            text.extend(["> ", &step.line, "\n"]);
            text.extend(output.iter().flat_map(|line| ["  ", line, "\n"]));
        }
        Ok(fs::write(path_of(script), text)?)
    }
}

pub fn compare(expected: &[String], found: &[String]) -> Result<()> {
    let marked = |lines: &[String], others: &[String], mark: char| -> String {
        lines.iter().map(|line| format!("\n  {} {line}", if others.contains(line) { ' ' } else { mark })).collect()
    };
    ensure!(expected == found, "\nexpected:{}\nfound:{}", marked(expected, found, '-'), marked(found, expected, '+'));
    Ok(())
}

fn path_of(script: &Script) -> PathBuf {
    script.path.with_extension("transcript")
}
