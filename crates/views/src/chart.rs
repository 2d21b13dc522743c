//! Amounts over time. Places are shares of the width, so a chart fits any window and its text keeps its size.

use std::fmt::Write;

use maud::{Markup, html};

use crate::axis::round_up;
use crate::parts::percent;
use crate::{STEPS, TimeAxis, number};

const TOP: u32 = 8;
const HEIGHT: u32 = 84;
/// The height of the paths' own coordinates.
const UNITS: f64 = 1000.0;
/// The room that a name needs to stand inside its area: in steps for each letter, and as a share of the height.
const LABEL_ROOM: (usize, f64) = (5, 0.2);

pub struct Chart {
    pub title: String,
    pub series: Vec<Series>,
    /// Whether the scale shows only whole numbers.
    pub counts: bool,
}

pub struct Series {
    pub label: String,
    /// One for each of the [`STEPS`].
    pub values: Vec<f64>,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Stacked on the areas before it. The number, below [`Shape::LOOKS`], picks its colour and the dashes of its edge.
    Area(usize),
    Line,
}

impl Shape {
    pub const LOOKS: usize = 6;

    fn class(self) -> String {
        if let Shape::Area(look) = self { format!("look-{look}") } else { "limit".into() }
    }
}

/// A series with its lower and upper edge.
type Band<'a> = (&'a Series, Vec<f64>, Vec<f64>);

impl Chart {
    fn bands<'a>(&'a self) -> Vec<Band<'a>> {
        let mut stack = vec![0.0; STEPS];
        let band = |series: &'a Series| {
            let Series { values, shape, .. } = series;
            if *shape == Shape::Line {
                return (series, values.clone(), values.clone());
            }
            let below = stack.clone();
            stack.iter_mut().zip(values).for_each(|(height, value)| *height += value);
            (series, below, stack.clone())
        };
        self.series.iter().map(band).collect()
    }

    pub fn peak(&self) -> f64 {
        self.bands().iter().map(|(_, _, upper)| highest(upper)).fold(0.0, f64::max)
    }

    /// The scale reaches `peak`, which charts that stand side by side share.
    pub fn draw(&self, axis: &TimeAxis, peak: f64) -> Markup {
        let half = if peak > 0.0 { round_up(peak / 2.0) } else { 1.0 };
        let half = if self.counts { (half - 1e-9).ceil() } else { half };
        let (bands, top) = (self.bands(), 2.0 * half);
        let levels = [(top, TOP), (half, TOP + HEIGHT / 2), (0.0, TOP + HEIGHT)];
        let peaks: Vec<String> = self
            .series
            .iter()
            .map(|series| format!("{}: at most {}", series.label, number(highest(&series.values))))
            .collect();
        let legend = html! {
            @for series in self.series.iter().filter(|series| series.label != self.title) {
                li.(series.shape.class()) {
                    svg aria-hidden="true" viewBox="0 0 18 10" {
                        @if series.shape != Shape::Line { rect.area y="1" width="18" height="9" {} }
                        path.edge d=(if series.shape == Shape::Line { "M0 5H18" } else { "M0 1H18" }) {}
                    }
                    (series.label)
                }
            }
        };
        let scale = html! { @for (value, y) in levels { text x="100%" dx="-6" y=(y + 4) { (number(value)) } } };
        let drawing = html! {
            @for (_, y) in levels { line.level x2="100%" y1=(y) y2=(y) {} }
            (axis.ticks(TOP + HEIGHT))
            svg.paths y=(TOP) height=(HEIGHT) viewBox={ "0 0 " (STEPS) " " (UNITS) } preserveAspectRatio="none" {
                // The lowest comes last, so that its edge covers those of the empty areas above it.
                @for band in bands.iter().rev() { (draw_band(band, top)) }
            }
            @for band in bands.iter().filter(|_| self.series.len() > 1) { (name_inside(band, top).unwrap_or_default()) }
        };
        Frame { title: &self.title, summary: peaks.join("; "), legend, scale, drawing, height: TOP + HEIGHT }.draw()
    }
}

/// What all charts over time have in common, and what the script knows of them.
pub(crate) struct Frame<'a> {
    pub title: &'a str,
    /// For those who cannot see it.
    pub summary: String,
    pub legend: Markup,
    pub scale: Markup,
    pub drawing: Markup,
    /// Without the ticks' labels.
    pub height: u32,
}

impl Frame<'_> {
    pub fn draw(self) -> Markup {
        html! {
            figure.chart {
                figcaption { b { (self.title) } ul.legend { (self.legend) } }
                svg.scale aria-hidden="true" height=(self.height + 20) { (self.scale) }
                svg.plot role="img" tabindex="0" aria-label={ (self.title) ". " (self.summary) } height=(self.height + 20) {
                    svg.pan { (self.drawing) line.cursor y2=(self.height) {} }
                }
            }
        }
    }
}

fn highest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

fn draw_band((series, lower, upper): &Band, top: f64) -> Markup {
    let heights = |edge: &[f64]| edge.iter().map(|value| (UNITS * (1.0 - value / top)).round()).collect::<Vec<_>>();
    let (lower, upper) = (heights(lower), heights(upper));
    let edge = format!("M0 {}{}", upper[0], stairs(upper.iter(), 1));
    // An empty value repeats the one before it.
    let texts: Vec<String> = series.values.iter().map(|value| number(*value)).collect();
    let values: Vec<String> =
        texts.chunk_by(String::eq).map(|run| run[0].clone() + &"|".repeat(run.len() - 1)).collect();
    html! {
        g.(series.shape.class()) data-label=(series.label) data-values=(values.join("|")) {
            @if series.shape != Shape::Line { path.area d={ (edge) (stairs(lower.iter().rev(), -1)) "z" } {} }
            path.edge d=(edge) {}
        }
    }
}

fn stairs<'a>(heights: impl Iterator<Item = &'a f64>, direction: isize) -> String {
    let heights: Vec<&f64> = heights.collect();
    heights.chunk_by(|one, other| one == other).fold(String::new(), |mut path, run| {
        let _ = write!(path, "V{}h{}", run[0], run.len() as isize * direction);
        path
    })
}

/// Where the area has most room for it, if it has enough anywhere.
fn name_inside((series, lower, upper): &Band, top: f64) -> Option<Markup> {
    let width = LABEL_ROOM.0 * (series.label.chars().count() + 1);
    let rooms =
        lower.windows(width).zip(upper.windows(width)).enumerate().map(|(step, (lower, upper))| {
            (step, highest(lower) / top, upper.iter().copied().fold(top, f64::min) / top)
        });
    let (step, floor, ceiling) = rooms.min_by(|one, other| (other.2 - other.1).total_cmp(&(one.2 - one.1)))?;
    let y = f64::from(TOP) + f64::from(HEIGHT) * (1.0 - (floor + ceiling) / 2.0) + 4.0;
    let x = percent(step as f64 / STEPS as f64);
    (ceiling - floor >= LABEL_ROOM.1).then(|| html! { text.name x=(x) dx="5" y=(y.round()) { (series.label) } })
}

#[cfg(test)]
mod tests {
    use towtank_model::Timestamp;

    use super::*;

    #[test]
    fn areas_are_stacked_and_lines_are_not() {
        let series = |shape, early: f64, late: f64| Series {
            label: "a".into(),
            values: [[early; 60], [late; 60], [late; 60], [late; 60]].concat(),
            shape,
        };
        let series =
            vec![series(Shape::Area(0), 1.0, 2.0), series(Shape::Area(1), 3.0, 0.0), series(Shape::Line, 3.0, 3.0)];
        let chart = Chart { title: "Nodes".into(), series, counts: true };
        assert_eq!(chart.peak(), 4.0);
        let axis = TimeAxis { start: Timestamp::UNIX_EPOCH, seconds: 60.0, is_wall_clock: false };
        let drawn = chart.draw(&axis, chart.peak()).into_string();
        assert!(drawn.contains(r#"d="M0 0V0h60V500h180V500h-180V750h-60z""#), "{drawn}");
        assert!(drawn.contains(r#"d="M0 250V250h240""#), "{drawn}");
    }
}
