//! What the engine drives: a controller behind a queue, or the scheduler, which has its own.

use towtank_controllers::Context;
use towtank_controllers::recorder::Occurrence;
use towtank_model::{ApiError, Key, Object, Reason, Timestamp, Write};
use towtank_scheduler::Scheduler;
use towtank_store::{Change, Mirror};

use crate::scheduling_events;

/// The writes of one step.
pub(crate) struct Work {
    pub key: Key,
    pub writes: Vec<Write>,
    pub events: Vec<Occurrence>,
}

/// A write that was tried.
pub(crate) struct Attempt {
    pub write: Write,
    pub outcome: Result<Object, ApiError>,
}

impl Attempt {
    /// That an object to be changed is already gone is no refusal.
    pub fn refusal(&self) -> Option<&ApiError> {
        let is_moot =
            |error: &ApiError| error.reason == Reason::NotFound && !matches!(self.write, Write::Create { .. });
        self.outcome.as_ref().err().filter(|error| !is_moot(error))
    }
}

pub(crate) trait Component: Send {
    /// The name on its log lines.
    fn name(&self) -> &'static str;

    /// The field manager of its writes.
    fn manager(&self) -> &'static str;

    fn notice(&mut self, change: &Change, cluster: &Mirror, now: Timestamp);

    /// How many steps its turn may take. A turn covers what is due at its start, so that the keys of other components
    /// coalesce in the meantime and nobody starves.
    fn begin_turn(&mut self, now: Timestamp) -> usize;

    fn step(&mut self, context: &Context) -> Option<Work>;

    /// After a panic in [`Component::step`]: has the key in hand tried again after a back-off, and names it. `None` if
    /// the component cannot go on.
    fn put_off_step(&mut self, _now: Timestamp) -> Option<Key> {
        None
    }

    /// Called once for each [`Work`], after its changes have been noticed.
    fn finish(&mut self, key: &Key, attempts: &[Attempt], now: Timestamp);

    /// The Event, if any, that tells of a write's outcome.
    fn announce(&self, key: &Key, attempt: &Attempt, cluster: &Mirror) -> Option<Occurrence>;

    fn wake_at(&self) -> Option<Timestamp>;
}

pub const SCHEDULER_NAME: &str = towtank_model::views::DEFAULT_SCHEDULER;

/// The scheduler's longest turn.
const DECISIONS_A_TURN: usize = 1_000;

impl Component for Scheduler {
    fn name(&self) -> &'static str {
        SCHEDULER_NAME
    }

    fn manager(&self) -> &'static str {
        "kube-scheduler"
    }

    fn notice(&mut self, change: &Change, _cluster: &Mirror, now: Timestamp) {
        Scheduler::notice(self, change, now);
    }

    fn begin_turn(&mut self, _now: Timestamp) -> usize {
        DECISIONS_A_TURN
    }

    fn step(&mut self, context: &Context) -> Option<Work> {
        let decision = self.next(context.cluster, context.now)?;
        let failure = context.cluster.get(&decision.pod).zip(decision.failure);
        let events = failure.map(|(pod, message)| scheduling_events::failed(pod, message)).into_iter().collect();
        Some(Work { key: decision.pod, writes: decision.writes, events })
    }

    fn put_off_step(&mut self, now: Timestamp) -> Option<Key> {
        self.put_off_attempt(now)
    }

    fn finish(&mut self, key: &Key, attempts: &[Attempt], now: Timestamp) {
        self.written(key, attempts.iter().all(|attempt| attempt.outcome.is_ok()), now);
    }

    fn announce(&self, key: &Key, attempt: &Attempt, cluster: &Mirror) -> Option<Occurrence> {
        scheduling_events::of_binding(attempt).or_else(|| scheduling_events::of_eviction(key, attempt, cluster))
    }

    fn wake_at(&self) -> Option<Timestamp> {
        Scheduler::wake_at(self)
    }
}
