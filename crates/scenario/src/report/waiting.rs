//! Times each Pod from its creation to its placement, as the changes go by.

use rustc_hash::FxHashMap;
use towtank_model::views::Pod;
use towtank_model::{Duration, Key, Resource, Timestamp};
use towtank_store::Change;

use super::Waiting;

#[derive(Default)]
pub struct Waits {
    /// The Pods that exist and began without a Node.
    pods: FxHashMap<Key, Wait>,
    ended: Vec<Duration>,
    deleted_while_pending: usize,
}

enum Wait {
    Since(Timestamp),
    Took(Duration),
}

impl Waits {
    pub fn notice(&mut self, change: &Change, now: Timestamp) {
        let key = change.key();
        if key.resource != Resource::PODS {
            return;
        }
        let pod: Pod = change.object().view();
        match (change, self.pods.get(key)) {
            (Change::Added(_), _) if pod.node_name().is_empty() && !pod.is_terminal() => {
                self.pods.insert(key.clone(), Wait::Since(now));
            }
            (Change::Modified { .. }, Some(Wait::Since(since))) if !pod.node_name().is_empty() => {
                let took = now.duration_since(*since);
                self.ended.push(took);
                self.pods.insert(key.clone(), Wait::Took(took));
            }
            (Change::Deleted { .. }, _) => {
                self.deleted_while_pending += usize::from(matches!(self.pods.remove(key), Some(Wait::Since(_))));
            }
            _ => {}
        }
    }

    /// How long a Pod waited, or has waited so far. `None` if it never did.
    pub(super) fn seconds(&self, pod: &Key, now: Timestamp) -> Option<f64> {
        self.pods.get(pod).map(|wait| match wait {
            Wait::Since(since) => now.duration_since(*since).as_secs_f64(),
            Wait::Took(took) => took.as_secs_f64(),
        })
    }

    pub(super) fn statistics(mut self) -> Waiting {
        self.ended.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (self.ended.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(self.ended[rank].as_secs_f64())
        };
        Waiting {
            placed: self.ended.len(),
            median_seconds: percentile(50),
            p99_seconds: percentile(99),
            longest_seconds: percentile(100),
            deleted_while_pending: self.deleted_while_pending,
        }
    }
}
