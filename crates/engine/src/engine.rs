//! Gives the components their turns.

use std::sync::Arc;
use std::task::Waker;

use towtank_api::Api;
use towtank_autoscaler::{Autoscaler, ProviderOrder};
use towtank_controllers::Context;
use towtank_model::{Duration, Resource, Seed, Timestamp, time};
use towtank_store::{Change, Feed, Mirror};

use crate::Selection;
use crate::events::Events;
use crate::extenders::ExtenderCalls;
use crate::seat::{Occupant, Seat};
use crate::writes::{Ended, Writes};

/// After this many writes and steps [`Engine::poll`] returns, so that a live driver can do something else.
const EFFORT_A_POLL: u64 = 128;

/// On the wall clock the other components may never rest, and the autoscaler waits for them only this long.
const AUTOSCALER_PATIENCE: Duration = Duration::from_secs(1);

/// Of milestones, and of idle Nodes in the account. A run in virtual time ends, and its report needs them all.
const MOST_AUTOSCALER_HISTORY: usize = 10_000;

pub struct Engine {
    api: Arc<Api>,
    pub(crate) seed: Seed,
    selection: Selection,
    feed: Feed,
    mirror: Mirror,
    pub(crate) seats: Vec<Seat>,
    pub(crate) scheduler_seat: Option<usize>,
    pub(crate) events: Events,
    writes: Writes,
    extender_calls: ExtenderCalls,
    /// Whose turn it is, and how many steps are left of it.
    turn: (usize, usize),
    effort: u64,
    most_history: usize,
    /// The autoscaler leaves scans from this time on for later.
    pub(crate) scans_before: Timestamp,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Progress {
    /// Poll again.
    Busy,
    /// Nothing happens until the waker is woken, or until this time.
    Idle { wake_at: Option<Timestamp> },
}

impl Engine {
    /// The components start from whatever the store holds. With none, the engine only expires Events, and follows
    /// nothing else, so that other writes neither wake it nor fill its mirror.
    pub fn new(api: Arc<Api>, selection: &Selection, seed: Seed) -> Engine {
        let feed = Feed::bounded(api.store().clone(), selection.is_empty().then_some(Resource::EVENTS));
        Engine { most_history: MOST_AUTOSCALER_HISTORY, ..Engine::following(feed, api, selection, seed) }
    }

    pub(crate) fn following(feed: Feed, api: Arc<Api>, selection: &Selection, seed: Seed) -> Engine {
        let seats: Vec<Seat> = Occupant::all(selection, seed, api.now()).map(Seat::new).collect();
        Engine {
            feed,
            events: Events::new(api.clone(), seed),
            writes: Writes::new(api.clone(), seed),
            api,
            seed,
            selection: selection.clone(),
            mirror: Mirror::default(),
            scheduler_seat: seats.iter().position(|seat| matches!(seat.occupant, Some(Occupant::Scheduler(_)))),
            seats,
            extender_calls: ExtenderCalls::default(),
            turn: (0, 0),
            effort: 0,
            most_history: usize::MAX,
            scans_before: Timestamp::MAX,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.api.now()
    }

    /// The cluster as of the last poll.
    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// Steps taken plus writes tried, since the start: a measure of work that no clock disturbs.
    pub fn effort(&self) -> u64 {
        self.effort
    }

    /// Takes effect at the next poll. An order for a group that does not exist does nothing.
    pub fn order_provider(&mut self, group: &str, order: ProviderOrder) {
        self.visit_autoscaler(|autoscaler, _| autoscaler.order_provider(group, order));
    }

    /// Whether writes are waiting, as they do for a disk or a blocking audit log.
    pub fn is_writing(&self) -> bool {
        self.writes.is_waiting() || self.events.is_writing()
    }

    /// Takes no more steps, and ends when their writes have. A commit outlives an engine that is merely dropped, and the
    /// next engine on the store would decide without it.
    pub async fn finish(self) {
        self.writes.finish().await;
    }

    /// Does some of the work that is due. `observe` sees every change of the store once, in order, unless the engine has
    /// fallen further behind than the store's history reaches: then it sees their sum.
    pub fn poll(&mut self, waker: &Waker, observe: &mut dyn FnMut(&Change)) -> Progress {
        let pause_at = self.effort + EFFORT_A_POLL;
        let mut idle_turns = 0;
        while self.effort < pause_at {
            if self.call_extenders(waker) | self.catch_up(waker, observe) {
                idle_turns = 0;
            }
            let event_writes = self.events.write(waker, self.api.now());
            if event_writes > 0 {
                self.effort += event_writes as u64;
                continue;
            }
            // One more than a whole round, as the present turn may have begun before the last change.
            if idle_turns > self.seats.len() || self.seats.is_empty() {
                if self.advance_autoscaler() {
                    idle_turns = 0;
                    continue;
                }
                let others = [self.events.wake_at(), self.writes.wake_at(), self.autoscaler_wake_at()];
                let wake_times = self.seats.iter_mut().map(Seat::wake_at).chain(others);
                return Progress::Idle { wake_at: wake_times.flatten().min() };
            }
            idle_turns = if self.step() { 0 } else { idle_turns + 1 };
        }
        if self.autoscaler_wake_at().is_some_and(|due| time::after(due, AUTOSCALER_PATIENCE) < self.api.now()) {
            self.catch_up(waker, observe);
            self.advance_autoscaler();
        }
        Progress::Busy
    }

    fn autoscaler_wake_at(&self) -> Option<Timestamp> {
        self.autoscaler()?.wake_at(self.scans_before)
    }

    fn advance_autoscaler(&mut self) -> bool {
        let (now, scans_before, most_history) = (self.api.now(), self.scans_before, self.most_history);
        let advance = |autoscaler: &mut Autoscaler, cluster: &Mirror| {
            autoscaler.bound_history(most_history);
            autoscaler.advance(cluster, now, scans_before)
        };
        self.visit_autoscaler(advance) == Some(true)
    }

    fn visit_autoscaler<T>(&mut self, call: impl FnOnce(&mut Autoscaler, &Mirror) -> T) -> Option<T> {
        self.seats.last_mut()?.visit(self.api.now(), |occupant| match occupant {
            Occupant::Autoscaler(autoscaler) => Some(call(autoscaler, &self.mirror)),
            _ => None,
        })?
    }

    /// Says whether any has answered.
    fn call_extenders(&mut self, waker: &Waker) -> bool {
        let Some(seat) = self.scheduler_seat.filter(|_| self.selection.endpoints().next().is_some()) else {
            return false;
        };
        let now = self.api.now();
        let events = self.seats[seat].visit(now, |occupant| match occupant {
            Occupant::Scheduler(scheduler) => self.extender_calls.poll(scheduler, &self.api, waker),
            _ => None,
        });
        if events.is_none() {
            // The answers would mean nothing to the next scheduler.
            self.extender_calls = ExtenderCalls::default();
        }
        events.flatten().map(|events| self.events.record(events.into_iter(), now)).is_some()
    }

    /// Takes in new changes, and then the outcomes of the writes that made them. Says whether there were any.
    fn catch_up(&mut self, waker: &Waker, observe: &mut dyn FnMut(&Change)) -> bool {
        let ended = self.writes.take_ended(waker);
        let changes = self.feed.read_for(&self.mirror, waker);
        if changes.is_empty() && ended.is_empty() {
            return false;
        }
        let now = self.api.now();
        for change in changes {
            self.mirror.apply(&change);
            observe(&change);
            self.events.notice(&change, now);
            for seat in &mut self.seats {
                seat.call(now, |component| component.notice(&change, &self.mirror, now));
            }
        }
        for Ended { seat, key, attempts, panic, .. } in ended {
            let seat = &mut self.seats[seat];
            seat.steps_writing -= 1;
            panic.inspect(|panic| seat.activity.note_panic(Some(&key), panic));
            attempts.iter().for_each(|attempt| seat.activity.note_attempt(&key, attempt));
            seat.call(now, |component| {
                let announced = attempts.iter().filter_map(|attempt| component.announce(&key, attempt, &self.mirror));
                self.events.record(announced, now);
                component.finish(&key, &attempts, now);
            });
        }
        true
    }

    /// Takes one step, or else passes the turn on.
    fn step(&mut self) -> bool {
        let (now, (index, steps_left)) = (self.api.now(), self.turn);
        let (seat, context) = (&mut self.seats[index], Context { cluster: &self.mirror, now, seed: self.seed });
        let panics = seat.activity.panics;
        let Some(mut work) = (steps_left > 0).then(|| seat.step(&context)).flatten() else {
            // The keys behind one that panicked are still due, so that round was not an idle one.
            let has_panicked = seat.activity.panics > panics;
            self.effort += u64::from(has_panicked);
            self.begin_turn((index + 1) % self.seats.len(), now);
            return has_panicked;
        };
        self.turn.1 -= 1;
        seat.activity.note_step(&work.key, work.writes.len());
        self.events.record(work.events.drain(..), now);
        self.effort += 1 + work.writes.len() as u64;
        if work.writes.is_empty() {
            seat.call(now, |component| component.finish(&work.key, &[], now));
        } else if let Some(names) = seat.call(now, |component| [component.manager(), component.name()]) {
            seat.steps_writing += 1;
            self.writes.start(index, names, work, now);
        }
        true
    }

    fn begin_turn(&mut self, index: usize, now: Timestamp) {
        let seat = &mut self.seats[index];
        if seat.restart_at().is_some_and(|due| due <= now)
            && let Some(occupant) = Occupant::all(&self.selection, self.seed, now).nth(index)
        {
            seat.restart(occupant, &self.mirror, now);
        }
        self.turn = (index, seat.call(now, |component| component.begin_turn(now)).unwrap_or(0));
    }
}
