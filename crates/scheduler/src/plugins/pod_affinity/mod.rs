//! InterPodAffinity, and its score.

mod filter;

use std::collections::BTreeMap;

use towtank_model::Str;

use crate::census::{Counts, Tally};
use crate::plugin::{Context, MAX_SCORE, Scorer, Scores};
use crate::terms::Demand;
use crate::{NodeInfo, PodInfo};

/// Keeps a Pod near some Pods and away from others, by its own terms and by those of the Pods already placed.
#[derive(Clone, Debug)]
pub struct InterPodAffinity {
    /// What a placed Pod's required affinity for the incoming one is worth in the score.
    pub hard_pod_affinity_weight: i64,
    /// Gives no score to a Pod that has no preferences of its own.
    pub ignore_preferred_terms_of_existing_pods: bool,
}

impl Default for InterPodAffinity {
    fn default() -> InterPodAffinity {
        InterPodAffinity { hard_pod_affinity_weight: 1, ignore_preferred_terms_of_existing_pods: false }
    }
}

const NAME: &str = "InterPodAffinity";

/// A tally for each topology key.
#[derive(Default)]
struct Tallies<'a>(BTreeMap<Str, Tally<'a>>);

impl<'a> Tallies<'a> {
    fn add(&mut self, key: &Str, counts: &Counts, weight: i64, context: Context<'a>) {
        self.0.entry(key.clone()).or_insert_with(|| empty_tally(key, context)).add(counts, weight);
    }

    fn has_pods(&self) -> bool {
        self.0.values().any(|tally| tally.pods > 0)
    }
}

fn empty_tally<'a>(key: &Str, context: Context<'a>) -> Tally<'a> {
    Tally::new(context.census.topology(key, &[], context.nodes, |node| node.labels.contains(key)), context.nodes)
}

impl Scorer for InterPodAffinity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], context: Context) -> Option<Scores> {
        let has_preferences = pod.terms.iter().any(|term| matches!(term.demand, Demand::Preference(_)));
        if self.ignore_preferred_terms_of_existing_pods && !has_preferences {
            return None;
        }
        let tallies = Some(self.attraction(pod, context)).filter(Tallies::has_pods)?;
        let mut raw = vec![0_i64; feasible.len()];
        for tally in tallies.0.values() {
            for (sum, node) in raw.iter_mut().zip(feasible) {
                *sum = sum.saturating_add(tally.sum(node).unwrap_or(0));
            }
        }
        let (least, most) = (*raw.iter().min()?, *raw.iter().max()?);
        // In floats, dividing first: integer arithmetic is sometimes 1 higher than kube-scheduler.
        let share = |sum: &i64| sum.abs_diff(least) as f64 / most.abs_diff(least).max(1) as f64;
        Some(Scores { normalized: Some(raw.iter().map(|sum| (MAX_SCORE as f64 * share(sum)) as i64).collect()), raw })
    }
}

impl InterPodAffinity {
    fn attraction<'a>(&self, pod: &PodInfo, context: Context<'a>) -> Tallies<'a> {
        let mut tallies = Tallies::default();
        for term in &pod.terms {
            if let Demand::Preference(weight) = term.demand
                && let Some(selection) = term.selection(context.cluster)
            {
                tallies.add(&term.topology_key, &context.census.counts(&selection, context.nodes), weight, context);
            }
        }
        for (term, holders) in context.census.terms_about(pod, context.cluster) {
            let weight = match term.demand {
                Demand::Preference(weight) => weight,
                Demand::Near if self.hard_pod_affinity_weight > 0 => self.hard_pod_affinity_weight,
                Demand::Near | Demand::Apart => continue,
            };
            tallies.add(&term.topology_key, holders, weight, context);
        }
        tallies
    }
}
