//! A store in virtual time whose commits are delayed, reordered, refused, or made though they were reported as failed.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use towtank_api::{Effects, Pending};
use towtank_model::{Object, Timestamp};
use towtank_store::{Change, CommitError, Operation, Store, Transaction};

use crate::dice::Dice;

type Outcome = Result<Vec<Object>, CommitError>;

/// The default has no faults.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    /// One commit in twenty may take ten times as long.
    pub usual_delay_ms: usize,
    pub refused_percent: usize,
    pub lost_reply_percent: usize,
}

enum Item {
    Apply(Transaction, Option<oneshot::Sender<Outcome>>),
    Answer(Outcome, oneshot::Sender<Outcome>),
}

pub struct Backend {
    store: Arc<Store>,
    pub state: Mutex<State>,
}

pub struct State {
    pub now: Timestamp,
    pub weather: Weather,
    /// The transactions that no checker has seen yet.
    pub applied: Vec<Vec<Change>>,
    /// How often each fault has struck.
    pub faults: BTreeMap<&'static str, u64>,
    dice: Dice,
    agenda: BTreeMap<(Timestamp, u64), Item>,
    items_made: u64,
    last_applied: u64,
    /// By then every commit whose reply was lost has been decided.
    in_doubt_until: Timestamp,
}

fn failure() -> Outcome {
    Err(CommitError::Unavailable("the simulated store has failed".into()))
}

impl State {
    pub fn count(&mut self, fault: &'static str) {
        *self.faults.entry(fault).or_default() += 1;
    }

    pub fn next_due(&self) -> Option<Timestamp> {
        self.agenda.first_key_value().map(|((due, _), _)| *due)
    }

    pub fn last_due(&self) -> Timestamp {
        self.agenda.last_key_value().map_or(self.now, |((due, _), _)| *due)
    }

    fn soon(&mut self) -> Timestamp {
        let stretch = if self.dice.percent(5) { 10 } else { 1 };
        self.now + self.dice.milliseconds(self.weather.usual_delay_ms * stretch)
    }

    fn plan(&mut self, due: Timestamp, item: Item) {
        self.items_made += 1;
        self.agenda.insert((due, self.items_made), item);
    }
}

impl Backend {
    pub fn new(store: Arc<Store>, now: Timestamp, dice: Dice) -> Backend {
        let (weather, applied, faults, agenda, items_made, last_applied) = Default::default();
        let state =
            State { now, weather, applied, faults, dice, agenda, items_made, last_applied, in_doubt_until: now };
        Backend { store, state: Mutex::new(state) }
    }

    /// Carries out the first item that is due, and says whether there was one.
    pub fn work(&self) -> bool {
        let state = &mut *self.state.lock();
        let Some(first) = state.agenda.first_entry().filter(|first| first.key().0 <= state.now) else { return false };
        match first.remove_entry() {
            (_, Item::Answer(outcome, answer)) => drop(answer.send(outcome)),
            ((_, number), Item::Apply(transaction, answer)) => {
                if std::mem::replace(&mut state.last_applied, number) > number {
                    state.count("overtaken commits");
                }
                let outcome = self.apply(transaction, state);
                let due = if state.dice.percent(30) { state.soon() } else { state.now };
                if let Some(answer) = answer {
                    state.plan(due, Item::Answer(outcome, answer));
                }
            }
        }
        true
    }

    /// The log is made from what the commit returns, so that it owes nothing to the store's history or feeds.
    fn apply(&self, transaction: Transaction, state: &mut State) -> Outcome {
        let intent =
            |operation: &Operation| (self.store.get(operation.key()), matches!(operation, Operation::Delete { .. }));
        let intents: Vec<_> = transaction.operations.iter().map(intent).collect();
        let objects = self.store.commit(transaction).inspect_err(|_| state.count("lost races"))?;
        let change = |(intent, after)| match intent {
            (None, _) => Change::Added(after),
            (Some(before), false) => Change::Modified { before, after },
            (Some(before), true) => Change::Deleted { before, last: after },
        };
        state.applied.push(intents.into_iter().zip(objects.iter().cloned()).map(change).collect());
        Ok(objects)
    }
}

async fn outcome(answered: oneshot::Receiver<Outcome>) -> Outcome {
    answered.await.expect("the backend answers every call")
}

impl Effects for Backend {
    fn store(&self) -> &Arc<Store> {
        &self.store
    }

    fn now(&self) -> Timestamp {
        self.state.lock().now
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Outcome> {
        let (state, (answer, answered)) = (&mut *self.state.lock(), oneshot::channel());
        let (due, weather) = (state.soon(), state.weather);
        if state.dice.percent(weather.refused_percent) {
            state.count("refused commits");
            state.plan(due, Item::Answer(failure(), answer));
        } else if state.dice.percent(weather.lost_reply_percent) {
            state.count("lost replies");
            let fails_at = state.soon();
            state.plan(fails_at, Item::Answer(failure(), answer));
            state.plan(due, Item::Apply(transaction, None));
            state.in_doubt_until = state.in_doubt_until.max(due);
        } else {
            state.plan(due, Item::Apply(transaction, Some(answer)));
        }
        Box::pin(outcome(answered))
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        let (state, (answer, answered)) = (&mut *self.state.lock(), oneshot::channel());
        let (due, weather) = (state.soon(), state.weather);
        if state.dice.percent(weather.refused_percent) {
            state.count("refused barriers");
            state.plan(due, Item::Answer(failure(), answer));
        } else {
            state.plan(due.max(state.in_doubt_until), Item::Answer(Ok(Vec::new()), answer));
        }
        Box::pin(async { outcome(answered).await.map(drop) })
    }
}
