//! A controller's work queue, with its timers and retries.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use towtank_controllers::recorder::Occurrence;
use towtank_controllers::{Context, Controller};
use towtank_model::{Duration, Key, Reason, Timestamp, shrink_if_sparse, time};
use towtank_store::{Change, Mirror};

use crate::component::{Attempt, Component, Work};

/// The delays of Kubernetes' work queues.
const FIRST_RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_secs(1_000);

/// A conflict is retried at once, unless it keeps happening.
const PROMPT_CONFLICT_RETRIES: u32 = 8;

pub(crate) struct Queued {
    pub controller: Box<dyn Controller>,
    /// Only keys that are due, writing, waiting for a time or failing.
    entries: FxHashMap<Key, Entry>,
    due: VecDeque<Key>,
    timers: BTreeSet<(Timestamp, Key)>,
    noticed: Vec<Key>,
}

#[derive(Default, PartialEq)]
struct Entry {
    stage: Stage,
    wake_at: Option<Timestamp>,
    refusals: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Resting,
    Due,
    Writing {
        is_due_again: bool,
    },
}

impl Queued {
    pub fn new(controller: Box<dyn Controller>) -> Queued {
        Queued {
            controller,
            entries: FxHashMap::default(),
            due: VecDeque::new(),
            timers: BTreeSet::new(),
            noticed: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.due.len()
    }

    fn make_due(&mut self, key: Key) {
        let entry = self.entries.entry(key.clone()).or_default();
        entry.stage = match entry.stage {
            Stage::Resting => {
                self.due.push_back(key);
                Stage::Due
            }
            Stage::Due => Stage::Due,
            Stage::Writing { .. } => Stage::Writing { is_due_again: true },
        };
    }

    /// Changes a key's entry, and keeps the timers in step with it.
    fn update(&mut self, key: &Key, change: impl FnOnce(&mut Entry)) {
        let entry = self.entries.entry(key.clone()).or_default();
        let before = entry.wake_at;
        change(entry);
        if entry.wake_at != before {
            if let Some(time) = before {
                self.timers.remove(&(time, key.clone()));
            }
            self.timers.extend(entry.wake_at.map(|time| (time, key.clone())));
        }
        if *entry == Entry::default() {
            self.entries.remove(key);
        }
    }
}

impl Entry {
    fn back_off(&mut self, reason: Reason, now: Timestamp) {
        let retry_at = time::after(now, retry_delay(reason, self.refusals));
        self.wake_at = Some(self.wake_at.map_or(retry_at, |asked| asked.min(retry_at)));
        self.refusals = self.refusals.saturating_add(1);
    }
}

fn retry_delay(reason: Reason, earlier_refusals: u32) -> Duration {
    if reason == Reason::Conflict && earlier_refusals < PROMPT_CONFLICT_RETRIES {
        return Duration::ZERO;
    }
    (FIRST_RETRY * (1 << earlier_refusals.min(20))).min(SLOWEST_RETRY)
}

impl Component for Queued {
    fn name(&self) -> &'static str {
        self.controller.name()
    }

    fn manager(&self) -> &'static str {
        self.controller.manager()
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, _now: Timestamp) {
        self.controller.notice(change, cluster, &mut self.noticed);
        if !self.noticed.is_empty() {
            let mut noticed = std::mem::take(&mut self.noticed);
            noticed.drain(..).for_each(|key| self.make_due(key));
            self.noticed = noticed;
        }
    }

    fn begin_turn(&mut self, now: Timestamp) -> usize {
        while let Some((_, key)) = self.timers.first().filter(|(time, _)| *time <= now).cloned() {
            self.update(&key, |entry| entry.wake_at = None);
            self.make_due(key);
        }
        if shrink_if_sparse(&mut self.entries) {
            self.due.shrink_to_fit();
        }
        self.due.len()
    }

    fn step(&mut self, context: &Context) -> Option<Work> {
        // The key stays first in line meanwhile, where `put_off_step` finds it.
        let step = self.controller.step(self.due.front()?, context);
        let key = self.due.pop_front()?;
        self.update(&key, |entry| {
            entry.stage = Stage::Writing { is_due_again: false };
            entry.wake_at = step.wake_at;
        });
        let events = step.events.into_iter().map(|event| event.reported_by(self.controller.event_source())).collect();
        Some(Work { key, writes: step.writes, events })
    }

    fn put_off_step(&mut self, now: Timestamp) -> Option<Key> {
        let key = self.due.pop_front()?;
        self.update(&key, |entry| {
            entry.stage = Stage::Resting;
            entry.back_off(Reason::InternalError, now);
        });
        Some(key)
    }

    fn finish(&mut self, key: &Key, attempts: &[Attempt], now: Timestamp) {
        for attempt in attempts {
            self.controller.written(key, &attempt.write, &attempt.outcome);
        }
        let mut is_due_again = false;
        self.update(key, |entry| {
            is_due_again = std::mem::take(&mut entry.stage) == Stage::Writing { is_due_again: true };
            match attempts.last().and_then(Attempt::refusal) {
                Some(refusal) => entry.back_off(refusal.reason, now),
                None => entry.refusals = 0,
            }
        });
        if is_due_again {
            self.make_due(key.clone());
        }
    }

    fn announce(&self, key: &Key, attempt: &Attempt, cluster: &Mirror) -> Option<Occurrence> {
        let event = self.controller.announce(key, &attempt.write, &attempt.outcome, cluster)?;
        Some(event.reported_by(self.controller.event_source()))
    }

    fn wake_at(&self) -> Option<Timestamp> {
        self.timers.first().map(|(time, _)| *time)
    }
}
