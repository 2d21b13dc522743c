//! Recorded attempts: whole, compact, by Pod UID, and bounded in bytes.

mod listing;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Str, Timestamp};

use crate::Checks;
use crate::plugin::Scope;
use crate::preemption::Eviction;

/// A number for each node. Most are all alike or fit in a byte.
pub enum Column {
    Same(i64),
    Bytes(Box<[u8]>),
    Wide(Box<[i64]>),
}

impl Column {
    pub fn new(numbers: &[i64]) -> Column {
        let first = numbers.first().copied().unwrap_or(0);
        // With no early exit, the processor does several at once.
        let (differing, used) =
            numbers.iter().fold((0, 0), |(differing, used), number| (differing | number ^ first, used | number));
        if differing == 0 {
            Column::Same(first)
        } else if u8::try_from(used).is_ok() {
            Column::Bytes(numbers.iter().map(|number| *number as u8).collect())
        } else {
            Column::Wide(numbers.into())
        }
    }

    #[inline]
    pub fn get(&self, place: usize) -> i64 {
        match self {
            Column::Same(number) => *number,
            Column::Bytes(numbers) => numbers[place].into(),
            Column::Wide(numbers) => numbers[place],
        }
    }

    fn add_to(&self, totals: &mut [i64], weight: i64) {
        let totals = totals.iter_mut();
        match self {
            Column::Same(number) => totals.for_each(|total| *total += number * weight),
            Column::Bytes(numbers) => {
                totals.zip(numbers).for_each(|(total, number)| *total += i64::from(*number) * weight)
            }
            Column::Wide(numbers) => totals.zip(numbers).for_each(|(total, number)| *total += number * weight),
        }
    }

    fn heap_bytes(&self) -> usize {
        match self {
            Column::Same(_) => 0,
            Column::Bytes(numbers) => numbers.len(),
            Column::Wide(numbers) => size_of_val(&**numbers),
        }
    }
}

/// One plugin's scores, in the order of the feasible nodes.
pub struct Scored {
    pub plugin: &'static str,
    pub weight: u32,
    pub raw: Column,
    pub normalized: Option<Column>,
}

impl Scored {
    #[inline]
    pub fn weighted(&self, place: usize) -> i64 {
        self.normalized.as_ref().unwrap_or(&self.raw).get(place) * i64::from(self.weight)
    }

    /// For each of the feasible nodes.
    pub fn totals(scores: &[Scored], nodes: usize) -> Vec<i64> {
        let mut totals = vec![0; nodes];
        for scored in scores {
            scored.normalized.as_ref().unwrap_or(&scored.raw).add_to(&mut totals, scored.weight.into());
        }
        totals
    }

    fn bytes(&self) -> usize {
        size_of::<Scored>() + self.raw.heap_bytes() + self.normalized.as_ref().map_or(0, Column::heap_bytes)
    }
}

/// One way in which nodes were refused.
pub struct Rejection {
    /// The plugin's place among its profile's filters.
    pub filter: usize,
    pub reasons: Vec<String>,
    pub nodes: usize,
}

impl Rejection {
    fn bytes(&self) -> usize {
        size_of::<Rejection>() + self.reasons.iter().map(|reason| size_of::<String>() + reason.len()).sum::<usize>()
    }
}

pub enum Outcome {
    Chosen(Str),
    Unschedulable(String),
}

/// What preemption had to do with an attempt.
pub enum Nomination {
    Unchanged,
    /// The Pod fitted the node that it had been promised, so no other was looked at.
    Honoured,
    Withdrawn,
    Made(Box<Eviction>),
}

impl Nomination {
    fn heap_bytes(&self) -> usize {
        let Nomination::Made(eviction) = self else { return 0 };
        size_of::<Eviction>() + size_of_val(&*eviction.victims)
    }
}

/// What the filters made of the Pod before they saw a node.
pub struct Preparation {
    /// A bit for each of the first 64 filters, set if it had something to check.
    checks: u64,
    /// The filter that narrowed the search, with its cause if it left no node.
    pub narrowing: Option<(usize, Option<Box<str>>)>,
}

impl Preparation {
    pub fn of(checks: &Checks) -> Preparation {
        let cause = |scope| if let Scope::Nowhere(cause) = scope { Some(Box::from(cause)) } else { None };
        Preparation {
            checks: checks.iter().map(|(filter, _)| 1_u64.unbounded_shl(filter as u32)).sum(),
            narrowing: checks.narrowing().map(|(filter, scope)| (filter, cause(scope))),
        }
    }

    pub fn has_check(&self, filter: usize) -> bool {
        self.checks.unbounded_shr(filter as u32) & 1 == 1
    }
}

pub struct Attempt {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub nomination: Nomination,
    pub preparation: Preparation,
    pub node_count: usize,
    /// The search went round these names from `first`, and looked at `evaluated` of them.
    pub roster: Arc<[Str]>,
    pub first: usize,
    pub evaluated: usize,
    /// For each node looked at: 0 if it fitted, or else its place in `rejections` plus one.
    pub verdicts: Column,
    pub rejections: Vec<Rejection>,
    /// Empty with fewer than two feasible nodes.
    pub scores: Vec<Scored>,
}

impl Attempt {
    pub fn feasible(&self) -> impl Iterator<Item = &Str> {
        let fitting = (0..self.evaluated).filter(|step| self.verdicts.get(*step) == 0);
        fitting.map(|step| &self.roster[(self.first + step) % self.roster.len()])
    }

    /// Without the roster, which attempts share.
    fn bytes(&self) -> usize {
        let message = if let Outcome::Unschedulable(message) = &self.outcome { message.len() } else { 0 };
        size_of::<(Str, Attempt)>()
            + message
            + self.nomination.heap_bytes()
            + self.verdicts.heap_bytes()
            + self.rejections.iter().map(Rejection::bytes).sum::<usize>()
            + self.scores.iter().map(Scored::bytes).sum::<usize>()
    }
}

/// What is known of a Pod for as long as it exists, even when its attempts have been let go.
#[derive(Default)]
pub struct History {
    pub attempts: u32,
    /// The node that the last attempt chose.
    pub chosen: Option<Str>,
    /// The last preemption on its behalf.
    pub eviction: Option<Box<Eviction>>,
    kept: VecDeque<u64>,
}

/// Lets the oldest attempts go when it is over its budget.
pub struct Records {
    budget: usize,
    bytes: usize,
    next_serial: u64,
    attempts: BTreeMap<u64, (Str, Attempt)>,
    histories: FxHashMap<Str, History>,
    /// How many kept attempts hold each roster, by its address.
    roster_holders: FxHashMap<usize, usize>,
}

impl Records {
    pub fn new(budget: usize) -> Records {
        let (attempts, histories, roster_holders) = Default::default();
        Records { budget, bytes: 0, next_serial: 0, attempts, histories, roster_holders }
    }

    pub fn history(&self, uid: &str) -> Option<&History> {
        self.histories.get(uid)
    }

    pub fn last_attempt(&self, uid: &str) -> Option<&Attempt> {
        Some(&self.attempts.get(self.history(uid)?.kept.back()?)?.1)
    }

    pub fn add(&mut self, uid: Str, attempt: Attempt) {
        let history = self.histories.entry(uid.clone()).or_default();
        history.attempts = history.attempts.saturating_add(1);
        history.chosen = if let Outcome::Chosen(node) = &attempt.outcome { Some(node.clone()) } else { None };
        if let Nomination::Made(eviction) = &attempt.nomination {
            history.eviction = Some(eviction.clone());
        }
        history.kept.push_back(self.next_serial);
        let holders = self.roster_holders.entry(attempt.roster.as_ptr().addr()).or_default();
        *holders += 1;
        self.bytes += attempt.bytes() + if *holders == 1 { size_of_val(&*attempt.roster) } else { 0 };
        self.attempts.insert(self.next_serial, (uid, attempt));
        self.next_serial += 1;
        while self.bytes > self.budget
            && let Some((_, (uid, oldest))) = self.attempts.pop_first()
        {
            self.histories.get_mut(&uid).and_then(|history| history.kept.pop_front());
            self.release(&oldest);
        }
    }

    pub fn forget(&mut self, uid: &str) {
        for serial in self.histories.remove(uid).unwrap_or_default().kept {
            if let Some((_, attempt)) = self.attempts.remove(&serial) {
                self.release(&attempt);
            }
        }
    }

    fn release(&mut self, attempt: &Attempt) {
        self.bytes -= attempt.bytes();
        let address = attempt.roster.as_ptr().addr();
        if *self.roster_holders.entry(address).and_modify(|holders| *holders -= 1).or_default() == 0 {
            self.roster_holders.remove(&address);
            self.bytes -= size_of_val(&*attempt.roster);
        }
    }
}
