//! An explanation in plain lines.

use std::fmt;

use super::{Diagnosis, NodeScore, Obstacle, Placement, PodExplanation, PreemptionAccount, Remedy, Situation};

/// More groups than this are left to the JSON.
const MOST_OBSTACLES: usize = 8;

pub fn count_nodes(count: usize) -> String {
    format!("{count} node{}", if count == 1 { "" } else { "s" })
}

impl PodExplanation {
    /// One line for a report, without the Pod's name.
    pub fn summary(&self) -> String {
        match &self.situation {
            Situation::Pending(diagnosis) if diagnosis.feasible_nodes == 0 && diagnosis.total_nodes > 0 => {
                diagnosis.lines(|obstacle| obstacle.message.clone()).join("; ")
            }
            situation => situation.headline().1,
        }
    }
}

impl Situation {
    /// Where the Pod stands, and why in a clause.
    fn headline(&self) -> (String, String) {
        let on = |node: &str| format!("is on {node}");
        let pending = |why: String| ("is pending".into(), why);
        match self {
            Situation::Scheduled(placement) => (on(&placement.node), placement.headline()),
            Situation::AlreadyPlaced { node } => {
                (on(node), "it came already placed, so the scheduler did not choose its node".into())
            }
            Situation::RecordDropped { node } => (
                on(node),
                "the scheduler chose that node, and has let the record go to make room for newer ones".into(),
            ),
            Situation::Pending(diagnosis) => pending(diagnosis.headline()),
            Situation::AwaitsVolumes { node, claims } => {
                pending(format!("it goes to {node} once its claims have volumes: {}", claims.join(", ")))
            }
            Situation::Gated { gates } => pending(format!("its scheduling gates hold it back: {}", gates.join(", "))),
            Situation::OtherScheduler { scheduler } => {
                pending(format!("it waits for the scheduler {scheduler:?}, which towtank does not run"))
            }
            Situation::Deleting => ("has no node".into(), "it is being deleted".into()),
            Situation::Ended => ("has no node".into(), "it ended before it got one".into()),
        }
    }
}

impl Placement {
    fn headline(&self) -> String {
        let (feasible, total) = (self.feasible_nodes, self.total_nodes);
        let is_sampled = feasible > 1 && self.evaluated_nodes < total;
        let looked_at = if is_sampled { format!("the {} looked at, of ", self.evaluated_nodes) } else { String::new() };
        let fitted = format!("{feasible} of {looked_at}{} fitted", count_nodes(total));
        match (feasible, self.tied_nodes) {
            _ if self.was_nominated => "it was nominated for that node, and fitted".into(),
            (1, _) if total == 1 => "it was the only node".into(),
            (1, _) => format!("it was the only one of {total} nodes that fitted"),
            (_, 1) => format!("{fitted}, and it scored highest"),
            (_, tied) => format!("{fitted}, and the seed picked it from {tied} with the top score"),
        }
    }

    fn lines(&self) -> Vec<String> {
        let width = self.ranking.iter().map(|ranked| ranked.node.len()).max().unwrap_or(0);
        let rank = |(place, ranked): (usize, &NodeScore)| {
            let remark = if place == 0 { "chosen".into() } else { ranked.against(&self.ranking[0]) };
            format!("{:width$}  {:>3}  {remark}", ranked.node, ranked.total)
        };
        let refusals: Vec<_> = self.refused.iter().map(|(reason, nodes)| format!("{nodes} {reason}")).collect();
        let refused = (!refusals.is_empty()).then(|| format!("Ruled out: {}.", refusals.join(", ")));
        self.ranking.iter().enumerate().map(rank).chain(refused).collect()
    }
}

impl NodeScore {
    /// The plugins that made the difference, the heaviest loss first.
    fn against(&self, winner: &NodeScore) -> String {
        let gaps = self.plugins.iter().zip(&winner.plugins).map(|(own, best)| (own.score - best.score, &own.plugin));
        let mut gaps: Vec<_> = gaps.filter(|(gap, _)| *gap != 0).collect();
        gaps.sort();
        let parts: Vec<_> = gaps.iter().map(|(gap, plugin)| format!("{plugin} {gap:+}")).collect();
        if parts.is_empty() { "the same scores".into() } else { parts.join(", ") }
    }
}

impl Diagnosis {
    fn headline(&self) -> String {
        match (self.feasible_nodes, self.total_nodes) {
            (_, 0) => "the cluster has no nodes".into(),
            (0, 1) => "it does not fit the only node".into(),
            (0, total) => format!("it fits none of the {total} nodes"),
            (feasible, total) => format!("it fits {feasible} of {}, and waits to be bound", count_nodes(total)),
        }
    }

    pub(super) fn lines(&self, describe: impl Fn(&Obstacle) -> String) -> Vec<String> {
        let rest = towtank_model::wording::left_out(self.obstacles.len(), MOST_OBSTACLES);
        self.obstacles.iter().take(MOST_OBSTACLES).map(describe).chain(rest).collect()
    }
}

impl Obstacle {
    /// Where some of a resource is free, the message names a node already.
    pub fn with_examples(&self) -> String {
        if self.shortage.as_ref().is_some_and(|shortage| shortage.most_free > 0) {
            return self.message.clone();
        }
        let more = if self.node_count > self.examples.len() { ", ..." } else { "" };
        format!("{} ({}{more})", self.message, self.examples.join(", "))
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let changes: Vec<_> = self.changes.iter().map(ToString::to_string).collect();
        write!(formatter, "To fit {}: {}.", self.node, changes.join(", and "))
    }
}

/// Has no final newline.
impl fmt::Display for PodExplanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (state, why) = self.situation.headline();
        write!(formatter, "Pod {}/{} {state}: {why}.", self.namespace, self.name)?;
        let mut lines = match &self.situation {
            Situation::Scheduled(placement) => placement.lines(),
            Situation::Pending(diagnosis) => {
                let remedy = diagnosis.remedy.iter().map(ToString::to_string);
                diagnosis.lines(Obstacle::with_examples).into_iter().chain(remedy).collect()
            }
            _ => Vec::new(),
        };
        lines.extend(self.preemption.iter().flat_map(PreemptionAccount::lines));
        if !self.not_modelled.is_empty() {
            lines.push(format!("Not modelled: {}. Kubernetes might decide otherwise.", self.not_modelled.join(", ")));
        }
        lines.iter().try_for_each(|line| write!(formatter, "\n  {line}"))
    }
}
