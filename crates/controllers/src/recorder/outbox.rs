//! The writes that wait, and the count of what became of each occurrence.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use towtank_model::{Key, Value};

/// One write of one Event.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub key: Key,
    /// The whole Event, in the API that it names.
    pub event: Value,
    /// For an Event that was written before: a merge patch to try first. If that finds nothing, create the Event.
    pub patch: Option<Value>,
    /// How many occurrences it is the first to tell of.
    pub(super) occurrences: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Delivered,
    Refused,
    Dropped,
}

/// What became of the occurrences that were recorded. Each is counted once, when its fate is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Stored by the server, as an Event or in the count of one.
    pub delivered: u64,
    /// Held back by the spam filter.
    pub filtered: u64,
    /// Rejected by the server.
    pub refused: u64,
    /// Given up: a queue was full, the server could not be reached, or the recorder had stopped.
    pub dropped: u64,
}

impl Counts {
    pub(super) fn add(&mut self, fate: Fate, occurrences: u64) {
        *match fate {
            Fate::Delivered => &mut self.delivered,
            Fate::Refused => &mut self.refused,
            Fate::Dropped => &mut self.dropped,
        } += occurrences;
    }
}

/// Holds one write for each Event: a newer one takes the older one's place.
pub(super) struct Outbox {
    order: VecDeque<Key>,
    waiting: FxHashMap<Key, Delivery>,
    capacity: usize,
    pub counts: Counts,
}

impl Outbox {
    pub fn new(capacity: usize) -> Outbox {
        Outbox { order: VecDeque::new(), waiting: FxHashMap::default(), capacity, counts: Counts::default() }
    }

    pub fn has_room(&self) -> bool {
        self.order.len() < self.capacity
    }

    /// Drops the write if it needs a place and there is none.
    pub fn offer(&mut self, delivery: Delivery) {
        if self.has_room() || self.waiting.contains_key(&delivery.key) {
            self.push(delivery);
        } else {
            self.counts.add(Fate::Dropped, delivery.occurrences);
        }
    }

    /// Takes the write even beyond the capacity.
    pub fn push(&mut self, delivery: Delivery) {
        match self.waiting.entry(delivery.key.clone()) {
            Entry::Occupied(mut older) => {
                let older = older.get_mut();
                older.event = delivery.event;
                older.patch = older.patch.take().and(delivery.patch);
                older.occurrences += delivery.occurrences;
            }
            Entry::Vacant(place) => self.order.push_back(place.insert(delivery).key.clone()),
        }
    }

    pub fn take(&mut self, most: usize) -> Vec<Delivery> {
        let keys = self.order.drain(..most.min(self.order.len()));
        keys.filter_map(|key| self.waiting.remove(&key)).collect()
    }
}
