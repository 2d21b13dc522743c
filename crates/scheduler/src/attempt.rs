//! One attempt to place a Pod: search, score, choose. Its result is its own record.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Seed, Str, Timestamp};

use crate::cache::Cache;
use crate::plugin::{Context, Scope};
use crate::records::{Attempt, Column, Outcome, Rejection, Scored};
use crate::{Checks, NodeInfo, PodInfo, Profile, failure};

pub struct Trial<'a> {
    pub profile: &'a Profile,
    pub pod: &'a PodInfo,
    pub cache: &'a Cache,
    pub context: Context<'a>,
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
    verdicts: Vec<i64>,
    rejections: Vec<Rejection>,
}

impl<'a> Trial<'a> {
    pub fn run(self) -> Attempt {
        let checks = self.profile.prepare(self.pod, self.context);
        let (search, roster, first) = match checks.narrowing() {
            None => {
                let (behind, ahead) = self.context.nodes.split_at(self.first);
                let search = self.search(&checks, ahead.iter().chain(behind), self.roster.len());
                (search, self.roster.clone(), self.first)
            }
            Some((filter, scope)) => {
                let (search, roster) = self.search_within(&checks, filter, scope);
                (search, roster, 0)
            }
        };
        let scores = if search.feasible.len() > 1 { self.score(&search.feasible) } else { Vec::new() };
        let outcome = match self.choose(&search.feasible, &scores) {
            Some(node) => Outcome::Chosen(node),
            None => Outcome::Unschedulable(failure::message(self.pod, &checks, self.context.nodes, &search.rejections)),
        };
        Attempt {
            at: self.now,
            outcome,
            node_count: self.context.nodes.len(),
            roster,
            first,
            evaluated: search.verdicts.len(),
            verdicts: Column::new(&search.verdicts),
            rejections: search.rejections,
            scores,
        }
    }

    fn search(&self, checks: &Checks, nodes: impl Iterator<Item = &'a NodeInfo>, count: usize) -> Search<'a> {
        let enough = enough_feasible(count);
        let mut search = Search::default();
        let mut known = FxHashMap::default();
        for node in nodes {
            let Some(refusal) = checks.refusal(node) else {
                search.verdicts.push(0);
                search.feasible.push(node);
                if search.feasible.len() == enough {
                    break;
                }
                continue;
            };
            let place = *known.entry(refusal).or_insert_with(|| {
                let reasons = checks.reasons(refusal, node);
                search.rejections.push(Rejection { filter: refusal.filter, reasons, nodes: 0 });
                search.rejections.len() - 1
            });
            search.rejections[place].nodes += 1;
            search.verdicts.push(place as i64 + 1);
        }
        search
    }

    /// Looks only at the nodes that a filter names, and counts the others as its refusals.
    fn search_within(&self, checks: &Checks, filter: usize, scope: Scope) -> (Search<'a>, Arc<[Str]>) {
        let plugin = self.profile.filters[filter].name();
        let names = if let Scope::Only(names) = scope { names } else { &BTreeSet::new() };
        let nodes: Vec<_> = names.iter().filter_map(|name| self.cache.node(name)).collect();
        let mut search = self.search(checks, nodes.iter().copied(), nodes.len());
        let passed_over = self.context.nodes.len() - nodes.len();
        if passed_over > 0 {
            let reasons = vec![format!("node(s) didn't satisfy plugin(s) [{plugin}]")];
            search.rejections.push(Rejection { filter, reasons, nodes: passed_over });
        }
        (search, nodes.iter().map(|node| node.name.clone()).collect())
    }

    fn score(&self, feasible: &[&NodeInfo]) -> Vec<Scored> {
        let scored = self.profile.scorers.iter().filter_map(|(scorer, weight)| {
            let scores = scorer.score(self.pod, feasible, self.context)?;
            let normalized = scores.normalized.as_deref().map(Column::new);
            Some(Scored { plugin: scorer.name(), weight: *weight, raw: Column::new(&scores.raw), normalized })
        });
        scored.collect()
    }

    fn choose(&self, feasible: &[&NodeInfo], scores: &[Scored]) -> Option<Str> {
        let totals: Vec<_> = (0..feasible.len()).map(|place| Scored::total(scores, place)).collect();
        let best = totals.iter().max()?;
        let tied = feasible.iter().zip(&totals).filter(|(_, total)| *total == best);
        // A draw for each name, so that the order in which Nodes came does not decide.
        tied.map(|(node, _)| &node.name).max_by_key(|name| self.seed.with(name).0).cloned()
    }
}

/// How many fitting nodes end the search: kube-scheduler's default `percentageOfNodesToScore`.
fn enough_feasible(nodes: usize) -> usize {
    let percentage = 50_usize.saturating_sub(nodes / 125).max(5);
    (nodes * percentage / 100).max(100)
}

#[cfg(test)]
mod tests {
    #[test]
    fn large_clusters_are_sampled() {
        assert_eq!([150, 400, 5000, 10_000].map(super::enough_feasible), [100, 188, 500, 500]);
    }
}
