//! Which Pod is tried next. A Pod that fits nowhere is parked until a change could help it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Duration, Key, Str, Timestamp, shrink_if_sparse, time};

use crate::PodInfo;

/// Priority, then age, then the order of arrival.
type Rank = (Reverse<i64>, Timestamp, u64);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    /// Its back-off only lets ready Pods go first: as in Kubernetes 1.34, an idle scheduler does not sit it out.
    BackingOff,
    /// Its write failed, so it waits for the whole back-off.
    Failed,
    Parked,
    /// A node is chosen, and the binding is on its way.
    Assumed,
}

struct Entry {
    pod: Arc<PodInfo>,
    rank: Rank,
    attempts: u32,
    backoff_ends: Timestamp,
    state: State,
}

/// Why Pods fitted nowhere: their profile, and the places in it of the filters that refused them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refused {
    pub profile: usize,
    pub filters: Vec<usize>,
}

#[derive(Default)]
pub struct Queue {
    entries: FxHashMap<Key, Entry>,
    ready: BTreeMap<Rank, Key>,
    backing_off: BTreeMap<(Timestamp, Rank), Key>,
    failed: BTreeMap<(Timestamp, Rank), Key>,
    parked: BTreeMap<Refused, BTreeMap<Rank, (Key, Arc<PodInfo>)>>,
    /// The UID behind each decision whose writes have not ended. Its key is in no line until they have.
    writing: FxHashMap<Key, Str>,
    backoff: Backoff,
    arrivals: u64,
    /// When a Pod last joined a line.
    stirred_at: Timestamp,
}

/// A Pod's back-off doubles with each attempt, between these bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub initial: Duration,
    pub longest: Duration,
}

impl Default for Backoff {
    fn default() -> Backoff {
        Backoff { initial: Duration::from_secs(1), longest: Duration::from_secs(10) }
    }
}

impl Backoff {
    fn after(self, attempts: u32) -> Duration {
        self.initial.saturating_mul(2_i32.saturating_pow(attempts.saturating_sub(1))).min(self.longest)
    }
}

impl Queue {
    pub fn new(backoff: Backoff) -> Queue {
        Queue { backoff, ..Queue::default() }
    }

    /// Adds a Pod, or takes in its new revision.
    pub fn put(&mut self, key: &Key, pod: Arc<PodInfo>, now: Timestamp) {
        let Some(entry) = self.entries.get_mut(key) else {
            self.arrivals += 1;
            let rank = (Reverse(pod.priority), pod.view().meta().created_at(), self.arrivals);
            self.entries.insert(key.clone(), Entry { pod, rank, attempts: 0, backoff_ends: now, state: State::Ready });
            return self.enter(key, State::Ready, now);
        };
        let (old, new) = (entry.pod.view(), pod.view());
        let may_fit_now = old.spec().0 != new.spec().0 || old.meta().labels() != new.meta().labels();
        entry.pod = pod.clone();
        if let Some(parked) = self.parked.values_mut().find_map(|group| group.get_mut(&entry.rank)) {
            parked.1 = pod;
            if may_fit_now {
                self.enter(key, State::BackingOff, now);
            }
        }
    }

    pub fn remove(&mut self, key: &Key) {
        self.leave_line(key);
        self.entries.remove(key);
        shrink_if_sparse(&mut self.entries);
    }

    /// The Pod counts as assumed unless it is parked next. Either way [`Queue::written`] must follow.
    pub fn pop(&mut self, now: Timestamp) -> Option<(Key, Arc<PodInfo>)> {
        for line in [&mut self.backing_off, &mut self.failed] {
            while let Some(first) = line.first_entry().filter(|first| first.key().0 <= now) {
                let ((_, rank), key) = first.remove_entry();
                self.entries.get_mut(&key)?.state = State::Ready;
                self.ready.insert(rank, key);
            }
        }
        let key = self.ready.pop_first().map(|(_, key)| key).or_else(|| Some(self.backing_off.pop_first()?.1))?;
        let entry = self.entries.get_mut(&key)?;
        entry.state = State::Assumed;
        entry.attempts = entry.attempts.saturating_add(1);
        entry.backoff_ends = time::after(now, self.backoff.after(entry.attempts));
        self.writing.insert(key.clone(), entry.pod.view().meta().0["uid"].to_str());
        Some((key, entry.pod.clone()))
    }

    /// An assumed Pod has more to write, and [`Queue::written`] must follow again.
    pub fn resume(&mut self, key: &Key) {
        self.writing
            .extend(self.entries.get(key).map(|entry| (key.clone(), entry.pod.view().meta().0["uid"].to_str())));
    }

    pub fn park(&mut self, key: &Key, refused: Refused) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        entry.state = State::Parked;
        self.parked.entry(refused).or_default().insert(entry.rank, (key.clone(), entry.pod.clone()));
    }

    /// Gives another attempt to the parked Pods that `could_help` picks from the groups that `heeds` picks.
    pub fn wake(
        &mut self,
        now: Timestamp,
        heeds: impl Fn(&Refused) -> bool,
        could_help: impl Fn(&Refused, &PodInfo) -> bool,
    ) {
        let mut helped = Vec::new();
        for (refused, group) in self.parked.iter().filter(|(refused, _)| heeds(refused)) {
            helped.extend(group.values().filter(|(_, pod)| could_help(refused, pod)).map(|(key, _)| key.clone()));
        }
        for key in helped {
            self.enter(&key, State::BackingOff, now);
        }
    }

    /// Returns whether the Pod was assumed to be on a node, and no longer is.
    pub fn written(&mut self, key: &Key, succeeded: bool, now: Timestamp) -> bool {
        let (Some(uid), Some(entry)) = (self.writing.remove(key), self.entries.get(key)) else { return false };
        let state = entry.state;
        // A Pod that has since taken the name has nothing to do with the write.
        let has_failed = !succeeded && entry.pod.view().meta().uid() == uid;
        if has_failed {
            self.enter(key, State::Failed, now);
        } else if state != State::Parked {
            self.enter(key, state, now);
        }
        has_failed && state == State::Assumed
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        let has_work = !self.ready.is_empty() || !self.backing_off.is_empty();
        let retry_at = self.failed.first_key_value().map(|((due, _), _)| *due);
        has_work.then_some(self.stirred_at).or(retry_at)
    }

    fn enter(&mut self, key: &Key, state: State, now: Timestamp) {
        self.leave_line(key);
        let Some(entry) = self.entries.get_mut(key) else { return };
        entry.state = state;
        if self.writing.contains_key(key) {
            return;
        }
        self.stirred_at = now;
        match state {
            State::Ready => self.ready.insert(entry.rank, key.clone()),
            State::BackingOff => self.backing_off.insert(entry.turn(), key.clone()),
            State::Failed => self.failed.insert((entry.backoff_ends, entry.rank), key.clone()),
            State::Parked | State::Assumed => None,
        };
    }

    fn leave_line(&mut self, key: &Key) {
        let Some(entry) = self.entries.get(key) else { return };
        match entry.state {
            State::Ready => self.ready.remove(&entry.rank),
            State::BackingOff => self.backing_off.remove(&entry.turn()),
            State::Failed => self.failed.remove(&(entry.backoff_ends, entry.rank)),
            State::Parked => self.parked.values_mut().find_map(|group| group.remove(&entry.rank)).map(|(key, _)| key),
            State::Assumed => None,
        };
    }
}

impl Entry {
    /// Back-offs that end within the same second go by rank.
    fn turn(&self) -> (Timestamp, Rank) {
        (Timestamp::from_second(self.backoff_ends.as_second()).unwrap_or(self.backoff_ends), self.rank)
    }
}
