//! The time axis that a stack of charts shares, and round numbers for other axes.

use maud::{Markup, html};
use towtank_model::{Duration, Timestamp, time};

use crate::parts::percent;

/// Every chart over time has this many values.
pub const STEPS: usize = 240;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const SECONDS_BETWEEN_TICKS: [i64; 19] = [
    1,
    5,
    10,
    30,
    60,
    120,
    300,
    600,
    1800,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    5 * DAY,
    10 * DAY,
    30 * DAY,
    100 * DAY,
];

/// The most ticks at each depth of zoom. The stylesheet shows one of these sets.
const MOST_TICKS: [(&str, f64); 3] = [("far", 6.0), ("near", 20.0), ("close", 72.0)];

#[derive(Clone, Copy)]
pub struct TimeAxis {
    pub start: Timestamp,
    pub seconds: f64,
    /// Whether moments are told by the clock in UTC, or as the time since the start.
    pub is_wall_clock: bool,
}

impl TimeAxis {
    /// From 0 at the start to 1 at the end.
    pub(crate) fn share(&self, moment: Timestamp) -> f64 {
        (moment.duration_since(self.start).as_secs_f64() / self.seconds.max(1e-9)).clamp(0.0, 1.0)
    }

    pub fn start_of_step(&self, step: usize) -> Timestamp {
        time::after(self.start, Duration::from_secs_f64(self.seconds * step as f64 / STEPS as f64))
    }

    pub fn label(&self, moment: Timestamp) -> String {
        if self.is_wall_clock {
            return moment.strftime(if self.seconds > DAY as f64 { "%b %d %H:%M" } else { "%H:%M:%S" }).to_string();
        }
        let seconds = moment.duration_since(self.start).as_secs_f64().round() as i64;
        let parts =
            [(seconds / DAY, 'd'), (seconds % DAY / HOUR, 'h'), (seconds % HOUR / 60, 'm'), (seconds % 60, 's')];
        let parts = parts.into_iter().skip_while(|(amount, _)| *amount == 0).take(3).filter(|(amount, _)| *amount > 0);
        let label: String = parts.map(|(amount, unit)| format!("{amount}{unit}")).collect();
        if label.is_empty() { "0".into() } else { label }
    }

    /// Holds the charts that are drawn on this axis.
    pub fn around(&self, charts: Markup) -> Markup {
        let moments: Vec<String> = (0..STEPS).map(|step| self.label(self.start_of_step(step))).collect();
        html! { div.timeline data-moments=(moments.join("|")) { (charts) } }
    }

    /// For every chart of the document at once.
    pub fn zoom_buttons() -> Markup {
        html! {
            div.zoom role="group" aria-label="Zoom" {
                @for (action, label) in [("in", "Zoom in"), ("out", "Zoom out"), ("earlier", "Earlier"), ("later", "Later")] {
                    button type="button" data-zoom=(action) { (label) }
                }
            }
        }
    }

    fn moments(&self, most: f64) -> impl Iterator<Item = Timestamp> {
        // The clock's labels are longer.
        let least_gap = self.seconds / most * if self.is_wall_clock { 1.4 } else { 1.0 };
        let gaps = SECONDS_BETWEEN_TICKS.into_iter().chain((0..5).map(|power| 365 * DAY * 10_i64.pow(power)));
        let gap = gaps.into_iter().find(|gap| *gap as f64 >= least_gap).unwrap_or(i64::MAX);
        let first = if self.is_wall_clock { (-self.start.as_second()).rem_euclid(gap) } else { 0 };
        // A label stands to the right of its tick, and needs room there.
        let offsets = (first..=(self.seconds - least_gap / 2.0) as i64).step_by(gap as usize);
        offsets.map(|offset| time::after(self.start, Duration::from_secs(offset)))
    }

    /// Lines down to `bottom`, with their labels below it.
    pub(crate) fn ticks(&self, bottom: u32) -> Markup {
        html! {
            @for (depth, most) in MOST_TICKS {
                g.ticks.(depth) {
                    @for moment in self.moments(most) {
                        @let x = percent(self.share(moment));
                        line x1=(x) x2=(x) y2=(bottom + 4) {}
                        text x=(x) dx="2" y=(bottom + 15) { (self.label(moment)) }
                    }
                }
            }
        }
    }
}

/// The least round number that is not below `value`.
pub(crate) fn round_up(value: f64) -> f64 {
    let magnitudes = std::iter::successors(Some(0.001), |magnitude| Some(magnitude * 10.0)).take(30);
    let mut round =
        magnitudes.flat_map(|magnitude| [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0].map(|first| first * magnitude));
    round.find(|round| *round >= value * (1.0 - 1e-9)).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_fall_on_round_times() {
        let start = time::parse("2026-01-05T09:58:40Z").unwrap();
        for (seconds, is_wall_clock, labels) in [
            (0.0, false, "0"),
            (7200.0, false, "0 30m 1h 1h30m"),
            (150.0 * 86_400.0, false, "0 30d 60d 90d 120d"),
            (240.0, true, "09:59:00 10:00:00 10:01:00 10:02:00"),
        ] {
            let axis = TimeAxis { start, seconds, is_wall_clock };
            assert_eq!(axis.moments(6.0).map(|moment| axis.label(moment)).collect::<Vec<_>>().join(" "), labels);
        }
    }
}
