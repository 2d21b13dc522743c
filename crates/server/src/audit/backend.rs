//! The queue in front of a destination: who waits for it, how events are batched, and what is lost.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep, timeout};
use towtank_api::audit::{Counts, Event, NotStored};
use towtank_model::STACK_BYTES;

/// How long a backend may take to deliver its backlog once the server stops.
const CLOSING_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Requests never wait, and a full buffer loses events.
    Batch,
    /// A request waits for each of its events.
    Blocking,
    /// As `Blocking`, and a request whose first event is lost is refused.
    BlockingStrict,
}

#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    pub mode: Mode,
    pub batching: Batching,
}

/// Only `most_events` applies outside [`Mode::Batch`], to the events that happen to wait together.
#[derive(Clone, Copy, Debug)]
pub struct Batching {
    /// How many events may wait behind the batch in hand.
    pub buffer_size: NonZeroUsize,
    pub most_events: NonZeroUsize,
    pub longest_wait: Duration,
    /// The average time between batches; zero for no limit.
    pub interval: Duration,
    /// How many batches may go at once after a silence.
    pub burst: u32,
}

pub(super) trait Destination: Send + 'static {
    const NAME: &str;

    fn lost(counts: &Counts) -> &AtomicU64;

    /// One outcome for each event.
    async fn deliver(&mut self, events: &[&Event], closing: &mut Closing) -> Vec<Result<(), String>>;
}

pub(super) struct Closing(watch::Receiver<bool>);

impl Closing {
    /// Sleeps, unless the server stops first or has stopped. Says whether the whole time has passed.
    pub async fn pause(&mut self, time: Duration) -> bool {
        timeout(time, self.asked()).await.is_err()
    }

    async fn asked(&mut self) {
        // A dropped sender means the same as `true`.
        let _ = self.0.wait_for(|is_closing| *is_closing).await;
    }
}

struct Entry {
    event: Arc<Event>,
    /// Dropped unanswered if the event is lost.
    stored: oneshot::Sender<()>,
}

/// The numbers that both ends of the queue keep.
struct Ledger {
    name: &'static str,
    backlog: AtomicUsize,
    counts: Arc<Counts>,
    lost: fn(&Counts) -> &AtomicU64,
}

impl Ledger {
    /// Logs each time that the total doubles, as the log may be on the disk that is full.
    fn lose(&self, events: usize, cause: &str) {
        let before = (self.lost)(&self.counts).fetch_add(events as u64, Ordering::Relaxed);
        let total = before + events as u64;
        if before.checked_ilog2() != total.checked_ilog2() {
            tracing::error!(
                logger = "audit",
                backend = self.name,
                lost = total,
                "audit events are being lost: {cause}"
            );
        }
    }
}

pub(super) struct Backend {
    queue: mpsc::UnboundedSender<Entry>,
    delivery: Delivery,
    ledger: Arc<Ledger>,
    /// Its receiver goes with the thread.
    closing: watch::Sender<bool>,
}

impl Backend {
    pub fn start<D: Destination>(destination: D, delivery: Delivery, counts: &Arc<Counts>) -> io::Result<Backend> {
        let ledger = Arc::new(Ledger { name: D::NAME, backlog: 0.into(), counts: counts.clone(), lost: D::lost });
        let (queue, entries) = mpsc::unbounded_channel();
        let (closing, closing_asked) = watch::channel(false);
        let owner = Owner { entries, delivery, ledger: ledger.clone(), closing: Closing(closing_asked) };
        let runtime = tokio::runtime::Handle::current();
        let thread = std::thread::Builder::new().name(format!("audit-{}", D::NAME)).stack_size(STACK_BYTES);
        thread.spawn(move || runtime.block_on(owner.run(destination)))?;
        Ok(Backend { queue, delivery, ledger, closing })
    }

    /// Queues the event now. The future waits as long as the mode asks.
    pub fn offer(&self, event: Arc<Event>) -> impl Future<Output = Result<(), NotStored>> + use<> {
        let Delivery { mode, batching } = self.delivery;
        let (stored, outcome) = oneshot::channel();
        // In the other modes the waiting requests are the bound.
        let room = batching.buffer_size.saturating_add(batching.most_events.get()).get();
        let is_full = self.ledger.backlog.fetch_add(1, Ordering::Relaxed) >= room && mode == Mode::Batch;
        if is_full || self.queue.send(Entry { event, stored }).is_err() {
            self.ledger.backlog.fetch_sub(1, Ordering::Relaxed);
            self.ledger.lose(1, if is_full { "the buffer is full" } else { "the backend has stopped" });
        }
        async move {
            let is_lost = mode != Mode::Batch && outcome.await.is_err();
            if is_lost && mode == Mode::BlockingStrict { Err(NotStored) } else { Ok(()) }
        }
    }

    pub async fn close(&self) {
        self.closing.send_replace(true);
        if timeout(CLOSING_DEADLINE, self.closing.closed()).await.is_err() {
            self.ledger.lose(self.ledger.backlog.load(Ordering::Relaxed), "the backend did not take them in time");
        }
        let lost = (self.ledger.lost)(&self.ledger.counts).load(Ordering::Relaxed);
        if lost > 0 {
            tracing::error!(logger = "audit", backend = self.ledger.name, "{lost} audit events were lost in all");
        }
    }
}

/// The thread's end of the queue.
struct Owner {
    entries: mpsc::UnboundedReceiver<Entry>,
    delivery: Delivery,
    ledger: Arc<Ledger>,
    closing: Closing,
}

impl Owner {
    async fn run(mut self, mut destination: impl Destination) {
        let mut throttle = Throttle { owed: Duration::ZERO, since: Instant::now() };
        while let Some(batch) = self.next_batch().await {
            if self.delivery.mode == Mode::Batch
                && let Some(delay) = throttle.delay(Instant::now(), &self.delivery.batching)
            {
                self.closing.pause(delay).await;
            }
            let events: Vec<&Event> = batch.iter().map(|entry| &*entry.event).collect();
            let outcomes = destination.deliver(&events, &mut self.closing).await;
            self.ledger.backlog.fetch_sub(batch.len(), Ordering::Relaxed);
            for (entry, outcome) in batch.into_iter().zip(outcomes) {
                match outcome {
                    Ok(()) => _ = entry.stored.send(()),
                    Err(cause) => self.ledger.lose(1, &cause),
                }
            }
        }
    }

    /// `None` once the server has stopped and nothing is left.
    async fn next_batch(&mut self) -> Option<Vec<Entry>> {
        let Delivery { mode, batching } = self.delivery;
        let (mut batch, most) = (Vec::new(), batching.most_events.get());
        self.receive(&mut batch, most).await?;
        if mode == Mode::Batch && !batching.longest_wait.is_zero() {
            let mut deadline = std::pin::pin!(sleep(batching.longest_wait));
            while batch.len() < most {
                tokio::select! {
                    received = self.receive(&mut batch, most) => if received.is_none() { break },
                    () = &mut deadline => break,
                }
            }
        }
        Some(batch)
    }

    async fn receive(&mut self, batch: &mut Vec<Entry>, most: usize) -> Option<()> {
        let room = most - batch.len();
        let received = tokio::select! {
            biased;
            () = self.closing.asked() => {
                self.entries.close();
                self.entries.recv_many(batch, room).await
            }
            received = self.entries.recv_many(batch, room) => received,
        };
        (received > 0).then_some(())
    }
}

/// A token bucket, kept as the time that it needs to fill again.
struct Throttle {
    owed: Duration,
    since: Instant,
}

impl Throttle {
    /// Takes a token, and says how long to wait for it.
    fn delay(&mut self, now: Instant, batching: &Batching) -> Option<Duration> {
        self.owed = self.owed.saturating_sub(now - self.since).saturating_add(batching.interval);
        self.since = now;
        self.owed.checked_sub(batching.interval.saturating_mul(batching.burst)).filter(|delay| !delay.is_zero())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_throttle_allows_a_burst_and_then_the_rate() {
        let (start, one, interval) = (Instant::now(), NonZeroUsize::MIN, Duration::from_millis(100));
        let batching = Batching { buffer_size: one, most_events: one, longest_wait: interval, interval, burst: 2 };
        let mut throttle = Throttle { owed: Duration::ZERO, since: start };
        let delays = [0, 0, 0, 100, 1000, 1000, 1000].map(|millis| {
            throttle.delay(start + Duration::from_millis(millis), &batching).map(|delay| delay.as_millis())
        });
        assert_eq!(delays, [None, None, Some(100), Some(100), None, None, Some(100)]);
    }
}
