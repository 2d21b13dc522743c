//! Numbers and times as people write them in a cell.

use std::fmt::Display;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use towtank_model::codec::yaml::Position;
use towtank_model::{Duration, Quantity, Timestamp, time};

use super::table::Table;
use crate::Problem;
use crate::file::Field;

/// More seconds than this, some 30 years, are a Unix time and no offset.
const EARLIEST_UNIX_TIME: Duration = Duration::from_secs(1_000_000_000);

/// How spreadsheets number the days from 2000 to 2050.
const SPREADSHEET_DAYS: std::ops::Range<i64> = 36_526..54_789;

/// Spaces and apostrophes that group digits.
const GAPS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub table: &'a Table,
    pub line: usize,
    pub column: usize,
    pub text: &'a str,
}

impl<'a> Cell<'a> {
    pub fn filled(self) -> Option<Cell<'a>> {
        Some(self).filter(|cell| !cell.text.is_empty())
    }

    pub fn problem(self, cause: impl Display) -> Problem {
        let position = Position { line: self.line, column: self.column + 1 };
        match self.table.header.text(self.column) {
            "" => Problem::at(&self.table.file, position, cause),
            heading => Problem::at(&self.table.file, position, format_args!("column {heading:?}: {cause}")),
        }
    }

    pub fn expected(self, what: &str) -> Problem {
        match self.text {
            "" => self.problem(format!("expected {what}, and the cell is empty")),
            text => self.problem(format!("expected {what}, not {:?}", text.chars().take(60).collect::<String>())),
        }
    }

    pub fn number(self) -> Result<Option<f64>, Problem> {
        let usual = (self.table.separator != b';' && !self.text.contains(',')).then_some('.');
        let mark = match (proven_decimal_mark(self.text), self.table.decimal_mark.or(usual)) {
            (Some(mark), _) | (None, Some(mark)) => mark,
            (None, None) if read_number(self.text, '.') == read_number(self.text, ',') => '.',
            (None, None) => {
                let problem = self.problem(format!("the mark in {:?} may set off decimals or thousands", self.text));
                return Err(problem.help(r#"give this source `decimalMark: ","` or `decimalMark: "."`"#));
            }
        };
        Ok(read_number(self.text, mark))
    }

    /// A number or a quantity that is not negative.
    pub fn amount(self) -> Result<f64, Problem> {
        let amount = self.number()?.or_else(|| quantity(self.text)).filter(|amount| *amount >= 0.0);
        amount.ok_or_else(|| self.expected("an amount such as 4, 0.5, 500m or 16Gi"))
    }

    /// `unit` is that of a bare number.
    pub fn length(self, unit: Duration) -> Result<Duration, Problem> {
        self.offset(unit)?.ok_or_else(|| self.expected("a length of time such as 90, 1h30m or 1:30:00"))
    }

    fn offset(self, unit: Duration) -> Result<Option<Duration>, Problem> {
        let offset = match self.number()? {
            Some(number) => Duration::try_from_secs_f64(number * unit.as_secs_f64()).ok(),
            None => time::parse_duration(self.text).ok().or_else(|| clock_time(self.text)),
        };
        Ok(offset.filter(|offset| (Duration::ZERO..Timestamp::MAX.as_duration()).contains(offset)))
    }

    /// An offset, or else the time since 1970.
    pub fn moment(self, unit: Duration) -> Result<Duration, Problem> {
        self.offset(unit)?.or_else(|| Some(timestamp(self.text)?.as_duration())).ok_or_else(|| {
            let problem = self.expected("a time such as 90, 1h30m, 1:30:00 or 2026-01-05 08:00:00");
            problem.help("dates start with the year, and bare numbers are seconds unless the source has a `timeUnit`")
        })
    }
}

pub fn time_unit(source: &Field) -> Result<Duration, Problem> {
    Ok(source.get("timeUnit").optional(super::series::positive_duration)?.unwrap_or(Duration::from_secs(1)))
}

/// What to take from each of a column's moments to count it from the scenario's start.
pub fn origin<'a>(
    mut moments: impl Iterator<Item = (Duration, Cell<'a>)> + Clone,
    source: &Field,
    start: Option<Timestamp>,
) -> Result<Duration, Problem> {
    let earliest = moments.clone().map(|(moment, _)| moment).min().unwrap_or_default();
    if earliest >= EARLIEST_UNIX_TIME {
        return Ok(start.map_or(earliest, Timestamp::as_duration));
    }
    if !source.get("timeUnit").is_given()
        && moments.clone().all(|(moment, _)| SPREADSHEET_DAYS.contains(&moment.as_secs()))
        && let Some((_, cell)) = moments.clone().find(|(moment, _)| moment.subsec_nanos() != 0)
    {
        let problem = cell.problem(format!("{} may be seconds, or a spreadsheet's number for a date", cell.text));
        return Err(problem.help("save the column as dates with the year first, or give this source `timeUnit: 1s`"));
    }
    match moments.find(|(moment, _)| *moment >= EARLIEST_UNIX_TIME) {
        Some((_, cell)) => Err(cell.problem("this is a date, and other rows count from the start")),
        None => Ok(Duration::ZERO),
    }
}

pub fn quantity(text: &str) -> Option<f64> {
    let quantity: Quantity = text.parse().ok().filter(|_| text.contains(|letter: char| letter.is_ascii_digit()))?;
    Some(quantity.millis() as f64 / 1000.0)
}

/// The mark, if the text is a number with that one alone.
pub fn proven_decimal_mark(text: &str) -> Option<char> {
    if !text.contains(['.', ',']) {
        return None;
    }
    match (read_number(text, '.'), read_number(text, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}

fn read_number(text: &str, mark: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let is_gap = |letter: char| GAPS.contains(&letter) || letter == '.' || letter == ',';
    if let Some((first, rest)) = whole.split_once(is_gap) {
        let first = first.trim_start_matches(['-', '+']);
        let is_grouped = (1..=3).contains(&first.len()) && rest.split(is_gap).all(|group| group.len() == 3);
        (is_grouped && !first.starts_with('0')).then_some(())?;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{}{point}{fraction}", whole.replace(is_gap, "")).parse().ok().filter(|number: &f64| number.is_finite())
}

/// `1:30` or `1:30:00`: hours first.
fn clock_time(text: &str) -> Option<Duration> {
    match text.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes] => time::parse_duration(&format!("{hours}h{minutes}m")).ok(),
        [hours, minutes, seconds] => time::parse_duration(&format!("{hours}h{minutes}m{seconds}s")).ok(),
        _ => None,
    }
}

/// In UTC, unless it has an offset.
fn timestamp(text: &str) -> Option<Timestamp> {
    let text = text.replace('/', "-");
    let civil = || text.parse::<DateTime>().or_else(|_| DateTime::strptime("%Y-%m-%d %H:%M", &text)).ok();
    let timestamp = text.parse().ok().or_else(|| Offset::UTC.to_timestamp(civil()?).ok())?;
    Some(timestamp).filter(|timestamp| timestamp.as_duration() >= EARLIEST_UNIX_TIME)
}
