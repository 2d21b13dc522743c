//! Drives the real API and engine over the faulty store. Like a live driver, it polls only what was woken or is due.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use towtank_api::{Api, Config, Effects};
use towtank_engine::{Engine, Progress};
use towtank_model::{Duration, Reason, Resource, Seed, Timestamp};
use towtank_store::{Change, HistoryLimit, Store};

use crate::acts::{Act, Call};
use crate::backend::Backend;
use crate::dice::Dice;
use crate::plan::{Plan, START};
use crate::safety::Checker;
use crate::watcher::Watcher;

/// Some fifty times what a seed needs.
const MOST_ROUNDS: u64 = 100_000;

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// It says whether the next engine may start.
type Task = Pin<Box<dyn Future<Output = bool>>>;

pub struct World<'a> {
    pub backend: Arc<Backend>,
    pub checker: Checker,
    /// Every change, with its time.
    pub journal: Vec<(Timestamp, Change)>,
    plan: &'a Plan,
    seed: Seed,
    dice: Dice,
    api: Arc<Api>,
    tasks: FuturesUnordered<Task>,
    watcher: Watcher,
    engine: Option<Engine>,
    is_engine_woken: Arc<Flag>,
    /// When the engine is to be polled, or else started.
    engine_due: Option<Timestamp>,
    stalled_until: Timestamp,
    rounds: u64,
    is_traced: bool,
}

impl<'a> World<'a> {
    pub fn new(plan: &'a Plan, seed: Seed, is_traced: bool) -> World<'a> {
        let store = Arc::new(Store::new(HistoryLimit { changes: plan.history, ..HistoryLimit::default() }));
        let backend = Arc::new(Backend::new(store.clone(), START, Dice(seed.with("store"))));
        World {
            api: Arc::new(Api::new(backend.clone(), Config::default(), seed)),
            backend,
            checker: Checker::default(),
            journal: Vec::new(),
            plan,
            seed,
            dice: Dice(seed.with("world")),
            tasks: FuturesUnordered::new(),
            watcher: Watcher::new(store, plan.history),
            engine: None,
            is_engine_woken: Arc::default(),
            engine_due: Some(START),
            stalled_until: START,
            rounds: 0,
            is_traced,
        }
    }

    fn trace(&self, line: impl FnOnce() -> String) {
        if self.is_traced {
            println!("{:>10.3} {}", self.backend.now().duration_since(START).as_secs_f64(), line());
        }
    }

    /// Makes a call and waits for it, which needs a store without faults.
    pub fn call(&mut self, call: Call) {
        self.act(Act::Call(call));
        self.run_for(Duration::ZERO);
    }

    pub fn act(&mut self, act: Act) {
        self.trace(|| format!("* {act:?}"));
        let (api, now) = (self.api.clone(), self.backend.now());
        match act {
            Act::Call(call) => {
                self.dice.below(1);
                let sent = call.send(api, self.dice.0);
                self.tasks.push(Box::pin(async {
                    let Err(error) = sent.await else { return false };
                    let is_malformed = matches!(error.reason, Reason::BadRequest | Reason::Invalid);
                    assert!(!is_malformed || error.message.contains("allocated"), "{error}");
                    false
                }));
            }
            Act::Order(group, order) => {
                self.engine.iter_mut().for_each(|engine| engine.order_provider(group, order));
                self.is_engine_woken.wake_by_ref();
            }
            Act::Crash if self.engine.take().is_some() => {
                let mut state = self.backend.state.lock();
                state.count("crashes");
                self.engine_due = Some(state.last_due() + Duration::from_millis(1));
            }
            Act::HandOver => {
                let Some(engine) = self.engine.take() else { return };
                self.backend.state.lock().count("handovers");
                self.engine_due = None;
                self.tasks.push(Box::pin(async move {
                    engine.finish().await;
                    while api.barrier().await.is_err() {}
                    true
                }));
            }
            Act::Stall(duration) => self.stalled_until = now + duration,
            Act::Crash => {}
        }
    }

    pub fn run_for(&mut self, duration: Duration) {
        let end = self.backend.now() + duration;
        loop {
            self.rounds += 1;
            assert!(self.rounds < MOST_ROUNDS, "the cluster never rests");
            let now = self.backend.now();
            self.poll_tasks();
            self.poll_engine(now);
            if self.backend.work() {
                while self.dice.percent(50) && self.backend.work() {}
                self.check(now);
                continue;
            }
            let is_woken = self.engine.is_some() && self.is_engine_woken.0.load(Ordering::Relaxed);
            let engine_due = if is_woken { Some(now) } else { self.engine_due };
            let mut state = self.backend.state.lock();
            match state.next_due().into_iter().chain(engine_due.map(|due| due.max(self.stalled_until))).min() {
                Some(next) if next <= end => state.now = next.max(now),
                _ => return state.now = end,
            }
        }
    }

    pub fn poll_tasks(&mut self) {
        while let Poll::Ready(Some(frees_engine)) = self.tasks.poll_next_unpin(&mut Context::from_waker(Waker::noop()))
        {
            if frees_engine {
                self.engine_due = Some(self.backend.now());
            }
        }
    }

    fn poll_engine(&mut self, now: Timestamp) {
        if now < self.stalled_until {
            return;
        }
        let is_due = self.engine_due.is_some_and(|due| due <= now);
        if is_due && self.engine.is_none() {
            self.trace(|| "* The components start".into());
            self.engine =
                Some(Engine::new(self.api.clone(), &self.plan.selection(), self.seed.with_number(self.rounds)));
        }
        let Some(engine) = &mut self.engine else { return };
        if self.is_engine_woken.0.swap(false, Ordering::Relaxed) || is_due {
            self.engine_due = match engine.poll(&Waker::from(self.is_engine_woken.clone()), &mut |_| ()) {
                Progress::Busy => Some(now),
                Progress::Idle { wake_at } => wake_at,
            };
            assert_eq!(engine.panics(), 0, "a component has panicked");
        }
    }

    fn check(&mut self, now: Timestamp) {
        let applied = std::mem::take(&mut self.backend.state.lock().applied);
        for transaction in applied {
            transaction.iter().for_each(|change| self.trace(|| crate::trace::line(change)));
            self.checker.check(&transaction, self.plan);
            self.watcher.expect(&transaction);
            self.journal.extend(transaction.into_iter().map(|change| (now, change)));
        }
        if self.dice.percent(15) && self.watcher.read(1 + self.dice.below(4), self.checker.all(&Resource::PODS)) {
            self.backend.state.lock().count("expired watches");
        }
    }

    pub fn engine(&self) -> &Engine {
        self.engine.as_ref().expect("the components run")
    }
}
