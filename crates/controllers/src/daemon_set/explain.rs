//! `towtank why daemonset/NAME`.

use std::fmt;

use serde::Serialize;
use towtank_model::{Object, Str, time};
use towtank_scheduler::explain::Obstacle;

use super::fleet::Fleet;
use super::post::{Mark, Post};
use super::rollout::Budget;
use super::view::DaemonSet;
use crate::Context;
use crate::explanation::write_some;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    namespace: String,
    name: String,
    desired: usize,
    available: usize,
    updated: usize,
    misscheduled: usize,
    excluded: Vec<Obstacle>,
    unavailable: Vec<Gap>,
    /// Why not every Pod is updated.
    rollout: Option<String>,
}

#[derive(Serialize)]
struct Gap {
    node: String,
    message: String,
}

impl Coverage {
    pub fn of(set: &Object, fleet: &Fleet, refusal: Option<&str>, context: &Context) -> Coverage {
        let gap = |node: &Str| {
            let post = fleet.post(node).filter(|post| !post.marks.contains(&Mark::Available))?;
            Some(Gap { node: node.to_string(), message: describe_gap(post, refusal) })
        };
        let is_behind = fleet.count(Mark::Updated) < fleet.count(Mark::Scheduled);
        Coverage {
            namespace: set.namespace().to_string(),
            name: set.name().to_string(),
            desired: fleet.count(Mark::Desired),
            available: fleet.count(Mark::Available),
            updated: fleet.count(Mark::Updated),
            misscheduled: fleet.count(Mark::Misscheduled),
            excluded: fleet.placement.obstacles(context.cluster),
            unavailable: fleet.nodes(Mark::Desired).filter_map(gap).collect(),
            rollout: is_behind.then(|| describe_rollout(set.view(), fleet)),
        }
    }
}

fn describe_gap(post: &Post, refusal: Option<&str>) -> String {
    let Some(daemon) = post.daemons.first() else {
        return refusal.map_or("it has no Pod".into(), |refusal| format!("it has no Pod: {refusal}"));
    };
    let state = match post.held_until() {
        Some(end) => format!("has failed, and is replaced at {}", time::format(end)),
        None if daemon.is_deleting() => "is being deleted".into(),
        None if daemon.pod().node_name().is_empty() => "is not scheduled".into(),
        None if daemon.pod().is_ready() => "has not been ready for minReadySeconds".into(),
        None => "is not ready".into(),
    };
    format!("Pod {} {state}", daemon.0.name())
}

fn describe_rollout(set: DaemonSet, fleet: &Fleet) -> String {
    if !set.is_rolling() {
        return "the strategy is OnDelete, so an old Pod stays until it is deleted".into();
    }
    let Budget { field, allowed, used } = Budget::of(set, fleet);
    format!("{field} allows {allowed} of the nodes at a time, and it is waiting for {used}")
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Coverage { namespace, name, desired, available, updated, misscheduled, .. } = self;
        write!(formatter, "DaemonSet {namespace}/{name} is available on {available} of the {desired} nodes")?;
        writeln!(formatter, " that it wants, and up to date on {updated}.")?;
        write_some(formatter, self.excluded.iter().map(Obstacle::with_examples))?;
        write_some(formatter, self.unavailable.iter().map(|gap| format!("{}: {}", gap.node, gap.message)))?;
        if *misscheduled > 0 {
            writeln!(formatter, "  It still has a Pod on {misscheduled} of the nodes that it does not want.")?;
        }
        self.rollout.iter().try_for_each(|rollout| writeln!(formatter, "  The update is not done: {rollout}."))
    }
}
