//! A value over time, from a file or from the scenario itself. Each value holds until the next.

use towtank_model::{Duration, Value, time};

use super::cell::{self, Cell, quantity};
use super::mapping::{Product, read_amount};
use super::table::Table;
use super::{MOST_ENTRIES, Reading};
use crate::Problem;
use crate::file::Field;
use crate::wording::count;

/// In order of time, within the scenario's duration, and no value twice in a row.
pub struct Series(pub Vec<(Duration, f64)>);

#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    Counts,
    Amounts,
}

const COUNT: &str = "a whole number from 0 to 2147483647";

impl Values {
    fn allow(self, value: f64) -> bool {
        self == Values::Amounts || value.fract() == 0.0 && value <= f64::from(i32::MAX)
    }
}

impl Series {
    /// What `source` gives under `key`: a constant, a map of times to values, or a path.
    pub(super) fn read(source: &Field, key: &str, values: Values, reading: &mut Reading) -> Result<Series, Problem> {
        let mut points = match &source.get(key).value {
            Value::Null | Value::List(_) => {
                return Err(source
                    .get(key)
                    .expected("a CSV file, or a map of times to values such as {0s: 2, 10m: 8}"));
            }
            Value::Str(text) if quantity(text).is_none() => read_file(source, key, values, reading)?,
            _ => read_inline(source, key, values)?,
        };
        if let Some(period) = source.get("repeat").optional(positive_duration)? {
            points =
                repeated(&points, period, reading.duration).map_err(|cause| source.get("repeat").problem(cause))?;
        } else if let late @ 1.. = points.iter().filter(|(at, _)| *at > reading.duration).count() {
            reading.notice(format!("left out {} after the end", count(late, "point")));
        }
        points.retain(|(at, _)| *at <= reading.duration);
        // Of the points before the start, the last still holds.
        points.drain(..points.partition_point(|(at, _)| *at <= Duration::ZERO).saturating_sub(1));
        points.dedup_by_key(|(_, value)| *value);
        Ok(Series(points.into_iter().map(|(at, value)| (at.max(Duration::ZERO), value)).collect()))
    }
}

pub fn positive_duration(field: &Field) -> Result<Duration, Problem> {
    Some(field.duration()?).filter(Duration::is_positive).ok_or_else(|| field.expected("longer than 0s"))
}

fn read_inline(source: &Field, key: &str, values: Values) -> Result<Vec<(Duration, f64)>, Problem> {
    if let Some(key) = ["columns", "timeUnit", "decimalMark"].into_iter().find(|key| source.get(key).is_given()) {
        return Err(source.get(key).problem(format!("{key} is for a series in a file")));
    }
    let series = source.get(key);
    let entries = if series.value.as_map().is_some() { series.entries()? } else { vec![("0".into(), series)] };
    let mut points = std::collections::BTreeMap::new();
    for (at, field) in entries {
        let at = time::parse_duration(&at).map_err(|error| field.problem(error))?;
        let value =
            Some(read_amount(&field)?).filter(|value| values.allow(*value)).ok_or_else(|| field.expected(COUNT))?;
        if at.is_negative() || points.insert(at, value).is_some() {
            return Err(field.problem("this time is negative, or is given twice"));
        }
    }
    Ok(points.into_iter().collect())
}

fn read_file(
    source: &Field,
    key: &str,
    values: Values,
    reading: &mut Reading,
) -> Result<Vec<(Duration, f64)>, Problem> {
    let (table, unit) = (Table::read(source, key)?, cell::time_unit(source)?);
    let (time, product) = choose_columns(&source.get("columns"), &table)?;
    let mut points: Vec<(Duration, f64, Cell)> = Vec::new();
    for row in &table.rows {
        let cell = table.cell(row, time);
        match (cell.moment(unit)?, product.of(&table, row)?) {
            (_, None) => {}
            (at, Some(value)) if values.allow(value) => points.push((at, value, cell)),
            _ => return Err(table.cell(row, product.first).expected(COUNT)),
        }
    }
    if points.is_empty() {
        return Err(table.cell(&table.header, product.first).problem("no row has a value"));
    }
    if let gaps @ 1.. = table.rows.len() - points.len() {
        reading.notice(format!("left out {} without a value", count(gaps, "row")));
    }
    let origin = cell::origin(points.iter().map(|(at, _, cell)| (*at, *cell)), source, reading.start)?;
    points.sort_by_key(|(at, ..)| *at);
    if let Some([(.., first), (.., second)]) = points.array_windows().find(|[a, b]| a.0 == b.0 && a.1 != b.1) {
        return Err(second.problem(format!("line {} gives another value for this time", first.line)));
    }
    Ok(points.into_iter().map(|(at, value, _)| (at - origin, value)).collect())
}

/// A file of two columns needs no mapping.
fn choose_columns(columns: &Field, table: &Table) -> Result<(usize, Product), Problem> {
    columns.allow_only(&["time", "value"])?;
    if let Some(first) = table.columns().next().map(|first| table.cell(&table.header, first))
        && first.moment(Duration::from_secs(1)).is_ok()
    {
        return Err(Problem::in_file(&table.file, "the first row must name the columns, as in `time,value`"));
    }
    let time = columns.get("time").optional(|name| table.column(name))?;
    let value = columns.get("value").optional(|product| Product::read(product, table))?;
    let time = time.or(table.find("time")?).or(table.find("timestamp")?).or(table.columns().next()).unwrap_or_default();
    match (value, &table.columns().filter(|column| *column != time).collect::<Vec<_>>()[..]) {
        (Some(value), _) => Ok((time, value)),
        (None, [only]) => Ok((time, Product::of_column(*only))),
        (None, others) => {
            let cause = format!("{} has {} beside the time", table.file, count(others.len(), "column"));
            Err(columns.problem(cause).help("name the two to read: `columns: {time: NAME, value: NAME}`"))
        }
    }
}

fn repeated(points: &[(Duration, f64)], period: Duration, duration: Duration) -> Result<Vec<(Duration, f64)>, String> {
    if points.iter().any(|(at, _)| !(Duration::ZERO..period).contains(at)) {
        return Err(format!("a series that repeats must lie within its first {}", time::format_duration(period)));
    }
    let rounds = duration.as_nanos() / period.as_nanos() + 1;
    if rounds * points.len().max(1) as i128 > MOST_ENTRIES as i128 {
        return Err(format!("this makes more than {MOST_ENTRIES} points"));
    }
    Ok((0..rounds as i32)
        .flat_map(|round| points.iter().map(move |(at, value)| (period * round + *at, *value)))
        .collect())
}
