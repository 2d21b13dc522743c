//! Watches a run, and makes its outcome at the end.

use std::collections::BTreeMap;

use towtank_autoscaler::NodeGroup;
use towtank_engine::Simulation;
use towtank_model::{Duration, Timestamp};
use towtank_store::Change;
use towtank_views::TimeAxis;

use super::answer::Tally;
use super::series::Gauges;
use super::timeline::Timeline;
use super::waiting::Waits;
use super::{Findings, Work, build};

pub struct Observer {
    start: Timestamp,
    waits: Waits,
    timeline: Timeline,
    gauges: Gauges,
    changes: u64,
}

impl Observer {
    pub fn new(start: Timestamp, duration: Duration) -> Observer {
        let (waits, timeline) = Default::default();
        Observer { start, waits, timeline, gauges: Gauges::new(start, duration), changes: 0 }
    }

    pub fn notice(&mut self, time: Timestamp, change: &Change) {
        self.changes += 1;
        self.waits.notice(change, time);
        self.timeline.notice(change, time);
        self.gauges.notice(change, time);
    }

    /// Adds to `notices` what the cluster holds and towtank does not act on.
    pub fn finish(mut self, simulation: &Simulation, groups: &[NodeGroup], notices: &mut Vec<String>) -> Findings {
        let engine = simulation.engine();
        let account = engine.autoscaler_account().unwrap_or_default();
        let prices: BTreeMap<String, f64> =
            groups.iter().filter_map(|group| Some((group.name.to_string(), group.price_per_hour?))).collect();
        self.gauges.close();
        let mut tally = Tally::of(&account, &prices, &self.gauges);
        let waits = self.waits.of_all(simulation.now());
        let longest = self.waits.take_longest(engine.mirror(), simulation.now());
        let state = build::state(simulation, self.waits, notices);
        let seconds = simulation.now().duration_since(self.start).as_secs_f64();
        let marks =
            self.timeline.marks(&account.milestones, &TimeAxis { start: self.start, seconds, is_wall_clock: false });
        tally.count_pods(&waits, state.pods.pending, self.timeline.evictions);
        if !prices.is_empty() {
            notices.extend(tally.gaps_in_cost());
        }
        let (timeline, timeline_left_out) = self.timeline.finish(engine.mirror(), &account.milestones, self.start);
        Findings {
            has_costs: !prices.is_empty() || groups.iter().any(|group| group.min < group.max),
            tally,
            timeline,
            timeline_left_out,
            marks,
            longest_waits: longest.finish(engine.mirror(), &state.pending),
            state,
            series: self.gauges.series(&prices),
            work: Work {
                changes: self.changes,
                effort: engine.effort(),
                autoscaler_loops: account.loops_run,
                autoscaler_loops_skipped: account.loops_skipped,
            },
        }
    }
}
