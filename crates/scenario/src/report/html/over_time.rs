//! Each variant's charts, in a column of its own. Like charts share their scale, and groups their colours.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use towtank_model::resources::is_extended;
use towtank_views::{Chart, Mark, MarkKind, STEPS, Series, Shape, TimeAxis, count, section};

use super::Page;
use crate::report::Outcome;

const SHOWN_AT_FIRST: usize = 2;
const MOST_RESOURCES: usize = 4;

type ByName = BTreeMap<String, Vec<f64>>;

impl Outcome {
    pub(super) fn axis(&self) -> TimeAxis {
        TimeAxis { start: self.start, seconds: self.duration().as_secs_f64(), is_wall_clock: false }
    }
}

/// What all the variants draw.
struct Plan<'a> {
    /// Those that get an area of their own, the largest first.
    groups: Vec<&'a str>,
    resources: Vec<&'a str>,
    has_prices: bool,
}

impl<'a> Plan<'a> {
    fn of(variants: &'a [Outcome]) -> Plan<'a> {
        let all = || variants.iter().map(|outcome| &outcome.findings.series);
        let mut sizes = BTreeMap::<&str, f64>::new();
        for (group, nodes) in all().flat_map(|series| &series.nodes) {
            *sizes.entry(group).or_default() += nodes.iter().sum::<f64>();
        }
        let mut groups: Vec<&str> = sizes.keys().copied().collect();
        groups.sort_by(|one, other| sizes[other].total_cmp(&sizes[one]));
        groups.truncate(if groups.len() > Shape::LOOKS { Shape::LOOKS - 1 } else { Shape::LOOKS });
        let requested = all().flat_map(|series| series.requested.keys()).map(String::as_str);
        let extended: BTreeSet<&str> = requested.filter(|resource| is_extended(resource)).collect();
        Plan {
            groups,
            resources: ["cpu", "memory"].into_iter().chain(extended).take(MOST_RESOURCES).collect(),
            has_prices: all().any(|series| !series.cost_per_hour.is_empty()),
        }
    }

    fn stacked(&self, title: &str, by_group: &ByName, counts: bool) -> Chart {
        let own = |(look, group): (usize, &&str)| {
            Some(Series { label: (*group).into(), values: by_group.get(*group)?.clone(), shape: Shape::Area(look) })
        };
        let mut series: Vec<Series> = self.groups.iter().enumerate().filter_map(own).collect();
        let others: Vec<_> = by_group.iter().filter(|(group, _)| !self.groups.contains(&group.as_str())).collect();
        if !others.is_empty() {
            let values = (0..STEPS).map(|step| others.iter().map(|(_, values)| values[step]).sum()).collect();
            series.push(Series {
                label: count(others.len(), "other group"),
                values,
                shape: Shape::Area(Shape::LOOKS - 1),
            });
        }
        Chart { title: title.into(), series, counts }
    }

    fn charts(&self, outcome: &Outcome) -> Vec<Chart> {
        let series = &outcome.findings.series;
        let pending =
            Series { label: "Pending Pods".into(), values: series.pending_pods.clone(), shape: Shape::Area(5) };
        let usage = |resource: &&str| {
            let (title, unit) = match *resource {
                "cpu" => ("CPU, in cores", 1000.0),
                "memory" => ("Memory, in GiB", f64::from(1 << 30)),
                other => (other, 1.0),
            };
            let one = |label: &str, amounts: &ByName, shape| {
                let value = |step: usize| amounts.get(*resource).map_or(0.0, |values| values[step] / unit);
                Series { label: label.into(), values: (0..STEPS).map(value).collect(), shape }
            };
            let both =
                [("requested", &series.requested, Shape::Area(5)), ("allocatable", &series.allocatable, Shape::Line)];
            let series = both.map(|(label, amounts, shape)| one(label, amounts, shape)).into();
            Chart { title: title.into(), series, counts: unit == 1.0 }
        };
        let mut charts = vec![self.stacked("Nodes", &series.nodes, true)];
        charts.push(Chart { title: pending.label.clone(), series: vec![pending], counts: false });
        charts.extend(self.resources.iter().map(usage));
        charts.extend(self.has_prices.then(|| self.stacked("Cost per hour", &series.cost_per_hour, false)));
        charts
    }
}

fn marks(outcome: &Outcome) -> Vec<Mark> {
    let steps = outcome.steps.iter().map(|step| Mark::new(MarkKind::Step, step.time, step.description.clone()));
    Mark::thinned(steps.chain(outcome.findings.marks.iter().cloned()).collect(), &outcome.axis())
}

impl Page<'_> {
    pub(super) fn over_time(&self) -> Markup {
        let variants = &self.report.variants;
        let plan = Plan::of(variants);
        let charts: Vec<Vec<Chart>> = variants.iter().map(|outcome| plan.charts(outcome)).collect();
        let peak = |row: usize| charts.iter().map(|own| own[row].peak()).fold(0.0, f64::max);
        let peaks: Vec<f64> = (0..charts[0].len()).map(peak).collect();
        let content = html! {
            div.row.spread {
                p.faint {
                    "Each point is the mean over a 240th of the run"
                    @if self.report.answer[0].seeds > 1 { ", with the first seed" } ". "
                    @if variants.len() < self.report.answer.len() { "These are the first " (variants.len()) " variants. " }
                    span.on-screen { "Point or use the arrow keys to read a chart, and drag to zoom." }
                }
                (TimeAxis::zoom_buttons())
            }
            @if variants.len() > SHOWN_AT_FIRST {
                div.row.chooser role="group" aria-label="Variants to compare" {
                    @for (place, outcome) in variants.iter().enumerate() {
                        label {
                            input type="checkbox" data-shows=(place) checked[place < SHOWN_AT_FIRST];
                            (self.name(&outcome.name))
                        }
                    }
                }
            }
            div.variants {
                @for (place, (outcome, charts)) in variants.iter().zip(&charts).enumerate() {
                    @let axis = outcome.axis();
                    div.variant id={ "variant-" (place) } data-variant=(place) {
                        (self.heading_of(outcome))
                        (axis.around(html! {
                            (Mark::lanes(&marks(outcome), &[MarkKind::Step, MarkKind::Failure, MarkKind::CoolDown], &axis))
                            @for (chart, peak) in charts.iter().zip(&peaks) { (chart.draw(&axis, *peak)) }
                        }))
                    }
                }
            }
        };
        section("over-time", "Over time", content)
    }
}
