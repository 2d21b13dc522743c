//! The five fields of a schedule, matched against local times.

use jiff::civil::{Date, DateTime};

/// A bit for each value that a field allows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allowed {
    pub bits: u64,
    /// Written as `*` or `?`, which is not the same as listing every value.
    pub is_wildcard: bool,
}

impl Allowed {
    fn has(self, value: i8) -> bool {
        self.bits >> value & 1 == 1
    }

    fn first_from(self, least: i8) -> Option<i8> {
        let rest = self.bits >> least;
        (rest != 0).then(|| least + rest.trailing_zeros() as i8)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Calendar {
    pub minutes: Allowed,
    pub hours: Allowed,
    pub days: Allowed,
    pub months: Allowed,
    pub weekdays: Allowed,
}

impl Calendar {
    /// The first match at or after `start`, up to the end of `last_year`.
    pub fn first_from(&self, start: DateTime, last_year: i16) -> Option<DateTime> {
        let mut date = start.date();
        let mut least = (start.hour(), start.minute() + i8::from(start.second() > 0));
        while date.year() <= last_year {
            if !self.months.has(date.month()) {
                date = date.last_of_month();
            } else if let Some((hour, minute)) = self.time_from(least).filter(|_| self.has_day(date)) {
                return Some(date.at(hour, minute, 0, 0));
            }
            (date, least) = (date.tomorrow().ok()?, (0, 0));
        }
        None
    }

    fn has_day(&self, date: Date) -> bool {
        let (day, weekday) = (self.days.has(date.day()), self.weekdays.has(date.weekday().to_sunday_zero_offset()));
        if self.days.is_wildcard || self.weekdays.is_wildcard { day && weekday } else { day || weekday }
    }

    fn time_from(&self, (hour, minute): (i8, i8)) -> Option<(i8, i8)> {
        match self.minutes.first_from(minute) {
            Some(minute) if self.hours.has(hour) => Some((hour, minute)),
            _ => self.hours.first_from(hour + 1).zip(self.minutes.first_from(0)),
        }
    }
}
