//! A Pod's attempts in full: each node against each plugin.

use towtank_model::views::{DEFAULT_SCHEDULER, Pod};
use towtank_model::{Object, Str, Timestamp};

use crate::records::{Attempt, Outcome, Scored};
use crate::{NodeInfo, Scheduler};

pub struct Summary {
    /// From 1.
    pub number: u32,
    pub time: Timestamp,
    /// The chosen node, or else kube-scheduler's message.
    pub outcome: Result<Str, String>,
}

pub struct Table {
    pub total_nodes: usize,
    /// Those that had something to check, in the order in which they ran.
    pub filters: Vec<&'static str>,
    /// With their weights. There are none unless two nodes fitted.
    pub scorers: Vec<(&'static str, u32)>,
    /// The nodes that were looked at.
    pub rows: Vec<Row>,
}

pub struct Row {
    pub node: Str,
    /// How many of the filters it passed.
    pub passed: usize,
    /// The reasons of the next filter, or of an extender if it passed them all.
    pub refusal: Option<String>,
    /// Raw, and then normalised and weighted.
    pub scores: Vec<[i64; 2]>,
}

impl Scheduler {
    /// Each with the Pods that are bound to it, or about to be.
    pub fn nodes(&self) -> &[NodeInfo] {
        self.cache.nodes()
    }

    /// Those that are still kept, the oldest first.
    pub fn attempts(&self, pod: &Object) -> Vec<Summary> {
        let summary = |(number, attempt): (u32, &Attempt)| {
            let outcome = match &attempt.outcome {
                Outcome::Chosen(node) => Ok(node.clone()),
                Outcome::Unschedulable(message) => Err(message.clone()),
            };
            Summary { number, time: attempt.at, outcome }
        };
        self.records.kept_attempts(pod.uid()).into_iter().map(summary).collect()
    }

    pub fn attempt_table(&self, pod: &Object, number: u32) -> Option<Table> {
        let (_, attempt) = self.records.kept_attempts(pod.uid()).into_iter().find(|(own, _)| *own == number)?;
        let wanted = Some(pod.view::<Pod>().spec().scheduler_name()).filter(|name| !name.is_empty());
        let profile = self.profiles.iter().find(|profile| profile.name == wanted.unwrap_or(DEFAULT_SCHEDULER))?;
        let checking: Vec<usize> = (0..profile.filters.len()).filter(|at| attempt.preparation.has_check(*at)).collect();
        let mut fitted = 0..;
        let row = |(step, node): (usize, &Str)| {
            let rejection = usize::try_from(attempt.verdicts.get(step) - 1).ok().map(|at| &attempt.rejections[at]);
            let place = rejection.is_none().then(|| fitted.next()).flatten();
            let both = |scored: &Scored| place.map(|place| [scored.raw.get(place), scored.weighted(place)]);
            Row {
                node: node.clone(),
                passed: checking.partition_point(|at| rejection.is_none_or(|rejection| *at < rejection.filter)),
                refusal: rejection.map(|rejection| rejection.reasons.join(", ")),
                scores: attempt.scores.iter().filter_map(both).collect(),
            }
        };
        let visited = attempt.roster.iter().cycle().skip(attempt.first).take(attempt.evaluated);
        Some(Table {
            total_nodes: attempt.node_count,
            rows: visited.enumerate().map(row).collect(),
            filters: checking.iter().map(|at| profile.filters[*at].name()).collect(),
            scorers: attempt.scores.iter().map(|scored| (scored.plugin, scored.weight)).collect(),
        })
    }
}
