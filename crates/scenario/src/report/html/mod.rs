//! The report as one page to pass on. Its size grows with neither the cluster nor the duration, and it shows no
//! object's contents.

mod answer;
mod causes;
mod over_time;

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use towtank_model::time;
use towtank_views::{REPORT, count, section};

use super::{Outcome, Report};
use crate::Scenario;
use crate::file::{is_private, outline};

const MOST_NOTICES: usize = 40;
const MOST_SEEDS: usize = 20;
const MOST_SCENARIO_LINES: usize = 2000;

/// A report, and how to show its variants' names.
struct Page<'a> {
    report: &'a Report,
    /// The parts of names in which a sweep gave something private, the longest first, each with its stand-in.
    masks: Vec<(String, String)>,
}

/// What the page says of the scenario that a report came from.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    title: String,
    command: String,
    outline: String,
}

impl Report {
    /// `command` is what plays the scenario again.
    pub fn html(&self, scenario: &Scenario, title: &str, command: &str) -> String {
        Origin::new(scenario, title, command).html(self)
    }
}

impl Origin {
    /// `command` is what plays the whole scenario again.
    pub fn new(scenario: &Scenario, title: &str, command: &str) -> Origin {
        Origin { title: title.into(), command: command.into(), outline: outline(&scenario.file) }
    }

    /// The report as one page.
    pub fn html(&self, report: &Report) -> String {
        let swept = report.runs.iter().flat_map(|run| &run.sweep).filter(|(setting, value)| is_private(setting, value));
        let mut seen = BTreeSet::new();
        let numbered = swept.filter(|pair| seen.insert(*pair)).zip(1..);
        let mask = |((setting, value), number): (&(_, _), usize)| {
            (format!("{setting}={value}"), format!("{setting}=#{number}"))
        };
        let mut masks: Vec<_> = numbered.map(mask).collect();
        masks.sort_by_key(|(private, _)| std::cmp::Reverse(private.len()));
        let page = Page { report, masks };
        let body = html! {
            main {
                p.faint { "A what-if report by towtank" }
                h1 { (self.title) }
                p.faint { (page.masked(&report.heading())) }
                (page.answer())
                (page.sweep())
                (page.over_time())
                (page.causes())
                (page.longest_waits())
                (page.story())
                (page.at_the_end())
                (section("repeat", "To repeat it", page.recipe(self)))
            }
        };
        REPORT.document(&self.title, None, body)
    }
}

impl Page<'_> {
    fn masked(&self, text: &str) -> String {
        self.masks.iter().fold(text.to_owned(), |text, (private, mask)| text.replace(private, mask))
    }

    /// A sweep's settings get room to wrap.
    fn name(&self, variant: &Option<String>) -> String {
        self.masked(variant.as_deref().unwrap_or("This run")).replace(',', ", ")
    }

    /// A heading, unless there is nothing to tell it from.
    fn heading_of(&self, outcome: &Outcome) -> Markup {
        html! { @if self.report.answer.len() > 1 { h3 { (self.name(&outcome.name)) } } }
    }

    fn recipe(&self, Origin { command, outline, .. }: &Origin) -> Markup {
        let Report { runs, variants, assumptions, .. } = self.report;
        let seeds: BTreeSet<u64> = runs.iter().map(|run| run.seed).collect();
        let named: Vec<String> = seeds.iter().take(MOST_SEEDS).map(u64::to_string).collect();
        let mut seen = BTreeSet::new();
        let notices: Vec<&String> =
            runs.iter().flat_map(|run| &run.notices).filter(|notice| seen.insert(*notice)).collect();
        let lines: Vec<&str> = outline.lines().collect();
        html! {
            pre { (self.masked(command)) }
            p {
                "towtank " (env!("CARGO_PKG_VERSION")) ", from " (time::format(variants[0].start)) ", with "
                (if seeds.len() == 1 { "seed " } else { "seeds " }) (named.join(", "))
                @if seeds.len() > MOST_SEEDS { " and " (seeds.len() - MOST_SEEDS) " more" }
                ". The same files and seeds give the same figures."
            }
            @if let Some(summary) = &variants[0].import {
                p {
                    "It loaded " (summary.totals()) "."
                    // The remarks can quote what objects hold.
                    @if !summary.remarks().to_string().is_empty() { " The text report lists what the import changed or left out." }
                }
            }
            h3 { "Assumptions" }
            ul {
                @for assumption in assumptions { li { (assumption) } }
                @for notice in notices.iter().take(MOST_NOTICES) { li { "Notice: " (notice) } }
                @if notices.len() > MOST_NOTICES { li { "And " (count(notices.len() - MOST_NOTICES, "more notice")) "." } }
            }
            h3 { "The scenario" }
            p.faint { "Without its comments, the files that it names, and whatever could hold a secret." }
            pre.scenario {
                @for line in lines.iter().take(MOST_SCENARIO_LINES) { (line) "\n" }
                @if lines.len() > MOST_SCENARIO_LINES { "# and " (count(lines.len() - MOST_SCENARIO_LINES, "more line")) }
            }
        }
    }
}
