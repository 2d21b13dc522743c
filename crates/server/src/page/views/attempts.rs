//! A Pod's attempts, and for one of them each node against each plugin.

use maud::{Markup, html};
use towtank_model::{Object, Str};
use towtank_scheduler::explain::attempts::{Row, Summary, Table};
use towtank_views::{Tone, badge, count, section, table};

use super::controls::{clock, node_link, paged};
use crate::page::look::Look;
use crate::page::place::Place;

const MOST_ATTEMPTS: usize = 12;

pub async fn of(look: &Look<'_>, pod: &Object) -> Markup {
    let (pod, wanted) = (pod.clone(), look.place.get("attempt").parse::<u32>().ok());
    let found = look.ask(move |engine| {
        let scheduler = engine.scheduler()?;
        let attempts = scheduler.attempts(&pod);
        let shown =
            attempts.iter().position(|attempt| Some(attempt.number) == wanted).or(attempts.len().checked_sub(1))?;
        let table = scheduler.attempt_table(&pod, attempts[shown].number)?;
        Some((attempts, shown, table))
    });
    let Some((attempts, shown, verdicts)) = found.await else { return html! {} };
    // Those around the shown one, so that every attempt can be reached.
    let end = attempts.len().min((shown + MOST_ATTEMPTS / 2).max(MOST_ATTEMPTS));
    let rows = html! {
        @for Summary { number, time, outcome } in &attempts[end.saturating_sub(MOST_ATTEMPTS)..end] {
            @let is_shown = *number == attempts[shown].number;
            tr.chosen[is_shown] id={ "attempt-" (number) } {
                th.short.narrow scope="row" {
                    a data-in-place href=(look.place.with("attempt", number).link()) aria-current=[is_shown.then_some("true")] { "Attempt " (number) }
                }
                td.short.faint.narrow { (clock(*time)) }
                td.prose {
                    @match outcome {
                        Ok(node) => { (badge(Tone::Good, "Placed")) " on " (node_link(node)) }
                        Err(message) => { (badge(Tone::Warning, "No fit")) " " (message) }
                    }
                }
            }
        }
    };
    let title = format!("Nodes against plugins, in attempt {}", attempts[shown].number);
    html! {
        (section("attempts", "Attempts", table("Attempts", html! { th { "Attempt" } th { "UTC" } th { "Outcome" } }, rows)))
        @if !verdicts.rows.is_empty() {
            (section("verdicts", &title, against_plugins(look.place, verdicts, attempts[shown].outcome.as_ref().ok())))
        }
    }
}

fn total(row: &Row) -> i64 {
    row.scores.iter().map(|[_, weighted]| weighted).sum()
}

/// `sort` names a column, and puts the best first unless it begins with a minus.
fn sort(Table { filters, scorers, rows, .. }: &mut Table, sort: &str, chosen: Option<&Str>) {
    let column = sort.trim_start_matches('-');
    let filter = column.strip_prefix("filter.").and_then(|name| filters.iter().position(|own| *own == name));
    let scorer = column.strip_prefix("score.").and_then(|name| scorers.iter().position(|(own, _)| *own == name));
    let merit = |row: &Row| match (filter, scorer) {
        _ if column == "node" => [0; 3],
        (Some(filter), _) => [row.passed.cmp(&filter) as i64, 0, 0],
        (_, Some(scorer)) => row.scores.get(scorer).map_or([0; 3], |[raw, weighted]| [1, *weighted, *raw]),
        _ => [row.refusal.is_none().into(), total(row), (chosen == Some(&row.node)).into()],
    };
    rows.sort_by_cached_key(|row| (merit(row).map(|part| -part), row.node.len(), row.node.clone()));
    if sort.starts_with('-') {
        rows.reverse();
    }
}

fn against_plugins(place: &Place, mut verdicts: Table, chosen: Option<&Str>) -> Markup {
    let order = Some(place.get("sort")).filter(|order| !order.is_empty()).unwrap_or("total");
    sort(&mut verdicts, order, chosen);
    let Table { total_nodes, filters, scorers, rows } = verdicts;
    let heading = |column: String, label: &str, remark: &str| {
        let is_sorted = order.trim_start_matches('-') == column;
        let direction = if order.starts_with('-') == (column == "node") { "descending" } else { "ascending" };
        let next = if order == column { format!("-{column}") } else { column.clone() };
        html! {
            th.number[column == "total" || column.starts_with("score.")] id={ "by-" (column) } aria-sort=[is_sorted.then_some(direction)] {
                a data-in-place href=(place.with("sort", next).with("page", "").link()) {
                    // A plugin's name may break between its words.
                    @for letter in label.chars() { @if letter.is_uppercase() { wbr; } (letter) }
                }
                @if !remark.is_empty() { div.remark { (remark) } }
            }
        }
    };
    let head = html! {
        (heading("node".into(), "Node", ""))
        (heading("total".into(), if scorers.is_empty() { "Fits" } else { "Total" }, ""))
        @for (scorer, weight) in &scorers { (heading(format!("score.{scorer}"), scorer, &format!("score × {weight}"))) }
        @for filter in &filters { (heading(format!("filter.{filter}"), filter, "filter")) }
    };
    let (range, pager) = paged(place, rows.len());
    let body = html! {
        @for row in &rows[range] {
            @let is_chosen = chosen == Some(&row.node);
            tr.chosen[is_chosen] {
                th scope="row" { (node_link(&row.node)) @if is_chosen { " " (badge(Tone::Good, "chosen")) } }
                td.number {
                    @match &row.refusal {
                        Some(reasons) if row.passed == filters.len() => (badge(Tone::Bad, format!("extender: {reasons}"))),
                        Some(_) => (badge(Tone::Bad, "no")),
                        None if scorers.is_empty() => (badge(Tone::Good, "yes")),
                        None => b { (total(row)) },
                    }
                }
                @for scorer in 0..scorers.len() {
                    td.number { @if let Some([raw, weighted]) = row.scores.get(scorer) { (weighted) " " span.faint { "(" (raw) ")" } } }
                }
                @for filter in 0..filters.len() {
                    @match &row.refusal {
                        Some(reasons) if filter == row.passed => td.refusal { (badge(Tone::Bad, reasons)) },
                        _ if filter < row.passed => td { span.good aria-hidden="true" { "✓" } span.unseen { "passed" } },
                        _ => td { span.unseen { "not asked" } },
                    }
                }
            }
        }
    };
    html! {
        p.faint {
            @if rows.len() < total_nodes { "The scheduler looked at " (rows.len()) " of " (count(total_nodes, "node")) ". " }
            @if scorers.is_empty() {
                "Nothing is scored unless two nodes fit. "
            } @else {
                "A score is final, after normalising and weighting, with the raw one in brackets. "
            }
            "Filters with nothing to check are left out, and a row ends at its first refusal."
        }
        div.verdicts { (table("Nodes against plugins", head, body)) }
        (pager)
    }
}
