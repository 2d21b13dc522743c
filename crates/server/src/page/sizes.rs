//! How many Nodes each group has had since the start.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use towtank_autoscaler::NODE_GROUP_LABEL;
use towtank_model::{Object, Resource, Timestamp};
use towtank_views::{STEPS, TimeAxis};

use super::{Page, pace};

/// Of each group. Its chart then begins at the oldest that is kept.
const MOST_CHANGES: usize = 2000;
const COUNTING_PAUSE: Duration = Duration::from_secs(1);

pub struct Sizes {
    start: Timestamp,
    by_group: BTreeMap<String, VecDeque<(Timestamp, usize)>>,
}

pub fn group_of(node: &Object) -> &str {
    node.meta().labels().text(NODE_GROUP_LABEL).unwrap_or_default()
}

impl Sizes {
    pub fn new(start: Timestamp) -> Sizes {
        Sizes { start, by_group: BTreeMap::new() }
    }

    fn record(&mut self, counts: &BTreeMap<&str, usize>, now: Timestamp) {
        counts.keys().for_each(|group| _ = self.by_group.entry((*group).into()).or_default());
        for (group, sizes) in &mut self.by_group {
            let size = counts.get(group.as_str()).copied().unwrap_or(0);
            if sizes.back().is_none_or(|(_, last)| *last != size) {
                sizes.drain(..(sizes.len() + 1).saturating_sub(MOST_CHANGES));
                sizes.push_back((now, size));
            }
        }
    }

    /// The size at the end of each step.
    pub fn of(&self, group: &str, now: Timestamp) -> (TimeAxis, Vec<f64>) {
        let never = VecDeque::new();
        let sizes = self.by_group.get(group).unwrap_or(&never);
        let start = if sizes.len() == MOST_CHANGES { sizes[0].0 } else { self.start };
        let axis = TimeAxis { start, seconds: now.duration_since(start).as_secs_f64().max(1.0), is_wall_clock: true };
        let size = |step| {
            let known = sizes.partition_point(|(since, _)| *since <= axis.start_of_step(step + 1));
            known.checked_sub(1).map_or(0.0, |last| sizes[last].1 as f64)
        };
        (axis, (0..STEPS).map(size).collect())
    }
}

impl Page {
    /// Wakes only when a Node changes.
    pub async fn count_nodes(self: Arc<Self>) {
        let mut now = self.sizes.lock().start;
        loop {
            let nodes = self.api.store().snapshot(&Resource::NODES);
            let mut counts = BTreeMap::new();
            nodes.list("").for_each(|node| *counts.entry(group_of(node)).or_default() += 1);
            self.sizes.lock().record(&counts, now);
            pace::any_change(&self.api, [Resource::NODES], nodes.revision).await;
            now = self.api.now();
            tokio::time::sleep(COUNTING_PAUSE).await;
        }
    }
}
