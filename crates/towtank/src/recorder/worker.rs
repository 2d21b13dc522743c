//! The task that owns the correlator: it takes occurrences in, and keeps a batch of writes under way.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use kube::Client;
use tokio::sync::{mpsc, watch};
use towtank_controllers::recorder::{Correlator, Occurrence};
use towtank_model::Timestamp;

use super::MOST_WAITING;
use super::delivery::deliver;
use crate::Counts;

const WRITES_AT_ONCE: usize = 32;

pub(super) struct Worker {
    client: Client,
    inbox: mpsc::Receiver<(Occurrence, Timestamp)>,
    stop: watch::Receiver<bool>,
    report: watch::Sender<Counts>,
    correlator: Correlator,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Open,
    /// Nothing more is accepted, but the inbox may hold what was.
    Closed,
    Drained,
}

impl Worker {
    pub fn new(
        client: Client,
        inbox: mpsc::Receiver<(Occurrence, Timestamp)>,
        stop: watch::Receiver<bool>,
        report: watch::Sender<Counts>,
    ) -> Worker {
        Worker { client, inbox, stop, report, correlator: Correlator::new(MOST_WAITING) }
    }

    pub async fn run(mut self) {
        let (mut writes, mut stage) = (FuturesUnordered::new(), Stage::Open);
        loop {
            self.report.send_replace(self.correlator.counts());
            if writes.is_empty() {
                // At the end every series is due.
                let now = if stage == Stage::Drained { Timestamp::MAX } else { Timestamp::now() };
                let batch = self.correlator.take(WRITES_AT_ONCE, now);
                if batch.is_empty() && stage == Stage::Drained {
                    return;
                }
                writes.extend(batch.into_iter().map(|delivery| deliver(self.client.clone(), delivery)));
            }
            let pause = self.correlator.wake_at().filter(|_| writes.is_empty()).map(time_until);
            tokio::select! {
                biased;
                _ = self.stop.changed(), if stage == Stage::Open => {
                    self.inbox.close();
                    stage = Stage::Closed;
                }
                Some((delivery, fate)) = writes.next() => self.correlator.finish(&delivery, fate),
                // Without room it stays in the inbox, so that what was accepted is never dropped for lack of it.
                received = self.inbox.recv(), if stage != Stage::Drained && self.correlator.has_room() => match received {
                    Some((occurrence, time)) => self.correlator.record(&occurrence, time),
                    None => stage = Stage::Drained,
                },
                () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {}
            }
        }
    }
}

fn time_until(time: Timestamp) -> Duration {
    time.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}
