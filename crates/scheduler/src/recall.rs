//! What the local plugins said about each node, kept for as long as Pods that ask the same follow each other.
//!
//! Placing a Pod changes one node, so the next replica needs only that one judged again. Forgetting costs time, never
//! a result.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::cache::{Cache, Edit};
use crate::plugin::{Context, Scorer, Scores};
use crate::{NodeInfo, PodInfo, Refusal};

/// Stands for a [`Refusal`] among Pods that ask the same. They are numbered from 1.
pub type Cause = usize;
pub const FITS: Cause = 0;

#[derive(Default)]
pub struct Recall {
    /// The first of those Pods, and the place of its profile.
    asker: Option<(Arc<PodInfo>, usize)>,
    causes: FxHashMap<Refusal, Cause>,
    /// Neighbours are mostly refused for the same cause.
    last_cause: Option<(Refusal, Cause)>,
    verdicts: ByNode<Cause>,
    /// In the order of the profile's scorers.
    scores: Vec<ByNode<i64>>,
}

/// By the node's place. A finding holds until the node's next edit.
#[derive(Default)]
struct ByNode<T>(Vec<(Edit, T)>);

impl<T: Copy + Default> ByNode<T> {
    #[inline]
    fn get(&self, (place, edit): (usize, Edit)) -> Option<T> {
        self.0.get(place).filter(|(seen, _)| *seen == edit).map(|(_, finding)| *finding)
    }

    fn put(&mut self, (place, edit): (usize, Edit), finding: T) {
        if self.0.len() <= place {
            self.0.resize((place + 1).next_power_of_two(), Default::default());
        }
        self.0[place] = (edit, finding);
    }
}

impl Recall {
    /// Due before each attempt.
    pub fn turn_to(&mut self, pod: &Arc<PodInfo>, profile: usize) {
        if !self.asker.as_ref().is_some_and(|(asker, its_profile)| *its_profile == profile && asker.asks_as(pod)) {
            *self = Recall { asker: Some((pod.clone(), profile)), ..Recall::default() };
        }
    }

    #[inline]
    pub fn cause(&mut self, refusal: Option<Refusal>) -> Cause {
        let Some(refusal) = refusal else { return FITS };
        if let Some((_, cause)) = self.last_cause.filter(|(last, _)| *last == refusal) {
            return cause;
        }
        let next = self.causes.len() + 1;
        self.last_cause.insert((refusal, *self.causes.entry(refusal).or_insert(next))).1
    }

    /// `judge` must ask local filters alone.
    #[inline]
    pub fn verdict(&mut self, cache: &Cache, node: &NodeInfo, judge: impl FnOnce() -> Option<Refusal>) -> Cause {
        let state = cache.state_of(node);
        self.verdicts.get(state).unwrap_or_else(|| {
            let cause = self.cause(judge());
            self.verdicts.put(state, cause);
            cause
        })
    }

    /// For a local scorer, with its place in the profile.
    pub fn scores(
        &mut self,
        (place, scorer): (usize, &dyn Scorer),
        pod: &PodInfo,
        feasible: &[&NodeInfo],
        (cache, context): (&Cache, Context),
    ) -> Option<Scores> {
        if self.scores.len() <= place {
            self.scores.resize_with(place + 1, ByNode::default);
        }
        let known = &mut self.scores[place];
        let unknown: Vec<_> =
            feasible.iter().copied().filter(|node| known.get(cache.state_of(node)).is_none()).collect();
        for (node, score) in unknown.iter().zip(scorer.score(pod, &unknown, context)?.raw) {
            known.put(cache.state_of(node), score);
        }
        let recalled = feasible.iter().map(|node| known.get(cache.state_of(node)).unwrap_or_default());
        Some(Scores::as_they_are(recalled.collect()))
    }
}
