//! The answer for people: the variants side by side, and what kept their idle Nodes alive.

use std::fmt::{self, Formatter};

use super::table;
use crate::report::answer::comparison::{MOST_COLUMNS, Row, cells, expense, mean, name, notable, rows};
use crate::report::answer::{Cause, Measure, Standing, Unit};

const MOST_CAUSES: usize = 6;
/// A cause below this share of the largest is left to the JSON.
const LEAST_SHARE: f64 = 0.02;

pub fn write(out: &mut Formatter, standings: &[Standing]) -> fmt::Result {
    let mut columns: Vec<&Standing> = standings.iter().collect();
    let mut title = "";
    if standings.len() > MOST_COLUMNS {
        write_overview(out, standings)?;
        (title, columns) = ("The first variant, the cheapest, and that with the shortest waits", notable(standings));
    }
    write_figures(out, title, &columns)?;
    write_causes(out, &columns)
}

fn write_overview(out: &mut Formatter, standings: &[Standing]) -> fmt::Result {
    use Measure::{Evictions, MedianWait, P99Wait, PendingPods, WorstWait};
    let expense = expense(standings);
    let others = [MedianWait, P99Wait, WorstWait, PendingPods, Evictions];
    let row = |standing: &Standing| {
        let others = others.map(|measure| measure.unit().show(mean(standing, &measure.whole())));
        [&[name(standing).to_owned()][..], &cells(standing, &expense.whole()), &others].concat()
    };
    let header = [&["", expense.label(), ""][..], &others.map(Measure::label)].concat();
    table::write(out, "", &header, standings.iter().map(row).collect())
}

fn write_figures(out: &mut Formatter, title: &str, columns: &[&Standing]) -> fmt::Result {
    let row = |Row { label, is_part, figure }| {
        let label = if is_part { format!("  {label}") } else { label };
        [label].into_iter().chain(columns.iter().flat_map(|standing| cells(standing, &figure))).collect()
    };
    let names = columns.iter().flat_map(|standing| [name(standing), ""]);
    let header: Vec<&str> = [""].into_iter().chain(names).collect();
    table::write_whole(out, title, &header, rows(columns).into_iter().map(row).collect())
}

fn write_causes(out: &mut Formatter, columns: &[&Standing]) -> fmt::Result {
    let mut causes = Cause::ranked(columns.iter().flat_map(|standing| &standing.idle_causes), 1);
    let is_priced = causes.iter().all(|cause| cause.cost.is_some());
    let largest = causes.first().map_or(0.0, |cause| cause.weight(is_priced));
    causes.retain(|cause| cause.weight(is_priced) >= largest * LEAST_SHARE);
    let row = |cause: &Cause| {
        let amount = |standing: &&Standing| match standing.idle_causes.iter().find(|own| own.is_like(cause)) {
            Some(Cause { cost: Some(cost), .. }) if is_priced => Unit::Money.show(*cost),
            Some(own) => Unit::Hours.show(own.node_hours),
            None => "-".into(),
        };
        let subject = cause.subject.as_ref().map(|subject| format!(" ({subject})")).unwrap_or_default();
        columns.iter().map(amount).chain([format!("{}: {}{subject}", cause.group, cause.description)]).collect()
    };
    let title = format!("What kept idle Nodes alive, {}", if is_priced { "by cost" } else { "in node-hours" });
    let header: Vec<&str> = columns.iter().map(|standing| name(standing)).chain([""]).collect();
    table::write(out, &title, &header, causes.iter().take(MOST_CAUSES).map(row).collect())?;
    table::write_left_out(out, causes.len(), MOST_CAUSES)
}
