//! What an import did, counted by reason.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wording::count;

/// The text lists this many reasons of each sort, the most frequent first. JSON has them all.
const MOST_REASONS: usize = 12;
const MOST_STAND_INS: usize = 24;

/// How many objects were loaded, changed, made up and skipped, and why.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// By kind.
    pub(crate) loaded: BTreeMap<String, usize>,
    pub(crate) changed: Tally,
    pub(crate) made: Tally,
    pub(crate) skipped: Tally,
    pub(crate) warnings: Tally,
    /// Such as `DaemonSet kube-system/kube-proxy`.
    #[serde(rename = "standIns", default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) stand_ins: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Tally(BTreeMap<String, Line>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Line {
    reason: String,
    count: usize,
    /// The first object or file that the reason held for.
    example: String,
}

impl Tally {
    pub fn add(&mut self, reason: impl Into<String>, subject: impl fmt::Display) {
        let first = |reason: &String| Line { reason: reason.clone(), count: 0, example: subject.to_string() };
        self.0.entry(reason.into()).or_insert_with_key(first).count += 1;
    }

    fn lines(&self) -> Vec<&Line> {
        let mut lines: Vec<&Line> = self.0.values().collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.count));
        lines
    }

    fn write(&self, label: &str, formatter: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.lines();
        for Line { reason, count, example } in lines.iter().take(MOST_REASONS) {
            let such_as = if *count == 1 { "" } else { "such as " };
            write!(formatter, "\n  {label} {count}: {reason} ({such_as}{example})")?;
        }
        if let Some(others) = lines.get(MOST_REASONS..).filter(|others| !others.is_empty()) {
            let total: usize = others.iter().map(|line| line.count).sum();
            write!(formatter, "\n  {label} {total}: for {}", count(others.len(), "other reason"))?;
        }
        Ok(())
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.lines())
    }
}

impl<'de> Deserialize<'de> for Tally {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Tally, D::Error> {
        Ok(Tally(Vec::<Line>::deserialize(input)?.into_iter().map(|line| (line.reason.clone(), line)).collect()))
    }
}

impl Summary {
    /// Each reason for which something was skipped, with an example.
    pub fn skips(&self) -> impl Iterator<Item = String> {
        self.skipped.0.values().map(|line| format!("{} ({})", line.reason, line.example))
    }

    /// The lines that follow the count of what was loaded, each after a line break.
    pub(crate) fn remarks(&self) -> impl fmt::Display {
        let tallies = [
            ("changed", &self.changed),
            ("made", &self.made),
            ("skipped", &self.skipped),
            ("warned of", &self.warnings),
        ];
        fmt::from_fn(move |formatter| {
            tallies.iter().try_for_each(|(label, tally)| tally.write(label, formatter))?;
            self.write_stand_ins(formatter)
        })
    }

    fn write_stand_ins(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (named, others) = self.stand_ins.split_at(self.stand_ins.len().min(MOST_STAND_INS));
        if named.is_empty() {
            return Ok(());
        }
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let total = self.stand_ins.len();
        write!(formatter, "\n  made {total}: a stand-in for a Pod's missing owner ({}{more})", named.join(", "))
    }

    /// Such as `3 objects: 2 Pods, 1 Node`.
    pub(crate) fn totals(&self) -> String {
        let mut kinds: Vec<(&String, &usize)> = self.loaded.iter().collect();
        kinds.sort_by_key(|(_, number)| std::cmp::Reverse(**number));
        let kinds: Vec<String> = kinds.iter().map(|(kind, number)| count(**number, kind)).collect();
        let colon = if kinds.is_empty() { "" } else { ": " };
        format!("{}{colon}{}", count(self.loaded.values().sum(), "object"), kinds.join(", "))
    }
}

/// Several lines, with no break after the last.
impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Loaded {}{}", self.totals(), self.remarks())
    }
}
