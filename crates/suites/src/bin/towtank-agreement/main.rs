//! Sends the same requests to kube-apiserver and to towtank, and says where the answers differ.
//! See docs/testing/agreement.md.

mod case;
mod compare;
mod documents;
mod generate;
mod manifests;
mod mask;
mod play;
mod report;
mod shrink;
mod sides;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use walkdir::WalkDir;

use crate::case::Case;
use crate::generate::Coverage;
use crate::report::{Results, Threshold, print_example};
use crate::sides::{Batch, Outcome, Sides};

const EVERY_CASE: Threshold = Threshold { overall: 100, each_row: 100, spared: 0 };
const GENERATED: Threshold = Threshold { overall: 99, each_row: 95, spared: 1 };

/// Compares towtank's answers with kube-apiserver's. With no source named: the written cases and 2,000 objects.
#[derive(Parser)]
#[command(bin_name = "tools/real-programs agreement", args_override_self = true)]
struct Options {
    /// Generate objects of these kinds only, such as Pod,Ingress
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    kinds: Vec<String>,
    /// Generate this many objects in all [default: 2000, or 200 for each of --kinds]
    #[arg(long, value_name = "N")]
    objects: Option<usize>,
    /// Which objects are generated
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Play the written cases whose "FILE: TITLE" contains this text, or all of them
    #[arg(long, value_name = "FILTER", num_args = 0..=1, default_missing_value = "")]
    cases: Option<String>,
    /// Apply the manifests in this folder
    #[arg(long, value_name = "DIR")]
    manifests: Option<PathBuf>,
    /// Show an example of this many signatures
    #[arg(long, default_value_t = 20, value_name = "N")]
    show: usize,
    /// Shrink this many of the generated examples, which may need the reference
    #[arg(long, default_value_t = 0, value_name = "N", num_args = 0..=1, default_missing_value = "1000")]
    shrink: usize,
    /// Show only the signatures that contain this text
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
    signature: String,
    /// Ask the reference again for the cases that differ, in case its recorded answer lost a race
    #[arg(long)]
    refresh: bool,
    /// Play only the generated objects that differed when they were last played
    #[arg(long)]
    again: bool,
    /// List the fields that no accepted object had, and why the reference refused objects meant to be valid
    #[arg(long)]
    coverage: bool,
    /// The checkout whose written cases are read
    #[arg(long, default_value = ".", value_name = "DIR")]
    checkout: PathBuf,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let folder = options.checkout.join("crates/suites/agreement");
    let wants_objects = options.objects.is_some() || !options.kinds.is_empty();
    let is_default = !wants_objects && options.cases.is_none() && options.manifests.is_none();
    let mut failures = Vec::new();
    if is_default || options.cases.is_some() {
        let batch = written(&folder.join("cases"), options.cases.as_deref().unwrap_or_default())?;
        failures.extend(options.play_fixed("Written cases", &batch).await?);
    }
    if let Some(folder) = &options.manifests {
        failures.extend(options.play_fixed("Manifests", &manifests::batch(folder)?).await?);
    }
    if is_default || wants_objects {
        failures.extend(options.play_generated().await?);
    }
    println!();
    if !failures.is_empty() {
        println!("FAILED {}", failures.join("; "));
    }
    Ok(ExitCode::from(u8::from(!failures.is_empty())))
}

impl Options {
    async fn play_fixed(&self, title: &str, batch: &Batch) -> Result<Vec<String>> {
        let outcomes = self.outcomes(&mut Sides::new(batch)?, &batch.cases).await?;
        let results = Results { cases: &batch.cases, outcomes: &outcomes };
        for group in self.shown(&results) {
            println!("\n{}", group.heading());
            print_example(group.example.0, group.example.1, false);
        }
        results.print_table(title, |_| String::new());
        let requests = outcomes.iter().flat_map(|outcome| &outcome.refusals);
        let refused = requests.clone().filter(|refusal| refusal.is_some()).count();
        println!("The reference refused {refused} of {} requests.", requests.count());
        Ok(results.failures(&EVERY_CASE))
    }

    async fn play_generated(&self) -> Result<Vec<String>> {
        let count = self.objects.unwrap_or(if self.kinds.is_empty() { 2000 } else { 200 * self.kinds.len() });
        let (batch, plans) = generate::batch(&self.kinds, count, self.seed)?;
        let mut sides = Sides::new(&batch)?;
        let is_wanted = |(place, case): &(usize, &Case)| !self.again || sides.differed_last_time(*place, case);
        let cases: Vec<Case> = batch.cases.iter().enumerate().filter(is_wanted).map(|(_, case)| case.clone()).collect();
        let outcomes = self.outcomes(&mut sides, &cases).await?;
        let results = Results { cases: &cases, outcomes: &outcomes };
        for (place, group) in self.shown(&results).into_iter().enumerate() {
            let mut example = (group.example.0.clone(), group.example.1.clone());
            if place < self.shrink {
                example = shrink::shrink(&mut sides, example.0, example.1).await?;
            }
            println!("\n{}", group.heading());
            print_example(&example.0, &example.1, true);
        }
        if self.again {
            results.print_table("Objects that differed", |_| String::new());
            return Ok(results.failures(&EVERY_CASE));
        }
        let coverage = Coverage::measure(&batch.cases, &plans, &outcomes);
        results.print_table("Generated objects", |row| coverage.columns(row));
        if self.coverage {
            coverage.print_details();
        }
        Ok([results.failures(&GENERATED), coverage.failures()].concat())
    }

    async fn outcomes(&self, sides: &mut Sides<'_>, cases: &[Case]) -> Result<Vec<Outcome>> {
        let outcomes = sides.outcomes(cases).await?;
        let differing: Vec<_> = (0..cases.len()).filter(|place| !outcomes[*place].agrees()).collect();
        if !self.refresh || differing.is_empty() {
            return Ok(outcomes);
        }
        differing.into_iter().for_each(|place| sides.forget(place, &cases[place]));
        sides.outcomes(cases).await
    }

    fn shown<'a>(&self, results: &Results<'a>) -> Vec<report::Group<'a>> {
        let mut groups = results.groups();
        groups.retain(|group| group.example.1.signature.contains(&self.signature));
        if groups.len() > self.show {
            println!("\n# The first {} of {} signatures; --show gives more.", self.show, groups.len());
        }
        groups.truncate(self.show);
        groups
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))
}

fn written(folder: &Path, filter: &str) -> Result<Batch> {
    let mut cases = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            cases.extend(case::parse(&path.strip_prefix(folder)?.display().to_string(), &read(&path)?)?);
        }
    }
    cases.retain(|case| format!("{}: {}", case.row, case.title).contains(filter));
    ensure!(!cases.is_empty(), "no written case matches {filter:?}");
    let mut names = std::collections::BTreeSet::new();
    for case in &cases {
        ensure!(
            names.insert(case.unique_name()),
            "{}: {}: an earlier case has the same requests",
            case.row,
            case.title
        );
    }
    Ok(Batch { cases, ..Batch::default() })
}
