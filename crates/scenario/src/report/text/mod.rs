//! The report for people: the answer comes before the detail, and long lists are cut.

mod answer;
mod outcome;
mod state;
mod table;
mod timeline;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

pub(super) use state::side_by_side;
pub(super) use timeline::tell;
use towtank_model::time;

use super::answer::comparison::MOST_COLUMNS;
use super::answer::{Run, Unit, by_variant};
use super::{Outcome, Report};
use crate::wording::count;

/// Of several runs this gives only the answer. With `{:#}`, each variant's detail follows.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.variants[..] {
            [only] if self.runs.len() == 1 => self.write_one(out, only),
            _ => self.write_several(out),
        }
    }
}

impl Report {
    fn write_one(&self, out: &mut Formatter, outcome: &Outcome) -> fmt::Result {
        outcome.write_heading(out)?;
        let has_answer = outcome.findings.has_costs || !self.expectations.is_empty();
        if has_answer {
            answer::write(out, &self.answer)?;
            self.write_expectations(out)?;
            self.write_assumptions(out)?;
            outcome.import.iter().try_for_each(|_| writeln!(out))?;
        }
        outcome.write_detail(out, !has_answer)
    }

    fn write_several(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", self.heading())?;
        answer::write(out, &self.answer)?;
        let is_static = self.variants.iter().all(|outcome| !outcome.findings.has_costs);
        if self.answer.len() <= MOST_COLUMNS && (is_static || out.alternate()) {
            state::write_side_by_side(out, &self.variants)?;
        }
        self.write_fits(out)?;
        self.write_pending(out)?;
        self.write_expectations(out)?;
        self.write_assumptions(out)?;
        if !out.alternate() {
            return self.write_remarks(out);
        }
        for outcome in &self.variants {
            writeln!(out, "\n{}", "-".repeat(80))?;
            outcome.write_heading(out)?;
            outcome.write_detail(out, false)?;
        }
        match self.answer.len() - self.variants.len() {
            0 => Ok(()),
            left_out => writeln!(out, "\nFor the detail of the other {}, use --variant.", count(left_out, "variant")),
        }
    }

    pub(super) fn heading(&self) -> String {
        let seconds = self.runs[0].duration_seconds;
        let is_one_length = self.runs.iter().all(|run| run.duration_seconds == seconds);
        let length = if is_one_length { format!(" of {}", Unit::Seconds.show_exactly(seconds)) } else { String::new() };
        let seeds = match self.answer[0].seeds {
            1 => "one seed".into(),
            seeds => format!("{seeds} seeds: figures are means, with the least and the most"),
        };
        let base = self.answer[0].variant.as_ref().filter(|_| self.answer.len() > 1);
        let base = base.map(|first| format!(" Differences are from {first}.")).unwrap_or_default();
        format!("Played {}{length} with {seeds}.{base}", count(self.answer.len(), "variant"))
    }

    fn write_fits(&self, out: &mut Formatter) -> fmt::Result {
        let mut rows = Vec::new();
        for outcome in self.variants.iter().take(MOST_COLUMNS) {
            for (step, fit) in outcome.steps.iter().filter_map(|step| Some((step, step.fit.as_ref()?))) {
                let at = time::format_duration(step.time.duration_since(outcome.start));
                let headline = fit.to_string().lines().take(1).collect();
                rows.push(vec![outcome.name.clone().unwrap_or_default(), at, headline]);
            }
        }
        table::write(out, "What still fits", &[], rows)
    }

    /// A variant that leaves Pods out looks cheap, so the answer says why they are.
    fn write_pending(&self, out: &mut Formatter) -> fmt::Result {
        let row = |run: &Run| Some(vec![run.variant.clone().unwrap_or_default(), run.trouble.clone()?]);
        let rows = by_variant(&self.runs).filter_map(|runs| runs.iter().find_map(row)).take(MOST_COLUMNS);
        table::write(out, "Not running at the end", &[], rows.collect())
    }

    fn write_expectations(&self, out: &mut Formatter) -> fmt::Result {
        let states = [
            (Some(true), "met"),
            (Some(false), "FAILED"),
            (None, "skipped, as the variant to compare with was not played"),
        ];
        let tell = |(met, state)| match self.expectations.iter().filter(|verdict| verdict.met == met).count() {
            0 => None,
            verdicts => Some(format!("{verdicts} {state}")),
        };
        let told: Vec<String> = states.into_iter().filter_map(tell).collect();
        if told.is_empty() { Ok(()) } else { writeln!(out, "\nExpectations: {}.", told.join(", ")) }
    }

    fn write_assumptions(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out)?;
        self.assumptions.iter().try_for_each(|assumption| writeln!(out, "{assumption}"))
    }

    /// What of the detail bears on the answer: what the import changed, and each run's notices.
    fn write_remarks(&self, out: &mut Formatter) -> fmt::Result {
        let import = self.variants.first().and_then(|outcome| outcome.import.as_ref());
        if let Some(summary) = import.filter(|summary| !summary.remarks().to_string().is_empty()) {
            writeln!(out, "\n{summary}")?;
        }
        let mut seen = BTreeSet::new();
        let notices = self.runs.iter().flat_map(|run| &run.notices).filter(|notice| seen.insert(*notice));
        table::write(out, "Notices", &[], notices.map(|notice| vec![notice.clone()]).collect())
    }
}
