//! Carries out the writes of steps, and holds each step back until the store shows how it ended.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustc_hash::FxHashMap;
use towtank_api::{Api, Pending, Request};
use towtank_model::{ApiError, Duration, Key, Seed, Timestamp, Write, time};

use crate::component::{Attempt, Work};
use crate::panics::{Panic, contain_future};

const BARRIER_RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Writes {
    api: Arc<Api>,
    seed: Seed,
    in_flight: FuturesUnordered<Pending<'static, Ended>>,
    /// The steps whose barrier failed, and when to try it again.
    in_doubt: (Vec<Ended>, Timestamp),
    creating_steps: CreatingSteps,
}

pub(crate) struct Ended {
    pub seat: usize,
    pub key: Key,
    pub attempts: Vec<Attempt>,
    pub panic: Option<Panic>,
    /// The last write failed, and may show in the store all the same.
    is_in_doubt: bool,
}

impl Writes {
    pub fn new(api: Arc<Api>, seed: Seed) -> Writes {
        let (in_flight, in_doubt, creating_steps) = Default::default();
        Writes { api, seed, in_flight, in_doubt, creating_steps }
    }

    /// The writes are made as `manager`, for the component that is called `name`.
    pub fn start(&mut self, seat: usize, [manager, name]: [&'static str; 2], work: Work, now: Timestamp) {
        let creates = work.writes.iter().any(|write| matches!(write, Write::Create { .. }));
        let seed = if creates { self.creating_steps.seed(self.seed, &work.key, now) } else { self.seed };
        let request = Request::by_component(manager, seed).for_controller(name);
        self.in_flight.push(Box::pin(carry_out(self.api.clone(), request, seat, work)));
    }

    pub fn take_ended(&mut self, waker: &Waker) -> Vec<Ended> {
        if self.wake_at().is_some_and(|due| due <= self.api.now()) {
            for step in self.in_doubt.0.drain(..) {
                let api = self.api.clone();
                self.in_flight.push(Box::pin(async move { resolve(&api, step).await }));
            }
        }
        let mut ended = Vec::new();
        while let Poll::Ready(Some(step)) = self.in_flight.poll_next_unpin(&mut Context::from_waker(waker)) {
            if !step.is_in_doubt {
                ended.push(step);
                continue;
            }
            if self.in_doubt.0.is_empty() {
                self.in_doubt.1 = time::after(self.api.now(), BARRIER_RETRY);
            }
            self.in_doubt.0.push(step);
        }
        ended
    }

    pub fn is_waiting(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        (!self.in_doubt.0.is_empty()).then_some(self.in_doubt.1)
    }

    pub async fn finish(mut self) {
        while self.in_flight.next().await.is_some() {}
    }
}

async fn carry_out(api: Arc<Api>, mut request: Request, seat: usize, work: Work) -> Ended {
    let (seed, attempts) = (request.seed, Vec::with_capacity(work.writes.len()));
    let mut step = Ended { seat, key: work.key, attempts, panic: None, is_in_doubt: false };
    for (write, place) in work.writes.into_iter().zip(0..) {
        request.seed = seed.with_number(place);
        let outcome = contain_future(api.write(&mut request, &write)).await.unwrap_or_else(|panic| {
            Err(ApiError::internal(format!("the write panicked: {}", step.panic.insert(panic))))
        });
        let attempt = Attempt { outcome, write };
        let refusal = attempt.refusal().map(ApiError::is_of_server);
        step.attempts.push(attempt);
        match refusal {
            Some(true) => return resolve(&api, step).await,
            Some(false) => break,
            None => {}
        }
    }
    step
}

/// A store can fail a commit that it has applied, as etcd does when a reply is lost. A component that went on at once
/// would make a Pod twice, or give a node's room to another.
async fn resolve(api: &Api, step: Ended) -> Ended {
    Ended { is_in_doubt: api.barrier().await.is_err(), ..step }
}

/// How often each key has created something at the present instant. In virtual time a key is stepped many times
/// at one instant, and each step needs fresh names that no other key's steps can shift.
#[derive(Default)]
struct CreatingSteps {
    instant: Timestamp,
    counts: FxHashMap<Key, u64>,
}

impl CreatingSteps {
    fn seed(&mut self, seed: Seed, key: &Key, now: Timestamp) -> Seed {
        if std::mem::replace(&mut self.instant, now) != now {
            self.counts = FxHashMap::default();
        }
        let count = self.counts.entry(key.clone()).or_default();
        *count += 1;
        seed.with(key.resource.as_str())
            .with(&key.namespace)
            .with(&key.name)
            .with_number(now.as_nanosecond() as u64)
            .with_number(*count)
    }
}
