//! Soft constraints.

use super::{Constraint, HOSTNAME_LABEL, NAME, PodTopologySpread, SOFT};
use crate::census::{Tally, place_in};
use crate::plugin::{Context, MAX_SCORE, Scorer, Scores, percent};
use crate::{NodeInfo, PodInfo};

impl Scorer for PodTopologySpread {
    fn name(&self) -> &'static str {
        NAME
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], context: Context) -> Option<Scores> {
        let constraints = self.constraints(pod, SOFT, context)?;
        let mut tallies: Vec<_> = constraints.list.iter().map(|each| constraints.tally(each, context)).collect();
        let has_labels = |node: &NodeInfo| tallies.iter().all(|tally| tally.domain(node).is_some());
        let is_ranked = |node: &&NodeInfo| constraints.needed_keys.is_empty() || has_labels(node);
        let (mut places, mut ranked) = (Vec::with_capacity(feasible.len()), Vec::with_capacity(feasible.len()));
        for (place, node) in feasible.iter().enumerate().filter(|(_, node)| is_ranked(node)) {
            places.push(place);
            ranked.push(*node);
        }
        let mut crowding = vec![0.0; ranked.len()];
        for (constraint, tally) in constraints.list.iter().zip(&mut tallies) {
            add_crowding(&mut crowding, &ranked, constraint, tally, context);
        }
        let crowding: Vec<_> = crowding.into_iter().map(round).collect();
        let (least, most) = (crowding.iter().copied().min().unwrap_or(0), crowding.iter().copied().max().unwrap_or(0));
        let (mut raw, mut normalized) = (vec![0; feasible.len()], vec![0; feasible.len()]);
        for (place, own) in places.into_iter().zip(crowding) {
            raw[place] = own;
            normalized[place] = if most == 0 { MAX_SCORE } else { percent(most - own + least, most) };
        }
        Some(Scores { raw, normalized: Some(normalized) })
    }
}

/// To the nearest, for a number that is not negative. `f64::round` would be a library call for each node.
fn round(number: f64) -> i64 {
    let whole = number as i64;
    whole.saturating_add(i64::from(number - whole as f64 >= 0.5))
}

/// A Pod weighs more where there are many domains, so that a constraint over few does not drown the others.
fn add_crowding(sums: &mut [f64], ranked: &[&NodeInfo], constraint: &Constraint, tally: &mut Tally, context: Context) {
    let (counts, is_by_node) = (constraint.counts(context), constraint.key == HOSTNAME_LABEL);
    let domains = if is_by_node {
        ranked.len()
    } else {
        tally.add(&counts, 1);
        let mut is_seen = vec![false; tally.sums.len()];
        let domains = ranked.iter().map(|node| tally.topology.locate(node, context.nodes).0);
        domains.filter(|domain| !std::mem::replace(&mut is_seen[*domain], true)).count()
    };
    let on_node = |node: &NodeInfo| match place_in(context.nodes, node) {
        Some(place) => counts.get(place),
        None => {
            node.pods().iter().filter(|pod| constraint.counted().is_some_and(|pods| pods.matches(pod))).count() as i64
        }
    };
    let (weight, slack) = (libm::log((domains + 2) as f64), (constraint.max_skew.max(1) - 1) as f64);
    for (sum, node) in sums.iter_mut().zip(ranked) {
        if let Some(in_domain) = tally.sum(node) {
            *sum += (if is_by_node { on_node(node) } else { in_domain }) as f64 * weight + slack;
        }
    }
}
