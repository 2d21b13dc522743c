//! Why: what kept idle Nodes alive, who waited longest, and how the runs ended.

use maud::{Markup, html};
use towtank_views::{count, meter, nothing, section, table};

use super::Page;
use crate::report::answer::comparison::MOST_COLUMNS;
use crate::report::answer::{Cause, Unit};
use crate::report::longest_waits::{Ending, LongWait};
use crate::report::{Outcome, text};

const MOST_CAUSES: usize = 12;
const MOST_LINES: usize = 30;
const MOST_WAITS: usize = 6;

impl Page<'_> {
    pub(super) fn causes(&self) -> Markup {
        let columns = self.columns();
        let each = || columns.iter().flat_map(|standing| &standing.idle_causes);
        let causes = Cause::ranked(each(), 1);
        let is_priced = causes.iter().all(|cause| cause.cost.is_some());
        let largest = each().map(|cause| cause.weight(is_priced)).fold(f64::MIN_POSITIVE, f64::max);
        let (unit, measure) = if is_priced { (Unit::Money, "cost") } else { (Unit::Hours, "node-hours") };
        let head = html! {
            th { "Group" } th { "Cause" }
            @for standing in &columns { th.number { (self.name(&standing.variant)) } }
        };
        let rows = html! {
            @for cause in causes.iter().take(MOST_CAUSES) {
                tr {
                    td { (cause.group) }
                    td.name-cell { (cause.description) @if let Some(subject) = &cause.subject { " (" (subject) ")" } }
                    @for standing in &columns {
                        @let own = standing.idle_causes.iter().find(|own| own.is_like(cause));
                        @let weight = own.map_or(0.0, |own| own.weight(is_priced));
                        td.number.bar { (unit.show(weight)) (meter(weight / largest)) }
                    }
                }
            }
        };
        let content = html! {
            @if causes.is_empty() {
                (nothing("The autoscaler kept no idle Node."))
            } @else {
                p.faint { "The " (measure) " of each Node that was used no more than the threshold, by what kept it." }
                (table("Causes", head, rows))
                @if causes.len() > MOST_CAUSES { p.faint { "And " (count(causes.len() - MOST_CAUSES, "smaller cause")) "." } }
            }
        };
        section("causes", "What kept idle Nodes alive", content)
    }

    pub(super) fn longest_waits(&self) -> Markup {
        let content = html! {
            p.faint { "The longest of each workload, with the last reason given while it waited." }
            @for (place, outcome) in self.report.variants.iter().enumerate() {
                div data-variant=(place) {
                    (self.heading_of(outcome))
                    @if outcome.findings.longest_waits.is_empty() {
                        (nothing("No Pod had to wait."))
                    } @else {
                        (table(
                            &format!("Longest waits in {}", self.name(&outcome.name)),
                            html! { th.number.narrow { "Wait" } th.number.narrow { "From" } th { "Pod" } th { "Then" } th { "Reason" } },
                            html! { @for wait in outcome.findings.longest_waits.iter().take(MOST_WAITS) { (wait_row(wait, outcome)) } },
                        ))
                    }
                }
            }
        };
        section("waits", "The longest waits", content)
    }

    /// In words, for paper and for what no chart shows, such as evictions and lost hints.
    pub(super) fn story(&self) -> Markup {
        let told = |outcome: &Outcome| {
            let steps = outcome.steps.iter().map(|step| (step.time, true, step.description.clone()));
            let entries = outcome.findings.timeline.iter().map(|entry| (entry.time, false, text::tell(entry)));
            let mut lines: Vec<_> = steps.chain(entries).collect();
            lines.sort_by_key(|(time, ..)| *time);
            let left_out = lines.len().saturating_sub(MOST_LINES) + outcome.findings.timeline_left_out;
            html! {
                @if lines.is_empty() { (nothing("Nothing happened.")) }
                dl.story {
                    @for (time, is_step, line) in lines.iter().take(MOST_LINES) {
                        dt { (outcome.axis().label(*time)) }
                        dd { @if *is_step { b { "◆ " (line) } } @else { (line) } }
                    }
                }
                @if left_out > 0 { p.faint { "And " (count(left_out, "later happening")) "." } }
            }
        };
        let content = html! {
            div.variants {
                @for (place, outcome) in self.report.variants.iter().enumerate() {
                    div data-variant=(place) { (self.heading_of(outcome)) (told(outcome)) }
                }
            }
        };
        section("story", "Step by step", content)
    }

    pub(super) fn at_the_end(&self) -> Markup {
        let variants = &self.report.variants;
        if variants.len() > MOST_COLUMNS {
            return html! {};
        }
        let head = html! {
            th { span.unseen { "Figure" } }
            @for outcome in variants { th.number { (self.name(&outcome.name)) } }
        };
        let rows = html! {
            @for row in text::side_by_side(variants) {
                tr { th scope="row" { (row[0]) } @for cell in &row[1..] { td.number { (cell) } } }
            }
        };
        let content = html! {
            div.figures { (table("The cluster at the end", head, rows)) }
            @for outcome in variants {
                @for (step, fit) in outcome.steps.iter().filter_map(|step| Some((step, step.fit.as_ref()?))).take(MOST_CAUSES) {
                    h3 { "What still fits in " (self.name(&outcome.name)) " at " (outcome.axis().label(step.time)) }
                    pre { (fit.to_string()) }
                }
            }
        };
        section("end", "At the end", content)
    }
}

fn wait_row(wait: &LongWait, outcome: &Outcome) -> Markup {
    html! {
        tr {
            td.number { b { (Unit::Seconds.show(wait.seconds)) } }
            td.number { (outcome.axis().label(wait.since)) }
            td.name-cell {
                (wait.name)
                div.faint { @if !wait.workload.starts_with("pod/") { (wait.workload) " " } "in " (wait.namespace) }
            }
            td.short {
                @match wait.ending {
                    Ending::Placed => { "placed on " (wait.node.as_deref().unwrap_or_default()) }
                    Ending::Deleted => "deleted",
                    Ending::Pending => "still pending",
                }
            }
            td.prose { (wait.reason) }
        }
    }
}
