//! The answer: the variants side by side, and a sweep's cost against its waiting.

use maud::{Markup, html};
use towtank_views::{Point, Scatter, Tone, badge, count, section, table, tile};

use super::Page;
use crate::report::answer::comparison::{MOST_COLUMNS, Row, cells, expense, mean, notable, rows};
use crate::report::answer::{Measure, Standing, by_variant};

const MOST_VERDICTS: usize = 24;

impl Page<'_> {
    /// The first variant comes first.
    pub(super) fn columns(&self) -> Vec<&Standing> {
        let all = &self.report.answer;
        if all.len() > MOST_COLUMNS { notable(all) } else { all.iter().collect() }
    }

    pub(super) fn answer(&self) -> Markup {
        let (columns, expense) = (self.columns(), expense(&self.report.answer));
        let (differing, alike) = split(&columns);
        let troubles = by_variant(&self.report.runs).filter_map(|runs| runs.iter().find(|run| run.trouble.is_some()));
        let details = html! {
            @for other in &columns[1..] { p.lead { (self.finding(other, columns[0], expense)) } }
            @for run in troubles.take(MOST_COLUMNS) {
                p {
                    (badge(Tone::Warning, "Not running at the end"))
                    @if run.variant.is_some() { " of " (self.name(&run.variant)) } ": " (run.trouble.as_deref().unwrap_or_default())
                }
            }
            @if self.report.answer.len() > MOST_COLUMNS {
                p.faint { "These are the first variant, the cheapest, and that with the shortest waits." }
            }
            div.figures {
                @if !differing.is_empty() { div.differences { (self.differences(&columns, &differing)) } }
                @if !alike.is_empty() {
                    (table(
                        "Figures that do not differ",
                        html! { th colspan="2" { @if columns.len() > 1 { "The same in each" } @else { "Figures" } } },
                        html! { @for row in &alike { tr { (row_label(row)) td.number { (cells(columns[0], &row.figure)[0]) } } } },
                    ))
                }
            }
            (self.expectations())
        };
        html! {
            dl.tiles {
                @if let [only] = columns[..] {
                    @for measure in [expense, Measure::P99Wait, Measure::PeakNodes, Measure::PendingPods] {
                        (tile(measure.label(), show(only, measure), ""))
                    }
                } @else {
                    @for standing in &columns {
                        @let value = html! { (show(standing, expense)) " " small { (expense.label().to_lowercase()) } };
                        @let detail = format!("p99 wait {}, {} left pending", show(standing, Measure::P99Wait), show(standing, Measure::PendingPods));
                        (tile(&self.name(&standing.variant), value, detail))
                    }
                }
            }
            (section("answer", "The answer", details))
        }
    }

    fn differences(&self, columns: &[&Standing], rows: &[Row]) -> Markup {
        let head = html! {
            th { "What differs" }
            @for (place, standing) in columns.iter().enumerate() {
                th.number { (self.name(&standing.variant)) }
                @if place > 0 { th { "Difference" } }
            }
        };
        let body = html! {
            @for row in rows {
                tr {
                    (row_label(row))
                    @for (place, standing) in columns.iter().enumerate() {
                        @let [value, difference] = cells(standing, &row.figure);
                        td.number { (value) }
                        @if place > 0 { td.short { b { (difference.replacen('-', "−", 1)) } } }
                    }
                }
            }
        };
        table("Figures that differ", head, body)
    }

    /// Such as "b costs 12% less than a. Its p99 wait is 30s longer, and its mean wait 4s longer."
    fn finding(&self, other: &Standing, first: &Standing, expense: Measure) -> Markup {
        let change = |measure: Measure, [less, more]: [&str; 2]| {
            let [_, difference] = cells(other, &measure.whole());
            let (size, noise) = difference.get(1..)?.split_once(", ").unwrap_or((&difference[1..], ""));
            let noise = if noise.is_empty() { String::new() } else { format!(" ({noise})") };
            Some(format!("{size} {}{noise}", if difference.starts_with('-') { less } else { more }))
        };
        let (verb, words) = if expense == Measure::Cost {
            ("costs", ["less", "more"])
        } else {
            ("uses", ["fewer node-hours", "more node-hours"])
        };
        html! {
            b { (self.name(&other.variant)) } " " (verb) " "
            @match change(expense, words) {
                Some(change) => { b { (change) } " than " }
                None => @if expense == Measure::Cost { "the same as " } @else { "as many node-hours as " },
            }
            (self.name(&first.variant))
            @match [Measure::P99Wait, Measure::MeanWait].map(|measure| change(measure, ["shorter", "longer"])) {
                [None, None] => ", with the same p99 and mean wait.",
                [p99, mean] => {
                    ". Its p99 wait is " (p99.as_deref().unwrap_or("the same"))
                    ", and its mean wait " (mean.as_deref().unwrap_or("the same")) "."
                }
            }
            @if let Some(change) = change(Measure::PendingPods, ["fewer", "more"]) { " Pods left pending: " b { (change) } "." }
        }
    }

    fn expectations(&self) -> Markup {
        let mut verdicts: Vec<_> = self.report.expectations.iter().collect();
        verdicts.sort_by_key(|verdict| verdict.met != Some(false));
        html! {
            @if !verdicts.is_empty() { h3 { "Expectations" } }
            @for verdict in verdicts.iter().take(MOST_VERDICTS) {
                @let (tone, state) = match verdict.met {
                    Some(true) => (Tone::Good, "Met"),
                    Some(false) => (Tone::Bad, "Failed"),
                    None => (Tone::Plain, "Skipped"),
                };
                p { (badge(tone, state)) " " (self.masked(&verdict.claim())) }
            }
            @if verdicts.len() > MOST_VERDICTS { p.faint { "And " (count(verdicts.len() - MOST_VERDICTS, "other")) "." } }
        }
    }

    pub(super) fn sweep(&self) -> Markup {
        let (all, expense) = (&self.report.answer, expense(&self.report.answer));
        if all.len() < 2 || all.len() <= MOST_COLUMNS && self.report.runs[0].sweep.is_empty() {
            return html! {};
        }
        // The 99th percentile is often one boot in every variant.
        let axes = [Measure::MeanWait, expense];
        let point = |standing: &Standing| Point {
            label: self.name(&standing.variant),
            place: axes.map(|measure| mean(standing, &measure.whole())),
        };
        let show_wait = |seconds: f64| axes[0].unit().show_exactly((seconds * 1000.0).round() / 1000.0);
        let scatter = Scatter {
            axes: [(axes[0].label(), &show_wait), (expense.label(), &|value| expense.unit().show(value))],
            points: all.iter().map(point).collect(),
        };
        let others =
            [Measure::MeanWait, Measure::P99Wait, Measure::WorstWait, Measure::PendingPods, Measure::Evictions];
        let head = html! {
            th.number { "Point" } th { "Variant" } th.number { (expense.label()) } th { "Difference" }
            @for measure in others { th.number { (measure.label()) } }
        };
        let body = html! {
            @for (place, (standing, point)) in all.iter().zip(&scatter.points).enumerate() {
                @let [value, difference] = cells(standing, &expense.whole());
                tr {
                    td.number { @if scatter.is_best(point) { span.good aria-hidden="true" { "● " } span.unseen { "Unbeaten: " } } (place + 1) }
                    th.name-cell scope="row" { (point.label) }
                    td.number { (value) }
                    td { (difference.replacen('-', "−", 1)) }
                    @for measure in others { td.number { (show(standing, measure)) } }
                }
            }
        };
        let content = html! {
            p.faint { "A filled point is unbeaten: no other variant is as good in both figures and better in one." }
            (scatter.draw())
            (table("Every variant", head, body))
        };
        section("sweep", "Every variant", content)
    }
}

/// The rows in which the variants differ, and the others. A group's share stays with its total.
fn split(columns: &[&Standing]) -> (Vec<Row>, Vec<Row>) {
    let differs =
        |row: &Row| columns.iter().any(|other| cells(other, &row.figure)[0] != cells(columns[0], &row.figure)[0]);
    let (mut differing, mut alike) = (Vec::new(), Vec::new());
    for family in rows(columns).chunk_by(|_, next| next.is_part) {
        let side = if family.iter().any(differs) { &mut differing } else { &mut alike };
        side.extend_from_slice(family);
    }
    (differing, alike)
}

fn row_label(row: &Row) -> Markup {
    html! { th.part[row.is_part] scope="row" { (row.label) } }
}

fn show(standing: &Standing, measure: Measure) -> String {
    measure.unit().show(mean(standing, &measure.whole()))
}
