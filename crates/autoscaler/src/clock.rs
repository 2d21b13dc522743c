//! When scans fall, and which of them can be skipped.

use std::cell::Cell;

use towtank_model::{Duration, Timestamp, time};

const INSTANT: Duration = Duration::from_nanos(1);

/// The multiples of the scan interval from the start.
#[derive(Clone, Copy)]
pub struct Grid {
    pub start: Timestamp,
    pub interval: Duration,
}

impl Grid {
    pub fn at_or_after(self, time: Timestamp) -> Timestamp {
        self.point(self.count_before(time))
    }

    pub fn after(self, time: Timestamp) -> Timestamp {
        self.at_or_after(time::after(time, INSTANT))
    }

    pub fn at_or_before(self, time: Timestamp) -> Timestamp {
        self.point(self.count_before(time::after(time, INSTANT)).saturating_sub(1))
    }

    pub fn count_before(self, time: Timestamp) -> u128 {
        let elapsed = time.duration_since(self.start).as_nanos().max(0);
        elapsed.cast_unsigned().div_ceil(self.interval.as_nanos().cast_unsigned())
    }

    fn point(self, count: u128) -> Timestamp {
        time::after(self.start, Duration::from_nanos_i128(count.cast_signed() * self.interval.as_nanos()))
    }
}

/// The time of one scan. It keeps the first moment at which any answer that it gave would be different: until then, and
/// until the cluster changes, another scan would only repeat this one.
pub struct Clock {
    pub now: Timestamp,
    next: Cell<Option<Timestamp>>,
}

impl Clock {
    pub fn at(now: Timestamp) -> Clock {
        Clock { now, next: Cell::new(None) }
    }

    pub fn has_reached(&self, time: Timestamp) -> bool {
        if time > self.now && self.next.get().is_none_or(|next| time < next) {
            self.next.set(Some(time));
        }
        time <= self.now
    }

    /// Whether strictly more than `span` has gone by.
    pub fn has_outlasted(&self, since: Timestamp, span: Duration) -> bool {
        self.has_reached(time::after(since, span.saturating_add(INSTANT)))
    }

    /// This scan has changed something that the next one will read.
    pub fn scan_again(&self) {
        self.has_outlasted(self.now, Duration::ZERO);
    }

    pub fn next(&self) -> Option<Timestamp> {
        self.next.get()
    }
}
