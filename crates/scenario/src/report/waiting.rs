//! Times each Pod from its creation to its placement, as the changes go by.

use rustc_hash::FxHashMap;
use towtank_model::views::Pod;
use towtank_model::{Duration, Key, Resource, Timestamp};
use towtank_store::{Change, Mirror};

use super::Waiting;
use super::longest_waits::{Ending, LongestWaits};

#[derive(Default)]
pub struct Waits {
    /// The Pods that exist and began without a Node.
    pods: FxHashMap<Key, Wait>,
    ended: Vec<Duration>,
    /// As `ended`, but without DaemonSets' Pods, and with those that were deleted as they waited.
    felt: Vec<Duration>,
    deleted_while_pending: usize,
    longest: LongestWaits,
}

enum Wait {
    /// A DaemonSet's Pod comes with its Node, so it would make the waits look shorter wherever Nodes come and go.
    Since {
        time: Timestamp,
        is_felt: bool,
    },
    Took(Duration),
}

/// Waits, the shortest first.
pub struct Ranked(Vec<Duration>);

impl Ranked {
    fn new(mut waits: Vec<Duration>) -> Ranked {
        waits.sort_unstable();
        Ranked(waits)
    }

    /// In seconds. It shows how many Pods waited where most did not, and those that did all waited for one boot.
    pub fn mean(&self) -> f64 {
        self.0.iter().map(Duration::as_secs_f64).sum::<f64>() / self.0.len().max(1) as f64
    }

    /// In seconds, by nearest rank.
    pub fn percentile(&self, percent: usize) -> Option<f64> {
        Some(self.0[(self.0.len() * percent).div_ceil(100).checked_sub(1)?].as_secs_f64())
    }
}

impl Waits {
    pub fn notice(&mut self, change: &Change, now: Timestamp) {
        let key = change.key();
        if key.resource == Resource::EVENTS && change.after().is_some() {
            self.longest.notice_event(change.object(), |pod| matches!(self.pods.get(pod), Some(Wait::Since { .. })));
        }
        if key.resource != Resource::PODS {
            return;
        }
        let pod: Pod = change.object().view();
        match (change, self.pods.get(key)) {
            (Change::Added(_), _) if pod.node_name().is_empty() && !pod.is_terminal() => {
                let is_felt = pod.meta().controller().is_none_or(|owner| owner.kind() != "DaemonSet");
                self.pods.insert(key.clone(), Wait::Since { time: now, is_felt });
            }
            (Change::Modified { before, .. }, Some(Wait::Since { time, is_felt })) if !pod.node_name().is_empty() => {
                let took = now.duration_since(*time);
                self.felt.extend(is_felt.then_some(took));
                self.ended.push(took);
                self.longest.end(before, is_felt.then_some(*time), now, Ending::Placed, pod.node_name());
                self.pods.insert(key.clone(), Wait::Took(took));
            }
            (Change::Deleted { .. }, _) => {
                if let Some(Wait::Since { time, is_felt }) = self.pods.remove(key) {
                    self.deleted_while_pending += 1;
                    self.longest.end(change.object(), is_felt.then_some(time), now, Ending::Deleted, "");
                    self.felt.extend(is_felt.then(|| now.duration_since(time)));
                }
            }
            _ => {}
        }
    }

    /// How long a Pod waited, or has waited so far. `None` if it never did.
    pub(super) fn seconds(&self, pod: &Key, now: Timestamp) -> Option<f64> {
        self.pods.get(pod).map(|wait| match wait {
            Wait::Since { time, .. } => now.duration_since(*time).as_secs_f64(),
            Wait::Took(took) => took.as_secs_f64(),
        })
    }

    /// A Pod that is still pending counts with its wait so far.
    pub(super) fn of_all(&mut self, now: Timestamp) -> Ranked {
        let unfinished = self.pods.values().filter_map(|wait| match wait {
            Wait::Since { time, is_felt: true } => Some(now.duration_since(*time)),
            _ => None,
        });
        Ranked::new(self.felt.drain(..).chain(unfinished).collect())
    }

    /// The Pods that are still pending count too.
    pub(super) fn take_longest(&mut self, cluster: &Mirror, now: Timestamp) -> LongestWaits {
        for pod in cluster.list(&Resource::PODS, "") {
            if let Some(Wait::Since { time, is_felt }) = self.pods.get(pod.key()) {
                self.longest.end(pod, is_felt.then_some(*time), now, Ending::Pending, "");
            }
        }
        std::mem::take(&mut self.longest)
    }

    pub(super) fn statistics(self) -> Waiting {
        let ended = Ranked::new(self.ended);
        Waiting {
            placed: ended.0.len(),
            median_seconds: ended.percentile(50),
            p99_seconds: ended.percentile(99),
            longest_seconds: ended.percentile(100),
            deleted_while_pending: self.deleted_while_pending,
        }
    }
}
