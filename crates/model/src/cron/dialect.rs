//! Reading a schedule.

use std::num::IntErrorKind::{NegOverflow, PosOverflow};

use super::calendar::{Allowed, Calendar};
use crate::{Duration, time};

#[derive(Clone, Debug)]
pub(super) enum Rule {
    /// Whole seconds, at least one.
    Every(Duration),
    Calendar(Calendar),
}

/// The least and the greatest value of a field, and the names of its values from the least on.
struct Field(i64, i64, &'static [&'static str]);

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

pub(super) fn parse(text: &str) -> Result<Rule, String> {
    if let Some(period) = text.strip_prefix("@every ") {
        let period = go_duration(period).map_err(|error| format!("failed to parse duration {text}: time: {error}"))?;
        return Ok(Rule::Every(Duration::from_secs(period.as_secs().max(1))));
    }
    let fields = match text {
        "@yearly" | "@annually" => "0 0 1 1 *",
        "@monthly" => "0 0 1 * *",
        "@weekly" => "0 0 * * 0",
        "@daily" | "@midnight" => "0 0 * * *",
        "@hourly" => "0 * * * *",
        _ if text.starts_with('@') => return Err(format!("unrecognized descriptor: {text}")),
        _ => text,
    };
    let fields: Vec<&str> = fields.split_whitespace().collect();
    let [minutes, hours, days, months, weekdays] = fields[..] else {
        return Err(format!("expected exactly 5 fields, found {}: [{}]", fields.len(), fields.join(" ")));
    };
    Ok(Rule::Calendar(Calendar {
        minutes: Field(0, 59, &[]).list(minutes)?,
        hours: Field(0, 23, &[]).list(hours)?,
        days: Field(1, 31, &[]).list(days)?,
        months: Field(1, 12, MONTHS).list(months)?,
        weekdays: Field(0, 6, WEEKDAYS).list(weekdays)?,
    }))
}

/// Go has no unit for days.
fn go_duration(text: &str) -> Result<Duration, String> {
    time::parse_duration(text).ok().filter(|_| !text.contains('d')).ok_or_else(|| {
        let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_unknown = |unit: &&str| !["", "ns", "us", "µs", "μs", "ms", "s", "m", "h"].contains(unit);
        match (unsigned.starts_with(is_numeric), unsigned.split(is_numeric).find(is_unknown)) {
            (true, Some(unit)) => format!("unknown unit {unit:?} in duration {text:?}"),
            (true, None) if unsigned.ends_with(is_numeric) => format!("missing unit in duration {text:?}"),
            _ => format!("invalid duration {text:?}"),
        }
    })
}

impl Field {
    fn list(&self, text: &str) -> Result<Allowed, String> {
        text.split(',').filter(|item| !item.is_empty()).try_fold(Allowed::default(), |all, item| {
            let more = self.item(item)?;
            Ok(Allowed { bits: all.bits | more.bits, is_wildcard: all.is_wildcard || more.is_wildcard })
        })
    }

    fn item(&self, item: &str) -> Result<Allowed, String> {
        let Field(least, most, _) = *self;
        let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
        let ends: Vec<&str> = range.split('-').collect();
        let is_wildcard = matches!(ends[0], "*" | "?");
        let first = if is_wildcard { least } else { self.value(ends[0])? };
        let last = match ends[1..] {
            _ if is_wildcard => most,
            [] => step.map_or(first, |_| most),
            [last] => self.value(last)?,
            _ => return Err(format!("too many hyphens: {item}")),
        };
        let step = match step {
            Some(step) if step.contains('/') => return Err(format!("too many slashes: {item}")),
            step => step.map_or(Ok(1), number)?,
        };
        let complaint = match step {
            _ if first < least => format!("beginning of range ({first}) below minimum ({least})"),
            _ if last > most => format!("end of range ({last}) above maximum ({most})"),
            _ if first > last => format!("beginning of range ({first}) beyond end of range ({last})"),
            0 => "step of range should be a positive number".into(),
            _ => {
                let bits = (first..=last).filter(|value| (value - first) % step == 0).map(|value| 1 << value).sum();
                return Ok(Allowed { bits, is_wildcard: is_wildcard && step == 1 });
            }
        };
        Err(format!("{complaint}: {item}"))
    }

    fn value(&self, text: &str) -> Result<i64, String> {
        let named = (self.0..).zip(self.2).find(|(_, name)| name.eq_ignore_ascii_case(text));
        named.map_or_else(|| number(text), |(value, _)| Ok(value))
    }
}

fn number(text: &str) -> Result<i64, String> {
    let cause = match text.parse::<i64>() {
        Ok(number @ 0..) => return Ok(number),
        Ok(number) => return Err(format!("negative number ({number}) not allowed: {text}")),
        Err(error) if matches!(error.kind(), PosOverflow | NegOverflow) => "value out of range",
        Err(_) => "invalid syntax",
    };
    Err(format!("failed to parse int from {text}: strconv.Atoi: parsing {text:?}: {cause}"))
}
