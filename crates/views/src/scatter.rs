//! Two figures against each other, where less of both is better.

use maud::{Markup, html};

use crate::axis::round_up;
use crate::parts::percent;

/// Of more points than this, only the best are numbered.
const MOST_NUMBERED: usize = 40;
const TOP: f64 = 14.0;
const HEIGHT: f64 = 240.0;
/// The share of the width that is left free at each side.
const MARGIN: f64 = 0.04;

pub struct Scatter<'a> {
    /// Each axis' title, and how its values are written.
    pub axes: [(&'a str, &'a dyn Fn(f64) -> String); 2],
    /// They are numbered from 1.
    pub points: Vec<Point>,
}

pub struct Point {
    pub label: String,
    pub place: [f64; 2],
}

impl Scatter<'_> {
    /// Whether no other point is as good in both figures and better in one.
    pub fn is_best(&self, point: &Point) -> bool {
        let beats =
            |other: &Point| other.place != point.place && (0..2).all(|axis| other.place[axis] <= point.place[axis]);
        !self.points.iter().any(beats)
    }

    /// Round values that span the points.
    fn ticks(&self, axis: usize) -> Vec<f64> {
        let values = || self.points.iter().map(|point| point.place[axis]);
        let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
        let gap = round_up(if most > least { (most - least) / 4.0 } else { most.max(1.0) / 2.0 });
        let first = (least / gap).floor() as i64;
        (first..=((most / gap).ceil() as i64).max(first + 1)).map(|place| place as f64 * gap).collect()
    }

    pub fn draw(&self) -> Markup {
        let ([(across, show_x), (up, show_y)], ticks) = (self.axes, [self.ticks(0), self.ticks(1)]);
        let share =
            |axis: usize, value: f64| (value - ticks[axis][0]) / (ticks[axis][ticks[axis].len() - 1] - ticks[axis][0]);
        let x = |value| percent(MARGIN + (1.0 - 2.0 * MARGIN) * share(0, value));
        let y = |value| (TOP + HEIGHT * (1.0 - share(1, value))).round();
        let mut points: Vec<(usize, &Point)> = self.points.iter().enumerate().collect();
        points.sort_by(|one, other| one.1.place.partial_cmp(&other.1.place).unwrap_or(std::cmp::Ordering::Equal));
        let best: Vec<[f64; 2]> =
            points.iter().filter(|(_, point)| self.is_best(point)).map(|(_, point)| point.place).collect();
        let drawn_at = |point: &Point| ((share(0, point.place[0]) * 100.0).round(), y(point.place[1]));
        html! {
            figure.chart.scatter {
                figcaption { b { (up) " against " (across.to_lowercase()) } }
                svg.scale aria-hidden="true" height=(TOP + HEIGHT + 44.0) {
                    @for tick in &ticks[1] { text x="100%" dx="-6" y=(y(*tick) + 4.0) { (show_y(*tick)) } }
                }
                svg role="img" aria-label="The table below has every point" height=(TOP + HEIGHT + 44.0) {
                    @for tick in &ticks[1] { line.level x2="100%" y1=(y(*tick)) y2=(y(*tick)) {} }
                    @for tick in &ticks[0] {
                        line.level x1=(x(*tick)) x2=(x(*tick)) y1=(TOP) y2=(TOP + HEIGHT + 4.0) {}
                        text.centred x=(x(*tick)) y=(TOP + HEIGHT + 20.0) { (show_x(*tick)) }
                    }
                    text.centred x="50%" y=(TOP + HEIGHT + 38.0) { (across) }
                    @for pair in best.windows(2) {
                        line.frontier x1=(x(pair[0][0])) y1=(y(pair[0][1])) x2=(x(pair[1][0])) y2=(y(pair[1][1])) {}
                    }
                    @for alike in points.chunk_by(|one, other| drawn_at(one.1) == drawn_at(other.1)) {
                        @let [left, high] = alike[0].1.place;
                        @let is_best = alike.iter().any(|(_, point)| best.contains(&point.place));
                        @let names: Vec<&str> = alike.iter().take(8).map(|(_, point)| point.label.as_str()).collect();
                        circle.best[is_best] cx=(x(left)) cy=(y(high)) r="5" {
                            title { (names.join("\n")) "\n" (across) " " (show_x(left)) ", " (up.to_lowercase()) " " (show_y(high)) }
                        }
                        @if is_best || points.len() <= MOST_NUMBERED {
                            @let numbers: Vec<String> = alike.iter().take(3).map(|(place, _)| (place + 1).to_string()).collect();
                            text.name x=(x(left)) dx="7" y=(y(high) - 5.0) { (numbers.join(", ")) @if alike.len() > 3 { "…" } }
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_are_those_that_none_beats_in_both() {
        let places = [[1.0, 9.0], [2.0, 9.0], [3.0, 4.0], [3.0, 4.0], [5.0, 5.0], [8.0, 0.0]];
        let points = places.map(|place| Point { label: String::new(), place }).into();
        let scatter = Scatter { axes: [("", &crate::number); 2], points };
        let best: Vec<bool> = scatter.points.iter().map(|point| scatter.is_best(point)).collect();
        assert_eq!(best, [true, false, true, true, false, true]);
        assert_eq!(scatter.ticks(0), [0.0, 2.0, 4.0, 6.0, 8.0]);
    }
}
