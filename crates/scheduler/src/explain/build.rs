//! Makes an explanation: from the record for a placed Pod, and by asking the filters afresh for a pending one.

use std::cmp::Reverse;

use towtank_model::views::Pod;
use towtank_model::{Object, Resource, Str};
use towtank_store::Mirror;

use super::remedy::Search;
use super::{Diagnosis, NodeScore, Obstacle, Placement, PluginScore, PodExplanation, Situation, gaps};
use crate::failure::Tally;
use crate::plugin::Scope;
use crate::preemption::Judge;
use crate::records::{Attempt, Nomination, Scored};
use crate::{Checks, NodeInfo, PodInfo, Profile, Scheduler};

/// The winner and its runners-up.
const RANKED: usize = 4;

impl Scheduler {
    pub fn why_pod(&self, object: &Object, cluster: &Mirror) -> PodExplanation {
        let pod: Pod = object.view();
        let mut not_modelled = gaps::not_modelled(pod);
        let situation = if let Some(waiting) = self.reservations.awaited(object.key(), cluster) {
            waiting
        } else if pod.node_name().is_empty() {
            let diagnose = |profile| self.why_pending(pod, &self.profiles[profile], cluster);
            self.profile_for(pod).map(diagnose).unwrap_or_else(|skipped| skipped)
        } else {
            self.why_placed(pod)
        };
        if !matches!(situation, Situation::Scheduled(_) | Situation::RecordDropped { .. } | Situation::Pending(_)) {
            not_modelled.clear();
        }
        PodExplanation {
            namespace: object.namespace().to_string(),
            name: object.name().to_string(),
            attempts: self.records.history(object.uid()).map_or(0, |history| history.attempts),
            situation,
            preemption: self.account_of_preemption(object),
            not_modelled: not_modelled.into_iter().map(String::from).collect(),
        }
    }

    /// Every node that fitted in the Pod's last recorded attempt, best first.
    pub fn ranking(&self, pod: &Object) -> Vec<NodeScore> {
        let attempt = self.records.last_attempt(pod.uid());
        attempt.map(|attempt| placement(attempt, "", usize::MAX).ranking).unwrap_or_default()
    }

    fn why_placed(&self, pod: Pod) -> Situation {
        let (uid, node) = (pod.meta().uid(), pod.node_name());
        if self.records.history(uid).and_then(|history| history.chosen.as_deref()) != Some(node) {
            return Situation::AlreadyPlaced { node: node.into() };
        }
        match self.records.last_attempt(uid) {
            Some(attempt) => {
                let ranked = if attempt.feasible().nth(1).is_some() { RANKED } else { 0 };
                Situation::Scheduled(Box::new(placement(attempt, node, ranked)))
            }
            None => Situation::RecordDropped { node: node.into() },
        }
    }

    fn why_pending(&self, pod: Pod, profile: &Profile, cluster: &Mirror) -> Situation {
        let info = PodInfo::new(pod.0);
        let nodes = self.cache.nodes();
        let checks = profile.prepare(&info, self.cache.context(cluster));
        // An assumed Pod must not be said to lack the room that it holds itself.
        let unassumed = self.cache.node_without(&Resource::PODS.key_of(pod.0));
        let as_seen = nodes.iter().map(|node| unassumed.as_ref().filter(|own| own.name == node.name).unwrap_or(node));
        let judge = Judge { pod: &info, checks: &checks, nominations: &self.nominations };
        let crowded: Vec<_> = as_seen.clone().map(|node| judge.crowded(node).map(|(node, _)| Box::new(node))).collect();
        let as_seen = as_seen.zip(&crowded).map(|(node, crowded)| crowded.as_deref().unwrap_or(node));
        let mut diagnosis = diagnose(profile, &checks, as_seen.clone());
        // A Pod that waits for its victims to go needs no change.
        if diagnosis.feasible_nodes == 0 && self.nominations.node_of(&Resource::PODS.key_of(pod.0)).is_none() {
            let search = Search { profile, pod: &info, context: self.cache.context(cluster) };
            diagnosis.remedy = search.smallest(&checks, as_seen);
        }
        self.add_extenders_obstacles(pod, profile, &mut diagnosis);
        Situation::Pending(diagnosis)
    }
}

pub(super) fn diagnose<'a>(
    profile: &Profile,
    checks: &Checks,
    nodes: impl ExactSizeIterator<Item = &'a NodeInfo>,
) -> Diagnosis {
    let total_nodes = nodes.len();
    let narrowing = checks.narrowing();
    let mut refused = vec![Vec::new(); profile.filters.len()];
    for node in nodes {
        let passed_over =
            narrowing.filter(|(_, scope)| !matches!(scope, Scope::Only(names) if names.contains(&node.name)));
        if let Some(filter) = passed_over.map(|(filter, _)| filter).or_else(|| Some(checks.refusal(node)?.filter)) {
            refused[filter].push(node);
        }
    }
    let mut obstacles = Vec::new();
    for (filter, check) in checks.iter().filter(|(filter, _)| !refused[*filter].is_empty()) {
        let signed = |obstacle| Obstacle { plugin: profile.filters[filter].name().into(), ..obstacle };
        obstacles.extend(check.obstacles(&refused[filter]).into_iter().map(signed));
    }
    obstacles.sort_by_key(|obstacle| Reverse(obstacle.node_count));
    Diagnosis {
        total_nodes,
        feasible_nodes: total_nodes - refused.iter().map(Vec::len).sum::<usize>(),
        obstacles,
        remedy: None,
    }
}

fn placement(attempt: &Attempt, winner: &str, ranked: usize) -> Placement {
    let mut feasible: Vec<_> = attempt.feasible().enumerate().collect();
    let totals = Scored::totals(&attempt.scores, feasible.len());
    let total = |place: usize| totals[place];
    feasible.sort_by_cached_key(|(place, name)| (*name != winner, Reverse(total(*place)), *name));
    let node_score = |(place, name): &(usize, &Str)| {
        let plugin_score = |scored: &Scored| PluginScore {
            plugin: scored.plugin.into(),
            raw: scored.raw.get(*place),
            score: scored.weighted(*place),
        };
        let plugins = attempt.scores.iter().map(plugin_score).collect();
        NodeScore { node: name.to_string(), total: total(*place), plugins }
    };
    Placement {
        node: winner.into(),
        time: attempt.at,
        total_nodes: attempt.node_count,
        evaluated_nodes: attempt.evaluated,
        feasible_nodes: feasible.len(),
        was_nominated: matches!(attempt.nomination, Nomination::Honoured),
        tied_nodes: feasible.iter().take_while(|(place, _)| total(*place) == total(feasible[0].0)).count(),
        ranking: feasible.iter().take(ranked).map(node_score).collect(),
        refused: Tally::of(&attempt.rejections).0,
    }
}
