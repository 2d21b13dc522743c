//! Counts outcomes by row, judges them, and groups their differences.

use std::collections::BTreeMap;

use crate::case::Case;
use crate::compare::Difference;
use crate::sides::Outcome;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub cases: usize,
    pub agreeing: usize,
    pub to_the_letter: usize,
}

impl Tally {
    fn add(&mut self, outcome: &Outcome) {
        self.cases += 1;
        self.agreeing += usize::from(outcome.agrees());
        self.to_the_letter += usize::from(outcome.differences.is_empty());
    }
}

/// Rounded down, so that 100% means all.
pub fn percent(part: usize, whole: usize) -> String {
    format!("{:.1}%", (part * 1000 / whole.max(1)) as f64 / 10.0)
}

/// The least shares, in percent, that must agree.
pub struct Threshold {
    pub overall: usize,
    pub each_row: usize,
    /// So many cases of a row may always differ, since a share of a few cases says little.
    pub spared: usize,
}

pub struct Results<'a> {
    pub cases: &'a [Case],
    pub outcomes: &'a [Outcome],
}

/// The differences of one signature.
pub struct Group<'a> {
    pub rows: BTreeMap<&'a str, usize>,
    pub count: usize,
    /// The one whose case is shortest.
    pub example: (&'a Case, &'a Difference),
}

impl<'a> Results<'a> {
    fn tallies(&self) -> (BTreeMap<&'a str, Tally>, Tally) {
        let (mut rows, mut all) = (BTreeMap::<_, Tally>::new(), Tally::default());
        for (case, outcome) in self.cases.iter().zip(self.outcomes) {
            rows.entry(case.row.as_str()).or_default().add(outcome);
            all.add(outcome);
        }
        (rows, all)
    }

    /// `more` gives further columns for a row, for the heading (`""`) and for `all`.
    pub fn print_table(&self, title: &str, more: impl Fn(&str) -> String) {
        println!("\n{title:<40} {:>6} {:>7} {:>7} {:>14}{}", "cases", "differ", "agree", "to the letter", more(""));
        let (rows, all) = self.tallies();
        for (row, Tally { cases, agreeing, to_the_letter }) in rows.into_iter().chain([("all", all)]) {
            let [share, exact] = [agreeing, to_the_letter].map(|part| percent(part, cases));
            println!("{row:<40} {cases:>6} {:>7} {share:>7} {exact:>14}{}", cases - agreeing, more(row));
        }
    }

    /// A line for each share that is under its threshold.
    pub fn failures(&self, threshold: &Threshold) -> Vec<String> {
        let (rows, all) = self.tallies();
        let judged = rows.into_iter().map(|(row, tally)| (row, tally, threshold.each_row));
        let failed = judged.chain([("all", all, threshold.overall)]);
        let failed = failed.filter(|(_, tally, least)| {
            tally.agreeing * 100 < tally.cases * least && tally.cases - tally.agreeing > threshold.spared
        });
        let line =
            |(row, tally, least): (_, Tally, _)| format!("{row} {}/{} is under {least}%", tally.agreeing, tally.cases);
        failed.map(line).collect()
    }

    /// Differences of substance before those of wording, and the most frequent first.
    pub fn groups(&self) -> Vec<Group<'a>> {
        let mut groups = BTreeMap::new();
        let size = |(case, difference): (&Case, &Difference)| {
            case.requests[..=difference.request].iter().map(|request| request.body.len() + 50).sum::<usize>()
        };
        for (case, outcome) in self.cases.iter().zip(self.outcomes) {
            for difference in &outcome.differences {
                let example = (case, difference);
                let group =
                    groups.entry(&difference.signature).or_insert(Group { rows: BTreeMap::new(), count: 0, example });
                group.count += 1;
                *group.rows.entry(&case.row).or_default() += 1;
                if size(example) < size(group.example) {
                    group.example = example;
                }
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| (group.example.1.is_wording, std::cmp::Reverse(group.count)));
        groups
    }
}

impl Group<'_> {
    pub fn heading(&self) -> String {
        let rows: Vec<_> = self.rows.iter().take(6).map(|(row, count)| format!("{row} {count}")).collect();
        let more = if self.rows.len() > rows.len() { ", ..." } else { "" };
        format!("# {}× {} ({}{more})", self.count, self.example.1.signature, rows.join(", "))
    }
}

/// Prints a case up to the request that differs. With `is_whole`, it can be pasted into a file of written cases.
pub fn print_example(case: &Case, difference: &Difference, is_whole: bool) {
    let cut = |text: &str, most| text.chars().take(most).collect::<String>();
    println!("== {}{}", case.title, if case.is_alone && is_whole { " (alone)" } else { "" });
    if is_whole {
        let is_shown = |request: &&crate::case::Request| request.method != "GET" || request.awaited().next().is_some();
        case.requests[..difference.request].iter().filter(is_shown).for_each(|request| print!("{request}"));
        print!("{}", case.requests[difference.request]);
    } else {
        println!("{}", cut(case.requests[difference.request].to_string().trim_end(), 600));
    }
    for (side, text) in [("reference", &difference.expected), ("towtank  ", &difference.ours)] {
        println!("#   {side} {}", cut(text, 900).replace('\n', "\\n"));
    }
}
