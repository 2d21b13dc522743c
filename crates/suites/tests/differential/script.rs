//! A script's file: a command on each line, with any YAML after it or indented below it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use towtank_model::Value;
use towtank_model::codec::yaml;

use crate::api::Api;
use crate::command::Command;

pub struct Script {
    /// Also the name of its Namespace.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub line_number: usize,
    pub line: String,
    pub command: Command,
    pub yaml: String,
}

impl Script {
    /// The scripts whose names contain one of `filters`, or all if there are none.
    pub fn read_all(folder: &Path, filters: &[String]) -> Result<Vec<Self>> {
        let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
        paths.retain(|path| filters.is_empty() || filters.iter().any(|filter| name_of(path).contains(filter)));
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))?;
        let mut steps = Vec::new();
        let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).peekable();
        while let Some((line, number)) = lines.next() {
            let mut below = String::new();
            while let Some((line, _)) = lines.next_if(|(line, _)| line.starts_with("  ")) {
                below.extend([&line[2..], "\n"]);
            }
            steps.push(Step::parse(number, line, &below).with_context(|| format!("{}:{number}", path.display()))?);
        }
        Ok(Self { name: name_of(path), path: path.into(), text, steps })
    }

    pub fn has_nodes(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step.command, Command::Node(_)) || step.kinds().any(|kind| kind == "Node"))
    }

    /// Whether other scripts could meet what it makes, such as a Node.
    pub fn reaches_beyond_namespaces(&self, api: &Api) -> bool {
        let is_private = |kind: &str| kind == "Namespace" || api.kind(kind).is_ok_and(|kind| kind.is_namespaced);
        self.has_nodes() || !self.steps.iter().flat_map(Step::kinds).all(|kind| is_private(&kind))
    }
}

impl Step {
    fn parse(line_number: usize, line: &str, below: &str) -> Result<Self> {
        let inline = [" {", " [{"].iter().filter_map(|opening| line.find(opening)).min();
        let (words, inline) = line.split_at(inline.unwrap_or(line.len()));
        let command = Command::try_parse_from(words.split_whitespace())?;
        let yaml = format!("{inline}\n{below}").trim().to_owned();
        ensure!(command.takes_yaml() || yaml.is_empty(), "this command takes no YAML");
        ensure!(!command.takes_yaml() || !yaml.is_empty(), "this command needs YAML, after it or indented below it");
        Ok(Self { line_number, line: line.trim_end().into(), command, yaml })
    }

    /// The kinds of the objects that it makes. Faults in the YAML are reported when the step is played.
    fn kinds(&self) -> impl Iterator<Item = String> {
        let makes_objects = matches!(self.command, Command::Apply | Command::Create);
        let objects = documents(&self.yaml).ok().filter(|_| makes_objects);
        objects.into_iter().flatten().map(|object| object["kind"].text().to_owned())
    }
}

pub fn documents(text: &str) -> Result<Vec<Value>> {
    text.split("\n---\n").map(|document| Ok(yaml::decode_text(document)?.value)).collect()
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
