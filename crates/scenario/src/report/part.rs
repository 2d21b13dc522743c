//! One shard's part of a report, as a file. It holds all that merging needs, so that takes none of the scenario's files.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use towtank_model::Seed;
use towtank_model::codec::yaml::Position;
use towtank_views::Mark;

use super::{Expectation, Origin, Outcome, Run};
use crate::document::Source;
use crate::file::Identity;
use crate::play::Played;
use crate::{Outputs, Problem, Scenario, Shard};

/// Raise its number when the file changes in shape or in meaning.
const FORMAT: &str = "towtank-part/1";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What [`merge_parts`](crate::merge_parts) reads.
#[derive(Serialize, Deserialize)]
pub struct Part {
    format: String,
    towtank: String,
    checksum: String,
    pub(super) content: Content,
}

/// What every format begins with.
#[derive(Deserialize)]
struct Head {
    #[serde(default)]
    format: String,
    #[serde(default)]
    towtank: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Content {
    pub shard: Shard,
    pub scenario: Identity,
    pub origin: Origin,
    pub expectations: Vec<Expectation>,
    pub played: Vec<Entry>,
}

/// A run in the shape of the JSON report, and beside it what that leaves out or holds in no order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    run: Run,
    sweep: Vec<(String, String)>,
    detail: Option<Outcome>,
    has_costs: bool,
    marks: Vec<Mark>,
}

impl Scenario {
    /// A shard beyond the last run plays nothing, and its part is still needed.
    pub fn play_shard(&self, shard: Shard, origin: Origin, outputs: Outputs, threads: usize) -> Result<Part, Problem> {
        let scenario = self.identity()?;
        let played = self.play_runs(shard, outputs, threads)?.into_iter().map(Entry::from).collect();
        let content = Content { shard, scenario, origin, expectations: self.expectations.clone(), played };
        Ok(Part { format: FORMAT.into(), towtank: VERSION.into(), checksum: content.checksum(), content })
    }
}

impl Part {
    /// As one line of JSON.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut out, self)?;
        writeln!(out)
    }

    pub(super) fn read(path: &Path) -> Result<Part, Problem> {
        let source = Source::read(path)?;
        source.check_is_text()?;
        let refusal = |cause: &str| Problem::in_file(&source.name, cause);
        let unreadable = |error: serde_json::Error| {
            let position = Position { line: error.line(), column: error.column() };
            let place = format!(" at line {} column {}", position.line, position.column);
            let cause = format!("this is not a whole part: {}", error.to_string().trim_end_matches(&place));
            Problem::at(&source.name, position, cause).help("a part is all that `towtank run --shard I/N` prints")
        };
        if source.text.trim().is_empty() {
            return Err(refusal("the file is empty").help("its shard has failed, or has not ended"));
        }
        let Head { format, towtank } = serde_json::from_str(&source.text).map_err(unreadable)?;
        if !format.starts_with("towtank-part/") {
            return Err(refusal("this is not a part").help("a part is what `towtank run --shard I/N` prints"));
        }
        if format != FORMAT || towtank != VERSION {
            let cause = format!("this part is from towtank {towtank} ({format}), and this is {VERSION} ({FORMAT})");
            return Err(refusal(&cause).help("play and merge with one version"));
        }
        let part: Part = serde_json::from_str(&source.text).map_err(unreadable)?;
        if part.checksum != part.content.checksum() {
            return Err(refusal("this part has been changed since it was written"));
        }
        Ok(part)
    }
}

impl Content {
    /// Of the values and not of the file's bytes, so that indenting it does no harm.
    fn checksum(&self) -> String {
        let text = serde_json::to_string(self).expect("every key of a part is text");
        format!("{:016x}", Seed(0).with(&text).0)
    }
}

impl From<Played> for Entry {
    fn from((mut run, mut detail): Played) -> Entry {
        let findings = detail.as_mut().map(|outcome| &mut outcome.findings);
        let (has_costs, marks) =
            findings.map(|findings| (findings.has_costs, std::mem::take(&mut findings.marks))).unwrap_or_default();
        Entry { sweep: std::mem::take(&mut run.sweep), run, detail, has_costs, marks }
    }
}

impl From<Entry> for Played {
    fn from(Entry { run, sweep, mut detail, has_costs, marks }: Entry) -> Played {
        if let Some(Outcome { findings, .. }) = &mut detail {
            (findings.has_costs, findings.marks) = (has_costs, marks);
        }
        (Run { sweep, ..run }, detail)
    }
}
