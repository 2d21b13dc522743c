//! Reads kube-scheduler's decisions from its log.

use std::fs::File;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, ensure};
use towtank_suites::{PATIENCE, wait_for};

use super::Verdict;

pub const FLAGS: [&str; 2] = ["-v=2", "--vmodule=schedule_one=10,eventhandlers=4,binder=4"];

const AWAITS_VOLUMES: &str = "\"BindPodVolumes\"";

pub struct Log {
    file: BufReader<File>,
    /// The whole lines since the last [`Log::forget`].
    lines: Vec<String>,
    partial: String,
}

/// The value of `name=value` or `name="value"`.
fn field<'a>(line: &'a str, name: &str) -> &'a str {
    let rest = line.split_once(&format!(" {name}=")).map_or("", |(_, rest)| rest);
    rest.strip_prefix('"').map_or_else(|| rest.split_whitespace().next(), |rest| rest.split('"').next()).unwrap_or("")
}

impl Log {
    pub fn new(file: File) -> Log {
        Log { file: BufReader::new(file), lines: Vec::new(), partial: String::new() }
    }

    pub fn forget(&mut self) {
        self.lines.clear();
    }

    /// Waits for a line with one of these messages about this object, named `namespace/name` or `name`.
    pub fn wait(&mut self, messages: &[&str], subject: &str) -> Result<String> {
        let quoted = format!("\"{subject}\"");
        wait_for(&format!("{messages:?} about {subject}"), PATIENCE, || {
            while self.file.read_line(&mut self.partial)? > 0 && self.partial.ends_with('\n') {
                self.lines.push(std::mem::take(&mut self.partial));
            }
            let is_wanted = |line: &&String| line.contains(&quoted) && messages.iter().any(|text| line.contains(text));
            self.lines.iter().find(is_wanted).cloned().context("it has not been logged")
        })
    }

    /// Waits for the first attempt on a Pod to end, evictions included. Also returns the node that it was bound to.
    pub fn verdict(&mut self, pod: &str) -> Result<(Verdict, Option<String>)> {
        let ends = ["Successfully bound pod to node", "Unable to schedule pod", "Error scheduling pod", AWAITS_VOLUMES];
        let (end, mut verdict) = (self.wait(&ends, pod)?, Verdict::default());
        verdict.awaits_volumes = end.contains(AWAITS_VOLUMES);
        if !end.contains(ends[0]) && !verdict.awaits_volumes {
            // The only field that may hold quotation marks.
            let (_, message) = end.split_once(" err=").with_context(|| format!("no error in {end}"))?;
            verdict.failure = serde_json::Deserializer::from_str(message).into_iter().next().transpose()?;
            if self.about("the target node for the preemption is determined", "pod", pod).next().is_some() {
                self.wait(&["Async Preemption finished completely"], pod)?;
                let evictions = self.about("Preemptor Pod preempted victim Pod", "preemptor", pod);
                verdict.victims = evictions.map(|line| field(line, "victim").into()).collect();
                verdict.victims.sort();
            }
            return Ok((verdict, None));
        }
        verdict.scores.entry(field(&end, "node").into()).or_default();
        for line in self.about("Plugin scored node for pod", "pod", pod) {
            let scores = verdict.scores.entry(field(line, "node").into()).or_default();
            scores.insert(field(line, "plugin").into(), field(line, "score").parse()?);
        }
        if verdict.awaits_volumes {
            return Ok((verdict, Some(field(&end, "node").into())));
        }
        self.wait(&["Add event for scheduled pod"], pod)?;
        ensure!(field(&end, "feasibleNodes").parse() == Ok(verdict.scores.len()), "scores are missing before {end}");
        Ok((verdict, Some(field(&end, "node").into())))
    }

    fn about(&self, message: &str, role: &str, pod: &str) -> impl Iterator<Item = &String> {
        self.lines.iter().filter(move |line| line.contains(message) && field(line, role) == pod)
    }
}
