//! A cluster in virtual time: the clock stands still while anything is due, then jumps to the next deadline.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use towtank_api::{Api, Config, InMemory, Request};
use towtank_model::{ApiError, Seed, Timestamp};
use towtank_store::{Change, Feed, HistoryLimit, Store};

use crate::{Engine, Progress, Selection};

/// Some ten times the effort of starting 150,000 Pods at once.
const MOST_EFFORT_AN_INSTANT: u64 = 10_000_000;

pub struct Simulation {
    api: Arc<Api>,
    engine: Engine,
    clock: Arc<Mutex<Timestamp>>,
    seed: Seed,
}

#[derive(Debug, thiserror::Error)]
pub enum Unsettled {
    #[error(
        "the cluster does not settle at {0}: its components took over {MOST_EFFORT_AN_INSTANT} steps and writes in that instant"
    )]
    Endless(Timestamp),
    /// A live cluster goes on, but a prediction would be wrong.
    #[error("a component panicked at {0}, which is a bug in towtank")]
    Panicked(Timestamp),
}

/// Runs a call to a simulation's API, where nothing ever waits.
pub fn finish_now<T>(call: impl Future<Output = T>) -> T {
    match pin!(call).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => unreachable!("a simulation's effects are all immediate"),
    }
}

impl Simulation {
    /// No component acts until the first [`Simulation::advance_to`], so files can be loaded first.
    pub fn new(start: Timestamp, seed: Seed, config: Config, selection: &Selection) -> Result<Simulation, ApiError> {
        let clock = Arc::new(Mutex::new(start));
        let reader = clock.clone();
        let effects = InMemory { store: Arc::new(Store::new(HistoryLimit::NONE)), clock: move || *reader.lock() };
        let api = Arc::new(finish_now(Api::start(Arc::new(effects), config, seed))?);
        let engine = Engine::following(Feed::new(api.store().clone()), api.clone(), selection, seed);
        Ok(Simulation { engine, api, clock, seed })
    }

    /// Wrap its calls in [`finish_now`].
    pub fn api(&self) -> &Arc<Api> {
        &self.api
    }

    /// A request whose names and UIDs depend on `purpose`, which must differ between requests that create.
    pub fn request(&self, manager: &str, purpose: &str) -> Request {
        Request::new(manager, self.seed.with(purpose))
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Takes effect at the present time. An order for a group that does not exist does nothing.
    pub fn order_provider(&mut self, group: &str, order: towtank_autoscaler::ProviderOrder) {
        self.engine.order_provider(group, order);
    }

    pub fn now(&self) -> Timestamp {
        *self.clock.lock()
    }

    /// Does everything that is due up to and at `end`; with the present time, just settles. `observe` sees each change
    /// and its time, those made through the API since the last call included.
    ///
    /// The autoscaler's scan is the last thing in its instant, so one that falls on `end` is left for the next call.
    pub fn advance_to(&mut self, end: Timestamp, observe: &mut dyn FnMut(Timestamp, &Change)) -> Result<(), Unsettled> {
        let mut effort_before = self.engine.effort();
        self.engine.scans_before = end;
        loop {
            let now = self.now();
            let progress = self.engine.poll(Waker::noop(), &mut |change| observe(now, change));
            if self.engine.panics() > 0 {
                return Err(Unsettled::Panicked(now));
            }
            let next = match progress {
                Progress::Busy => now,
                Progress::Idle { wake_at: Some(deadline) } if deadline <= end => deadline,
                Progress::Idle { .. } => {
                    *self.clock.lock() = end.max(now);
                    return Ok(());
                }
            };
            if next > now {
                *self.clock.lock() = next;
                effort_before = self.engine.effort();
            } else if self.engine.effort() - effort_before > MOST_EFFORT_AN_INSTANT {
                return Err(Unsettled::Endless(now));
            }
        }
    }
}
