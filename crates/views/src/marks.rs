//! Steps, failures and cool-downs, each in a lane of the time axis.

use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use towtank_autoscaler::{Happening, Milestone};
use towtank_model::Timestamp;

use crate::chart::Frame;
use crate::parts::percent;
use crate::{STEPS, TimeAxis, count};

const LANE: u32 = 17;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MarkKind {
    Step,
    Failure,
    CoolDown,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    pub kind: MarkKind,
    pub from: Timestamp,
    pub until: Timestamp,
    pub text: String,
    /// Whether it is a cool-down of one group, and not of all.
    is_local: bool,
    /// How many happenings it stands for.
    count: usize,
}

impl MarkKind {
    fn noun(self) -> &'static str {
        ["Step", "Failure", "Cool-down"][self as usize]
    }
}

impl Mark {
    pub fn new(kind: MarkKind, at: Timestamp, text: String) -> Mark {
        Mark { kind, from: at, until: at, text, is_local: false, count: 1 }
    }

    /// `None` for what is neither a failure nor a cool-down.
    pub fn of_milestone(Milestone { time, group, what }: &Milestone, axis: &TimeAxis) -> Option<Mark> {
        let (kind, until) = match what {
            Happening::ScaledUp { .. } | Happening::DeletionBegun { .. } | Happening::Deleted { .. } => return None,
            Happening::CoolingDown { until, .. } => (MarkKind::CoolDown, *until),
            _ => (MarkKind::Failure, *time),
        };
        let is_local = kind == MarkKind::CoolDown && !group.is_empty();
        let group = if group.is_empty() { "all groups" } else { group };
        Some(Mark {
            until,
            is_local,
            ..Mark::new(kind, *time, format!("{group}: {}", what.describe(|moment| axis.label(moment))))
        })
    }

    /// Those of a kind that begin in one step become one, so that a long run has no more than can be told apart.
    pub fn thinned(mut marks: Vec<Mark>, axis: &TimeAxis) -> Vec<Mark> {
        let place = |mark: &Mark| (mark.kind, (axis.share(mark.from) * STEPS as f64) as usize);
        marks.sort_by_key(|mark| (mark.kind, mark.from));
        marks.dedup_by(|later, kept| {
            let joins = place(later) == place(kept);
            if joins {
                (kept.until, kept.count) = (kept.until.max(later.until), kept.count + later.count);
            }
            joins
        });
        marks.shrink_to_fit();
        marks
    }

    /// One lane for each of `kinds`.
    pub fn lanes(marks: &[Mark], kinds: &[MarkKind], axis: &TimeAxis) -> Markup {
        let lanes = || kinds.iter().copied().zip((0..).map(|lane| lane * LANE));
        let of_kind = |kind| marks.iter().filter(move |mark| mark.kind == kind);
        let totals =
            lanes().map(|(kind, _)| count(of_kind(kind).map(|mark| mark.count).sum(), &kind.noun().to_lowercase()));
        let height = LANE * kinds.len() as u32;
        Frame {
            title: "What happened",
            summary: totals.collect::<Vec<_>>().join(", "),
            legend: html! {
                @for (is_local, scope) in [(false, "all groups"), (true, "one group")] {
                    @if of_kind(MarkKind::CoolDown).any(|mark| mark.is_local == is_local) {
                        li {
                            svg aria-hidden="true" { rect.cool-down.local[is_local] x="1" y="1" width="16" height="8" {} }
                            "cool-down of " (scope)
                        }
                    }
                }
            },
            scale: html! { @for (kind, y) in lanes() { text x="100%" dx="-6" y=(y + 12) { (kind.noun()) "s" } } },
            drawing: html! {
                (axis.ticks(height))
                @for (kind, y) in lanes() {
                    line.level x2="100%" y1=(y + LANE) y2=(y + LANE) {}
                    @for mark in of_kind(kind) { (mark.draw(axis, y)) }
                }
            },
            height,
        }
        .draw()
    }

    fn draw(&self, axis: &TimeAxis, y: u32) -> Markup {
        let (from, until) = (axis.share(self.from), axis.share(self.until));
        let more = if self.count > 1 { format!(", and {} more", self.count - 1) } else { String::new() };
        let step = |share: f64| (share * STEPS as f64) as usize;
        html! {
            g data-mark={ (self.kind.noun()) " at " (axis.label(self.from)) ": " (self.text) (more) }
                data-from=(step(from)) data-until=(step(until)) {
                @match self.kind {
                    MarkKind::Step => text.step x=(percent(from)) y=(y + 13) { "◆" },
                    MarkKind::Failure => text.failure x=(percent(from)) y=(y + 13) { "✕" },
                    MarkKind::CoolDown => rect.cool-down.local[self.is_local] x=(percent(from)) y=(y + 5) width=(percent(until - from)) height="8" {},
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_bounds_the_marks_and_loses_no_count() {
        let axis = TimeAxis { start: Timestamp::UNIX_EPOCH, seconds: 24_000.0, is_wall_clock: false };
        let failure = |second| Mark::new(MarkKind::Failure, Timestamp::constant(second, 0), String::new());
        let marks = Mark::thinned((0..24_000).map(failure).collect(), &axis);
        assert_eq!((marks.len(), marks.iter().map(|mark| mark.count).sum()), (STEPS, 24_000));
    }
}
