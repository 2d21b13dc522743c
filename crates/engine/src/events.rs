//! Writes the components' Events, and removes every Event an hour after its last write.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use towtank_api::{Api, Patch, Pending, Request, Target};
use towtank_controllers::recorder::{Correlator, Counts, Delivery, Fate, Occurrence};
use towtank_model::{ApiError, Duration, Object, Reason, Resource, Revision, Seed, Timestamp, time};
use towtank_store::Change;

use crate::panics::{Panic, contain_future};

const TIME_TO_LIVE: Duration = Duration::from_hours(1);
const EXPIRY_RETRY: Duration = Duration::from_secs(10);

/// Events go out between steps, so only a slow store or one enormous step fills the queue.
const MOST_WAITING: usize = 16_384;
const WRITES_A_BATCH: usize = 128;

pub(crate) struct Events {
    api: Arc<Api>,
    seed: Seed,
    correlator: Correlator,
    /// By the revision of the last write, which is also the order of expiry.
    expiries: BTreeMap<Revision, (Timestamp, Object)>,
    in_flight: Option<Pending<'static, Batch>>,
    pub panics: u64,
}

/// How a batch of writes ended.
#[derive(Default)]
struct Batch {
    fates: Vec<(Delivery, Fate)>,
    unexpired: Vec<Object>,
    panics: Vec<Panic>,
}

impl Events {
    pub fn new(api: Arc<Api>, seed: Seed) -> Events {
        let correlator = Correlator::new(MOST_WAITING);
        Events { api, seed: seed.with("events"), correlator, expiries: BTreeMap::new(), in_flight: None, panics: 0 }
    }

    pub fn record(&mut self, occurrences: impl Iterator<Item = Occurrence>, now: Timestamp) {
        occurrences.for_each(|occurrence| self.correlator.record(&occurrence, now));
    }

    pub fn counts(&self) -> Counts {
        self.correlator.counts()
    }

    pub fn notice(&mut self, change: &Change, now: Timestamp) {
        if change.key().resource != Resource::EVENTS {
            return;
        }
        if let Some(before) = change.before() {
            self.expiries.remove(&before.revision());
        }
        if let Some(after) = change.after() {
            self.expiries.insert(after.revision(), (time::after(now, TIME_TO_LIVE), after.clone()));
        }
    }

    /// Starts a batch of the writes that are due, unless the last is still under way, and returns its size.
    pub fn write(&mut self, waker: &Waker, now: Timestamp) -> usize {
        if !self.has_ended(waker, now) {
            return 0;
        }
        let deliveries = self.correlator.take(WRITES_A_BATCH, now);
        let next_expired = || Some(self.expiries.first_entry().filter(|first| first.get().0 <= now)?.remove().1);
        let expired: Vec<Object> = std::iter::from_fn(next_expired).take(WRITES_A_BATCH).collect();
        let size = deliveries.len() + expired.len();
        if size > 0 {
            self.in_flight = Some(Box::pin(write_batch(self.api.clone(), self.seed, expired, deliveries)));
            self.has_ended(waker, now);
        }
        size
    }

    /// While a batch is under way, its end does the waking.
    pub fn wake_at(&self) -> Option<Timestamp> {
        let expiry = self.expiries.first_key_value().map(|(_, (time, _))| *time);
        expiry.into_iter().chain(self.correlator.wake_at()).min().filter(|_| self.in_flight.is_none())
    }

    pub fn is_writing(&self) -> bool {
        self.in_flight.is_some()
    }

    fn has_ended(&mut self, waker: &Waker, now: Timestamp) -> bool {
        let Some(batch) = &mut self.in_flight else { return true };
        let Poll::Ready(batch) = batch.as_mut().poll(&mut Context::from_waker(waker)) else { return false };
        self.in_flight = None;
        batch.fates.iter().for_each(|(delivery, fate)| self.correlator.finish(delivery, *fate));
        let retry = |event: Object| (event.revision(), (time::after(now, EXPIRY_RETRY), event));
        self.expiries.extend(batch.unexpired.into_iter().map(retry));
        for panic in batch.panics {
            self.panics += 1;
            tracing::error!(logger = "events", "Dropped an Event after a panic: {panic}");
        }
        true
    }
}

async fn write_batch(api: Arc<Api>, seed: Seed, expired: Vec<Object>, due: Vec<Delivery>) -> Batch {
    let mut batch = Batch::default();
    for event in expired {
        if let Err(error) = api.expire(&event).await {
            tracing::info!(logger = "events", object = %event.key(), "cannot expire: {error}");
            batch.unexpired.push(event);
        }
    }
    for delivery in due {
        let fate = match contain_future(deliver(&api, seed, &delivery)).await {
            Ok(Ok(())) => Fate::Delivered,
            Ok(Err(error)) => {
                tracing::debug!(logger = "events", object = %delivery.key, "{error}");
                Fate::Refused
            }
            Err(panic) => {
                batch.panics.push(panic);
                Fate::Dropped
            }
        };
        batch.fates.push((delivery, fate));
    }
    batch
}

async fn deliver(api: &Api, seed: Seed, delivery: &Delivery) -> Result<(), ApiError> {
    let Delivery { key, event, patch, .. } = delivery;
    let catalog = api.catalog();
    let served = catalog.by_kind(event["apiVersion"].text(), "Event").ok_or_else(|| ApiError::not_found(key))?;
    let target = Target::new(served, &key.namespace, &key.name);
    // The count tells an Event that is made again from the one that expired.
    let seed = seed.with_number(event["count"].as_int().unwrap_or_default().cast_unsigned());
    let mut request = Request::by_component(manager(delivery), seed);
    if let Some(patch) = patch {
        match api.patch(&mut request, &target, Patch::Merge(patch.clone())).await {
            Err(error) if error.reason == Reason::NotFound => {}
            outcome => return outcome.map(drop),
        }
    }
    api.create(&mut request, &target, event.clone()).await.map(drop)
}

/// The program that would have written it.
fn manager(delivery: &Delivery) -> &'static str {
    match delivery.event["source"]["component"].as_str() {
        None => "kube-scheduler",
        Some("kubelet") => "kubelet",
        Some(towtank_autoscaler::NAME) => towtank_autoscaler::NAME,
        Some(_) => "kube-controller-manager",
    }
}
