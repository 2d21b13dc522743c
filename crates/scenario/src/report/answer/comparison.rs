//! Which variants and figures stand side by side, and how they read. The text and the HTML report share it.

use std::collections::BTreeSet;

use super::{Figure, Measure, Spread, Standing, Unit};

/// More variants than this get a row each, and only the notable ones a column.
pub const MOST_COLUMNS: usize = 4;
const MOST_GROUPS: usize = 6;

#[derive(Clone)]
pub struct Row {
    pub label: String,
    /// One group's share of the row above.
    pub is_part: bool,
    pub figure: Figure,
}

pub fn name(standing: &Standing) -> &str {
    standing.variant.as_deref().unwrap_or_default()
}

pub fn mean(standing: &Standing, figure: &Figure) -> f64 {
    standing.figures.get(figure).map_or(0.0, |spread| spread.mean)
}

/// Cost where every variant has one.
pub fn expense<'a>(standings: impl IntoIterator<Item = &'a Standing>) -> Measure {
    let is_priced = standings.into_iter().all(|standing| standing.figures.contains_key(&Measure::Cost.whole()));
    if is_priced { Measure::Cost } else { Measure::NodeHours }
}

pub fn notable(standings: &[Standing]) -> Vec<&Standing> {
    let least = |measures: [Measure; 2]| {
        let key = |place: &usize| measures.map(|measure| mean(&standings[*place], &measure.whole()));
        (0..standings.len()).reduce(|best, other| if key(&other) < key(&best) { other } else { best }).unwrap_or(0)
    };
    let (expense, wait) = (expense(standings), Measure::P99Wait);
    let mut seen = BTreeSet::new();
    let places = [0, least([expense, wait]), least([wait, expense])].into_iter();
    places.filter(|place| seen.insert(*place)).map(|place| &standings[place]).collect()
}

/// The figures that say something of these variants.
pub fn rows(columns: &[&Standing]) -> Vec<Row> {
    let figures: BTreeSet<&Figure> = columns.iter().flat_map(|standing| standing.figures.keys()).collect();
    let largest = |figure: &Figure| columns.iter().map(|standing| mean(standing, figure)).fold(0.0, f64::max);
    let mut rows = Vec::new();
    let mut add = |label: String, is_part, figure: &Figure| rows.push(Row { label, is_part, figure: figure.clone() });
    for measure in Measure::ALL {
        let mut parts: Vec<&Figure> = figures.iter().copied().filter(|figure| figure.measure == measure).collect();
        parts.retain(|figure| !figure.of.is_empty());
        let is_split = matches!(measure, Measure::Cost | Measure::NodeHours);
        if measure == Measure::Unused {
            parts.iter().take(MOST_GROUPS).for_each(|figure| add(format!("Unused {}", figure.of), false, figure));
        } else if is_split && !parts.is_empty() {
            add(measure.label().into(), false, &measure.whole());
            parts.retain(|figure| largest(figure) > 0.0);
            parts.sort_by(|one, other| largest(other).total_cmp(&largest(one)));
            let shown = if parts.len() == 1 && largest(&measure.whole()) > 0.0 { 0 } else { MOST_GROUPS };
            parts.iter().take(shown).for_each(|figure| add(figure.of.clone(), true, figure));
        } else if largest(&measure.whole()) > 0.0 || (Measure::MedianWait..=Measure::Evictions).contains(&measure) {
            add(measure.label().into(), false, &measure.whole());
        }
    }
    rows
}

/// The value with its range over the seeds, and how it differs from the first variant's.
pub fn cells(standing: &Standing, figure: &Figure) -> [String; 2] {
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
