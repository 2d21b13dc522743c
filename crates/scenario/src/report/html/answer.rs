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
        let head = html! {
            th { span.unseen { "Figure" } }
            @for (place, standing) in columns.iter().enumerate() {
                th.number { (self.name(&standing.variant)) }
                @if place > 0 { th { "Difference" } }
            }
        };
        let body = html! {
            @for Row { label, is_part, figure } in rows(&columns) {
                tr {
                    th.part[is_part] scope="row" { (label) }
                    @for (place, standing) in columns.iter().enumerate() {
                        @let [value, difference] = cells(standing, &figure);
                        td.number { (value) }
                        @if place > 0 { td { b { (difference.replacen('-', "−", 1)) } } }
                    }
                }
            }
        };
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
            div.figures { (table("Figures", head, body)) }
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

    /// Such as "b costs 12% less than a, and its p99 wait is 30s longer."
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
            (self.name(&first.variant)) ", and its p99 wait is "
            (change(Measure::P99Wait, ["shorter", "longer"]).unwrap_or("the same".into())) "."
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

fn show(standing: &Standing, measure: Measure) -> String {
    measure.unit().show(mean(standing, &measure.whole()))
}
