//! One attempt to place a Pod: search, score, choose. Its result is its own record.

use std::collections::BTreeSet;
use std::sync::Arc;

use towtank_model::{Seed, Str, Timestamp};

use crate::cache::Cache;
use crate::extenders::Consultation;
use crate::failure::{self, Tally};
use crate::plugin::{Context, Scope};
use crate::preemption::{self, Finding, Judge, Nominations};
use crate::profile::first_refusal;
use crate::recall::{FITS, Recall};
use crate::records::{Attempt, Column, Nomination, Outcome, Preparation, Rejection, Scored};
use crate::{NodeInfo, PodInfo, Preemption, Profile};

pub struct Trial<'a> {
    pub profile: &'a Profile,
    pub pod: &'a PodInfo,
    pub cache: &'a Cache,
    pub context: Context<'a>,
    pub nominations: &'a Nominations,
    pub extenders: Option<&'a Consultation<'a>>,
    /// The node that this Pod was promised.
    pub nominated: Option<&'a Str>,
    /// The names of the cache's nodes, and where among them the search starts.
    pub roster: Arc<[Str]>,
    pub first: usize,
    /// Breaks ties.
    pub seed: Seed,
    pub now: Timestamp,
}

/// What the filters made of the nodes.
#[derive(Default)]
struct Search<'a> {
    feasible: Vec<&'a NodeInfo>,
    /// Refused for something that an eviction might cure. Left empty once a node is sure to be chosen.
    curable: Vec<&'a NodeInfo>,
    verdicts: Vec<i64>,
    rejections: Vec<Rejection>,
}

impl<'a> Trial<'a> {
    pub fn run(self, recall: &mut Recall) -> Attempt {
        let checks = self.profile.prepare(self.pod, self.context);
        let judge = Judge { pod: self.pod, checks: &checks, nominations: self.nominations };
        let promised = self.nominated.and_then(|name| self.cache.node(name));
        let promised = promised.filter(|node| judge.refusal(node, &[]).is_none());
        let promised = promised.filter(|node| self.extenders.is_none_or(|extenders| extenders.admits_nominated(node)));
        let (mut search, roster, first) = match (promised, checks.narrowing()) {
            (Some(node), _) => (self.search(judge, [node].into_iter(), 1, recall), Arc::from([node.name.clone()]), 0),
            (None, None) => {
                let (behind, ahead) = self.context.nodes.split_at(self.first);
                let search = self.search(judge, ahead.iter().chain(behind), self.roster.len(), recall);
                (search, self.roster.clone(), self.first)
            }
            (None, Some((filter, scope))) => {
                let (search, roster) = self.search_within(judge, filter, scope, recall);
                (search, roster, 0)
            }
        };
        if let Some(extenders) = self.extenders.filter(|_| promised.is_none()) {
            let Search { feasible, curable, verdicts, rejections, .. } = &mut search;
            curable.extend(extenders.filter(self.profile.filters.len(), feasible, verdicts, rejections));
        }
        let mut scores = if search.feasible.len() > 1 { self.score(&search.feasible, recall) } else { Vec::new() };
        if let Some(extenders) = self.extenders.filter(|_| search.feasible.len() > 1) {
            scores.extend(extenders.scores(&search.feasible));
        }
        let (outcome, nomination) = match self.choose(&search.feasible, &scores) {
            Some(node) if promised.is_some() => (Outcome::Chosen(node), Nomination::Honoured),
            Some(node) => (Outcome::Chosen(node), Nomination::Unchanged),
            None => {
                let (message, nomination) = self.fail(judge, &search);
                (Outcome::Unschedulable(message), nomination)
            }
        };
        Attempt {
            at: self.now,
            outcome,
            nomination,
            preparation: Preparation::of(&checks),
            node_count: self.context.nodes.len(),
            roster,
            first,
            evaluated: search.verdicts.len(),
            verdicts: Column::new(&search.verdicts),
            rejections: search.rejections,
            scores,
        }
    }

    /// Tries preemption, and words the failure.
    fn fail(&self, judge: Judge, search: &Search<'a>) -> (String, Nomination) {
        if let Some(error) = self.extenders.and_then(Consultation::error) {
            return (error.clone(), Nomination::Unchanged);
        }
        let nodes = self.context.nodes.len();
        let causes = match judge.checks.narrowing() {
            _ if nodes == 0 => return (failure::NO_NODES.into(), Nomination::Withdrawn),
            Some((filter, Scope::Nowhere(cause))) => match failure::cut_short(self.profile, filter, nodes, cause) {
                Some(message) => return (message, Nomination::Unchanged),
                None => cause.into(),
            },
            _ => Tally::of(&search.rejections).to_text(),
        };
        let review = |plans| match self.extenders {
            Some(extenders) => extenders.review(plans, self.cache),
            None => Ok(plans),
        };
        let find = |preemption: Preemption| {
            preemption.find(judge, &search.curable, nodes, self.context.cluster, self.seed, review)
        };
        let finding = self.profile.preemption.map(find);
        let message = failure::message(self.profile, nodes, &causes, finding.as_ref());
        match finding {
            Some(Finding::Evict(eviction)) => (message, Nomination::Made(Box::new(eviction))),
            Some(Finding::Useless(_)) => (message, Nomination::Withdrawn),
            Some(Finding::Ineligible(_) | Finding::Failed(_)) | None => (message, Nomination::Unchanged),
        }
    }

    fn search(
        &self,
        judge: Judge,
        nodes: impl Iterator<Item = &'a NodeInfo> + Clone,
        count: usize,
        recall: &mut Recall,
    ) -> Search<'a> {
        let enough = enough_feasible(count, self.profile.percentage_of_nodes_to_score);
        let (feasible, verdicts) = (Vec::with_capacity(enough), Vec::with_capacity(count));
        let mut search = Search { feasible, verdicts, ..Search::default() };
        let (local, others) = judge.checks.split_after_local(self.profile);
        // Each cause's place among the rejections, plus one, and whether an eviction might cure each rejection.
        let (mut verdict_of, mut is_curable) = (Vec::new(), Vec::new());
        for node in nodes.clone() {
            let cause = if self.nominations.has_any_on(&node.name) {
                recall.cause(judge.refusal(node, &[]))
            } else {
                match recall.verdict(self.cache, node, || first_refusal(local, node)) {
                    FITS => recall.cause(first_refusal(others, node)),
                    cause => cause,
                }
            };
            if cause == FITS {
                search.verdicts.push(0);
                search.feasible.push(node);
                if search.feasible.len() == enough {
                    break;
                }
                continue;
            }
            if verdict_of.len() <= cause {
                verdict_of.resize(cause + 1, 0);
            }
            if verdict_of[cause] == 0 {
                let refusal = judge.refusal(node, &[]).expect("a local filter's verdict is as it was");
                let reasons = judge.reasons(node, &[]).unwrap_or_default();
                search.rejections.push(Rejection { filter: refusal.filter, reasons, nodes: 0 });
                is_curable.push(preemption::is_curable(refusal.verdict));
                verdict_of[cause] = search.rejections.len();
            }
            search.rejections[verdict_of[cause] - 1].nodes += 1;
            search.verdicts.push(verdict_of[cause] as i64);
        }
        if search.feasible.is_empty() || self.extenders.is_some() {
            let judged = nodes.zip(&search.verdicts).filter(|(_, it)| **it > 0 && is_curable[**it as usize - 1]);
            search.curable = judged.map(|(node, _)| node).collect();
        }
        search
    }

    /// Looks only at the nodes that a filter names, and counts the others as its refusals.
    fn search_within(
        &self,
        judge: Judge,
        filter: usize,
        scope: Scope,
        recall: &mut Recall,
    ) -> (Search<'a>, Arc<[Str]>) {
        let plugin = self.profile.filters[filter].name();
        let names = if let Scope::Only(names) = scope { names } else { &BTreeSet::new() };
        let nodes: Vec<_> = names.iter().filter_map(|name| self.cache.node(name)).collect();
        let mut search = self.search(judge, nodes.iter().copied(), nodes.len(), recall);
        let passed_over = self.context.nodes.len() - nodes.len();
        if passed_over > 0 {
            let reasons = vec![format!("node(s) didn't satisfy plugin(s) [{plugin}]")];
            search.rejections.push(Rejection { filter, reasons, nodes: passed_over });
        }
        (search, nodes.iter().map(|node| node.name.clone()).collect())
    }

    fn score(&self, feasible: &[&NodeInfo], recall: &mut Recall) -> Vec<Scored> {
        let scored = self.profile.scorers.iter().enumerate().filter_map(|(place, (scorer, weight))| {
            let scores = match scorer.is_local() {
                true => recall.scores((place, &**scorer), self.pod, feasible, (self.cache, self.context))?,
                false => scorer.score(self.pod, feasible, self.context)?,
            };
            let normalized = scores.normalized.as_deref().map(Column::new);
            Some(Scored { plugin: scorer.name(), weight: *weight, raw: Column::new(&scores.raw), normalized })
        });
        scored.collect()
    }

    fn choose(&self, feasible: &[&NodeInfo], scores: &[Scored]) -> Option<Str> {
        let totals = Scored::totals(scores, feasible.len());
        let best = totals.iter().max()?;
        let tied = feasible.iter().zip(&totals).filter(|(_, total)| *total == best);
        // A draw for each name, so that the order in which Nodes came does not decide.
        tied.map(|(node, _)| &node.name).max_by_key(|name| self.seed.with(name).0).cloned()
    }
}

/// How many fitting nodes end the search: `percentageOfNodesToScore`, which at 0 falls as the cluster grows.
fn enough_feasible(nodes: usize, percentage: usize) -> usize {
    let percentage = if percentage > 0 { percentage } else { 50_usize.saturating_sub(nodes / 125).max(5) };
    (nodes * percentage / 100).max(100)
}

#[cfg(test)]
mod tests {
    #[test]
    fn large_clusters_are_sampled() {
        assert_eq!([150, 400, 5000, 10_000].map(|nodes| super::enough_feasible(nodes, 0)), [100, 188, 500, 500]);
        assert_eq!([1, 30, 100].map(|percentage| super::enough_feasible(400, percentage)), [100, 120, 400]);
    }
}
