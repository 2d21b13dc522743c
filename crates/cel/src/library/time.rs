//! Times and durations. The zone is UTC unless one is named.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use towtank_model::cron::Zone;
use towtank_model::{Timestamp, time};

use super::Function;
use super::conversions::unreadable;
use crate::Datum::{Duration, Int, Text, Time};
use crate::cost::UNIT;
use crate::{Datum, Fault, Outcome, formats};

const YEAR_ONE: Timestamp = Timestamp::constant(-62_135_596_800, 0);

macro_rules! part_of_time {
    ($name:literal, $part:expr) => {
        function!($name, "timestamp.() int; timestamp.(string) int", UNIT,
            [Time(time), zone @ ..] => civil(*time, zone).map($part).map(|part| Int(part.into())))
    };
}

pub const FUNCTIONS: &[Function] = &[
    function!("duration", "(X) duration | duration string", UNIT,
        [Duration(span)] => Ok(Duration(*span)),
        [Text(text)] => duration(text)),
    function!("timestamp", "(X) timestamp | timestamp string int", UNIT,
        [Time(time)] => Ok(Time(*time)),
        [Text(text)] => timestamp(text),
        [Int(seconds)] => moved(Timestamp::UNIX_EPOCH, time::Duration::from_secs(*seconds))),
    part_of_time!("getFullYear", |time| time.year()),
    part_of_time!("getMonth", |time| time.month() - 1),
    part_of_time!("getDayOfYear", |time| time.day_of_year() - 1),
    part_of_time!("getDayOfMonth", |time| time.day() - 1),
    part_of_time!("getDate", |time| time.day()),
    part_of_time!("getDayOfWeek", |time| time.weekday().to_sunday_zero_offset()),
    part_of_time!("getHours", |time| time.hour()),
    part_of_time!("getMinutes", |time| time.minute()),
    part_of_time!("getSeconds", |time| time.second()),
    part_of_time!("getMilliseconds", |time| time.millisecond()),
    function!("getHours", "duration.() int", UNIT, [Duration(span)] => Ok(Int(span.as_hours()))),
    function!("getMinutes", "duration.() int", UNIT, [Duration(span)] => Ok(Int(span.as_mins()))),
    function!("getSeconds", "duration.() int", UNIT, [Duration(span)] => Ok(Int(span.as_secs()))),
    function!("getMilliseconds", "duration.() int", UNIT, [Duration(span)] => Ok(Int(span.as_millis() as i64))),
];

pub fn duration<'a>(text: &str) -> Outcome<'a> {
    formats::go_duration(text).map(Duration).ok_or_else(|| unreadable("google.protobuf.Duration"))
}

pub fn timestamp<'a>(text: &str) -> Outcome<'a> {
    moved(time::parse(text).ok_or_else(|| unreadable("google.protobuf.Timestamp"))?, time::Duration::ZERO)
}

/// A duration is 64 bits of nanoseconds.
pub fn lasting<'a>(span: time::Duration) -> Outcome<'a> {
    i64::try_from(span.as_nanos()).map(|_| Duration(span)).map_err(|_| "integer overflow".into())
}

pub fn moved<'a>(time: Timestamp, span: time::Duration) -> Outcome<'a> {
    time.checked_add(span).ok().filter(|time| *time >= YEAR_ONE).map(Time).ok_or_else(|| "timestamp overflow".into())
}

/// A zone is a name, or an offset such as `-08:00`.
fn civil(time: Timestamp, zone: &[Datum]) -> Result<DateTime, Fault> {
    let offset = match zone {
        [] => Offset::UTC,
        [Text(name)] if name.contains(':') => offset(name).ok_or_else(|| format!("unknown time zone {name}"))?,
        [Text(name)] => Zone::named(name)?.offset_at(time),
        _ => return Err(Fault::NoOverload),
    };
    Ok(offset.to_datetime(time))
}

fn offset(text: &str) -> Option<Offset> {
    let (hours, minutes) = text.split_once(':')?;
    let minutes = i32::from(minutes.parse::<u8>().ok()?) * if text.starts_with('-') { -1 } else { 1 };
    Offset::from_seconds((i32::from(hours.parse::<i8>().ok()?) * 60 + minutes) * 60).ok()
}
