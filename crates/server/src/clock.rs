//! The wall clock, which a test may move forward.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use towtank_model::{Duration, Timestamp, time};

/// Its clones show the same time.
#[derive(Clone, Default)]
pub struct Clock {
    microseconds_ahead: Arc<AtomicI64>,
}

impl Clock {
    /// It runs on from there.
    pub fn starting_at(start: Timestamp) -> Clock {
        Clock { microseconds_ahead: Arc::new(lead_of(start).into()) }
    }

    pub fn now(&self) -> Timestamp {
        time::after(Timestamp::now(), Duration::from_micros(self.microseconds_ahead.load(Ordering::SeqCst)))
    }

    /// It never goes back.
    pub(crate) fn skip_to(&self, time: Timestamp) {
        self.microseconds_ahead.fetch_max(lead_of(time), Ordering::SeqCst);
    }
}

/// Rounded up, so that the time has come once the lead is added.
fn lead_of(time: Timestamp) -> i64 {
    time.as_microsecond() - Timestamp::now().as_microsecond() + 2
}
