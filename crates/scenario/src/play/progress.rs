//! Tells a caller how far a run is. It only watches the clock, so a run is the same with and without it.

use towtank_model::{Duration, Timestamp, time};

const REPORTS: i32 = 1000;

pub struct Progress<'a> {
    listener: Option<&'a (dyn Fn(f64) + Sync)>,
    start: Timestamp,
    duration: Duration,
    next_report: Timestamp,
}

impl<'a> Progress<'a> {
    pub fn new(listener: Option<&'a (dyn Fn(f64) + Sync)>, start: Timestamp, duration: Duration) -> Progress<'a> {
        Progress { listener, start, duration, next_report: start }
    }

    pub fn reach(&mut self, now: Timestamp) {
        let Some(listener) = self.listener.filter(|_| now >= self.next_report) else { return };
        let played = now.duration_since(self.start);
        if played >= self.duration {
            self.listener = None;
            return listener(1.0);
        }
        self.next_report = time::after(now, self.duration / REPORTS).min(time::after(self.start, self.duration));
        listener(played.div_duration_f64(self.duration));
    }
}
