//! The formats of text that both schemas and expressions know.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use jiff::tz::Offset;
use regex::Regex;
use towtank_model::{Duration, Timestamp, time};

/// Each unit's exact names, the start of its long names, and its nanoseconds.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "µs"], "micro", 1_000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", 1_000_000_000),
    (&["m"], "min", 60_000_000_000),
    (&["h", "hr"], "hour", 3_600_000_000_000),
    (&["d"], "day", 86_400_000_000_000),
    (&["w", "wk"], "week", 604_800_000_000_000),
];

pub fn base64(text: &str) -> Option<Vec<u8>> {
    STANDARD.decode(text).or_else(|_| URL_SAFE.decode(text)).ok()
}

pub fn is_base64(text: &str) -> bool {
    !text.is_empty() && STANDARD.decode(text).is_ok()
}

/// Any of the dashes may be left out.
pub fn is_uuid(text: &str) -> bool {
    let group = |rest, length| {
        let (digits, rest) = str::split_at_checked(rest, length)?;
        digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| rest.strip_prefix('-').unwrap_or(rest))
    };
    [8, 4, 4, 4, 12].into_iter().try_fold(text, group) == Some("") && !text.ends_with('-')
}

pub fn date(text: &str) -> Option<Timestamp> {
    let date = text.parse::<jiff::civil::Date>().ok().filter(|date| date.to_string() == text)?;
    Offset::UTC.to_timestamp(date.into()).ok()
}

pub fn date_time(text: &str) -> Option<Timestamp> {
    time::parse(&text.to_ascii_uppercase())
}

pub(crate) fn go_duration(text: &str) -> Option<Duration> {
    time::parse_duration(text).ok().filter(|_| !text.contains('d'))
}

/// Go's form, or else any text with terms such as `3 days` in it.
pub fn duration(text: &str) -> Option<Duration> {
    static TERM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("([0-9]+)[ \t\n\r]*([A-Za-zµ]+)").expect("the pattern is valid"));
    let nanoseconds = |term: regex::Captures| {
        let unit = term[2].to_lowercase();
        let (.., each) = UNITS.iter().find(|(names, long, _)| names.contains(&&*unit) || unit.starts_with(long))?;
        Some(term[1].parse::<i64>().ok()?.saturating_mul(*each))
    };
    let terms = || TERM.captures_iter(text).filter_map(nanoseconds);
    go_duration(text).or_else(|| terms().reduce(i64::saturating_add).map(Duration::from_nanos))
}
