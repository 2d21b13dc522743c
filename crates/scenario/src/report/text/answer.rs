//! The answer for people: the variants side by side, and what kept their idle Nodes alive.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use super::table;
use crate::report::answer::{Cause, Figure, Measure, Spread, Standing, Unit};

/// More variants than this get a row each, and only the notable ones a column.
pub const MOST_COLUMNS: usize = 4;
const MOST_GROUPS: usize = 6;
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

fn name(standing: &Standing) -> &str {
    standing.variant.as_deref().unwrap_or_default()
}

fn mean(standing: &Standing, figure: &Figure) -> f64 {
    standing.figures.get(figure).map_or(0.0, |spread| spread.mean)
}

/// Cost where every variant has one.
fn expense<'a>(standings: impl IntoIterator<Item = &'a Standing>) -> Measure {
    let is_priced = standings.into_iter().all(|standing| standing.figures.contains_key(&Measure::Cost.whole()));
    if is_priced { Measure::Cost } else { Measure::NodeHours }
}

fn notable(standings: &[Standing]) -> Vec<&Standing> {
    let least = |measures: [Measure; 2]| {
        let key = |place: &usize| measures.map(|measure| mean(&standings[*place], &measure.whole()));
        (0..standings.len()).reduce(|best, other| if key(&other) < key(&best) { other } else { best }).unwrap_or(0)
    };
    let (expense, wait) = (expense(standings), Measure::P99Wait);
    let mut seen = BTreeSet::new();
    let places = [0, least([expense, wait]), least([wait, expense])].into_iter();
    places.filter(|place| seen.insert(*place)).map(|place| &standings[place]).collect()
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
    let figures: BTreeSet<&Figure> = columns.iter().flat_map(|standing| standing.figures.keys()).collect();
    let largest = |figure: &Figure| columns.iter().map(|standing| mean(standing, figure)).fold(0.0, f64::max);
    let mut rows = Vec::new();
    let mut add = |label: String, figure: &Figure| {
        rows.push([label].into_iter().chain(columns.iter().flat_map(|standing| cells(standing, figure))).collect());
    };
    for measure in Measure::ALL {
        let mut parts: Vec<&Figure> = figures.iter().copied().filter(|figure| figure.measure == measure).collect();
        parts.retain(|figure| !figure.of.is_empty());
        let is_split = matches!(measure, Measure::Cost | Measure::NodeHours);
        if measure == Measure::Unused {
            parts.iter().take(MOST_GROUPS).for_each(|figure| add(format!("Unused {}", figure.of), figure));
        } else if is_split && !parts.is_empty() {
            add(measure.label().into(), &measure.whole());
            parts.retain(|figure| largest(figure) > 0.0);
            parts.sort_by(|one, other| largest(other).total_cmp(&largest(one)));
            let shown = if parts.len() == 1 && largest(&measure.whole()) > 0.0 { 0 } else { MOST_GROUPS };
            parts.iter().take(shown).for_each(|figure| add(format!("  {}", figure.of), figure));
        } else if largest(&measure.whole()) > 0.0 || (Measure::MedianWait..=Measure::Evictions).contains(&measure) {
            add(measure.label().into(), &measure.whole());
        }
    }
    let names = columns.iter().flat_map(|standing| [name(standing), ""]);
    table::write_whole(out, title, &[""].into_iter().chain(names).collect::<Vec<_>>(), rows)
}

/// The value with its range over the seeds, and how it differs from the first variant's.
fn cells(standing: &Standing, figure: &Figure) -> [String; 2] {
    let Some(spread) = standing.figures.get(figure) else { return ["-".into(), String::new()] };
    let unit = figure.measure.unit();
    let [mean, least, most] = [spread.mean, spread.least, spread.most].map(|value| unit.show(value));
    [if least == most { mean } else { format!("{mean} ({least} to {most})") }, difference(spread, unit)]
}

fn difference(spread: &Spread, unit: Unit) -> String {
    let Some(difference) = spread.difference else { return String::new() };
    let (size, first) = (difference.abs(), spread.mean - difference);
    if unit.show(size) == unit.show(0.0) {
        return String::new();
    }
    let size = match unit {
        Unit::Money | Unit::Hours if first > 0.0 && size / first >= 0.001 => Unit::Percent.show(100.0 * size / first),
        Unit::Percent => format!("{} points", Unit::Count.show(size)),
        _ => unit.show(size),
    };
    let noise = if spread.within_noise == Some(true) { ", within the noise" } else { "" };
    format!("{}{size}{noise}", if difference < 0.0 { '-' } else { '+' })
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
    table::write_left_out(out, causes.len().saturating_sub(MOST_CAUSES))
}
