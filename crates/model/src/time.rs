//! Times and durations as Kubernetes writes them.

use jiff::fmt::temporal::DateTimePrinter;
pub use jiff::{SignedDuration as Duration, Timestamp};

/// RFC 3339 in UTC, cut to the second: the form of nearly every time in an object.
pub fn format(time: Timestamp) -> String {
    DateTimePrinter::new().precision(Some(0)).timestamp_to_string(&time)
}

/// The form of a `MicroTime`.
pub fn format_micros(time: Timestamp) -> String {
    DateTimePrinter::new().precision(Some(6)).timestamp_to_string(&time)
}

/// Reads RFC 3339 and none of the other forms that ISO 8601 allows.
pub fn parse(text: &str) -> Option<Timestamp> {
    let bytes = text.as_bytes();
    let has_offset = text.ends_with('Z') || bytes.len() >= 25 && bytes[bytes.len() - 3] == b':';
    (bytes.len() >= 20 && bytes[10] == b'T' && bytes[16] == b':' && has_offset).then(|| text.parse().ok())?
}

/// `time + duration`, held at the ends of the calendar, since users' objects can ask for any number of seconds.
pub fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration).unwrap_or(if duration.is_negative() { Timestamp::MIN } else { Timestamp::MAX })
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration such as 90s, 1h30m or 2d")]
pub struct DurationError(String);

/// Reads a Go duration, with `d` for days as well.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    let (sign, unsigned) =
        text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
    let nanos = if unsigned == "0" { Some(0) } else { sum_terms(unsigned) };
    nanos.map(|nanos| Duration::from_nanos(sign * nanos)).ok_or_else(|| DurationError(text.into()))
}

const SECOND: i64 = 1_000_000_000;

fn sum_terms(mut text: &str) -> Option<i64> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut total: i64 = 0;
    loop {
        let (number, rest) = text.split_at(text.find(|letter| !is_numeric(letter))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3_600 * SECOND,
            "d" => 86_400 * SECOND,
            _ => return None,
        };
        let term = match number.parse::<i64>() {
            Ok(whole) => whole.checked_mul(unit)?,
            Err(_) => i64::try_from((number.parse::<f64>().ok()? * unit as f64).round() as i128).ok()?,
        };
        total = total.checked_add(term)?;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

/// The shortest text that [`parse_duration`] reads back, to the millisecond: `0s`, `1m25s`, `2d`, `1.5s`.
pub fn format_duration(duration: Duration) -> String {
    let mut text = String::from(if duration.is_negative() { "-" } else { "" });
    let mut millis = duration.as_millis().unsigned_abs();
    if millis == 0 {
        return "0s".into();
    }
    for (unit, size) in [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000)] {
        if millis >= size {
            text += &format!("{}{unit}", millis / size);
            millis %= size;
        }
    }
    if millis > 0 {
        text += &format!("{}s", millis as f64 / 1000.0);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_and_write() {
        for (text, seconds, shortest) in
            [("0", 0, "0s"), ("85s", 85, "1m25s"), ("1.5h", 5400, "1h30m"), ("-2d3s", -172_803, "-2d3s")]
        {
            let duration = parse_duration(text).unwrap();
            assert_eq!((duration.as_secs(), format_duration(duration).as_str()), (seconds, shortest));
        }
        for bad in ["", "5", "s", "1w", "1h 5m", "1..2s", "999999999d"] {
            assert_eq!(parse_duration(bad), Err(DurationError(bad.into())));
        }
    }

    #[test]
    fn times_are_rfc_3339_only() {
        assert_eq!(parse("2026-01-05T01:00:00.9+01:00").map(format).unwrap(), "2026-01-05T00:00:00Z");
        for bad in
            ["2026-01-05", "2026-01-05 00:00:00Z", "20260105T000000Z", "2026-01-05T00:00:00", "2026-01-05T00:00:00+01"]
        {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
