//! The handle that programs hold. One task owns all the state, and handles only send it messages.

mod delivery;
mod event;
#[cfg(test)]
mod interleavings;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub use event::Event;
use kube::Client;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;
use towtank_controllers::recorder::Occurrence;
use towtank_model::{Str, Timestamp};
use worker::Worker;

use crate::Counts;

/// Of occurrences that wait to be looked at, and again of Events that wait to be written.
const MOST_WAITING: usize = 4_096;

/// Records Events in any cluster, by the rules of client-go's recorders: similar messages are combined, repeats are
/// counted, and a flood about one object is filtered.
///
/// Clones share one recorder. If the last is dropped without a [`shutdown`](Recorder::shutdown), what was accepted is
/// still delivered, as long as the runtime lives.
///
/// ```no_run
/// # use std::time::Duration;
/// # use kube::Resource;
/// # use towtank::{Event, Recorder};
/// # async fn run(client: kube::Client, pod: k8s_openapi::api::core::v1::Pod) {
/// let recorder = Recorder::start(client, "example.com/operator", "operator-0");
/// recorder.record(Event::normal(&pod.object_ref(&()), "Synced", "All is well"));
/// let counts = recorder.shutdown(Duration::from_secs(5)).await;
/// assert_eq!(counts.delivered, 1);
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Recorder(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    component: Str,
    instance: Str,
    intake: mpsc::Sender<(Occurrence, Timestamp)>,
    recorded: AtomicU64,
    turned_away: AtomicU64,
    is_stopping: watch::Sender<bool>,
    /// Closes when the worker has ended, however that came about.
    counts: watch::Receiver<Counts>,
    worker: AbortHandle,
}

impl Recorder {
    /// `component` names the program, and `instance` this process of it, such as by its Pod's name. events.k8s.io
    /// refuses an Event unless the first is a qualified name and the second is not empty.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime, in which it spawns a task.
    pub fn start(client: Client, component: &str, instance: &str) -> Recorder {
        let (intake, inbox) = mpsc::channel(MOST_WAITING);
        let (is_stopping, stop) = watch::channel(false);
        let (report, counts) = watch::channel(Counts::default());
        let worker = tokio::spawn(Worker::new(client, inbox, stop, report).run()).abort_handle();
        let (component, instance) = (component.into(), instance.into());
        let (recorded, turned_away) = Default::default();
        Recorder(Arc::new(Shared { component, instance, intake, recorded, turned_away, is_stopping, counts, worker }))
    }

    /// Returns at once, from any thread and at any moment, and says whether the Event was accepted. It is not if the
    /// queue is full or the recorder has stopped, and then counts as dropped.
    pub fn record(&self, event: Event) -> bool {
        let shared = &self.0;
        let occurrence = event.reported_by(shared.component.clone(), shared.instance.clone());
        shared.recorded.fetch_add(1, Ordering::SeqCst);
        let is_accepted = shared.intake.try_send((occurrence, Timestamp::now())).is_ok();
        shared.turned_away.fetch_add(u64::from(!is_accepted), Ordering::SeqCst);
        is_accepted
    }

    /// What has become of the Events so far. Once the recorder has stopped, the counts add up to the number of calls to
    /// [`record`](Recorder::record).
    pub fn counts(&self) -> Counts {
        let has_stopped = self.0.counts.has_changed().is_err();
        let counts = *self.0.counts.borrow();
        let dropped = if has_stopped {
            self.0.recorded.load(Ordering::SeqCst) - counts.delivered - counts.filtered - counts.refused
        } else {
            self.0.turned_away.load(Ordering::SeqCst) + counts.dropped
        };
        Counts { dropped, ..counts }
    }

    /// Stops accepting Events, delivers those that were accepted, and returns the counts.
    ///
    /// What is left after `deadline` counts as dropped, though a request that was under way may yet be stored. Any
    /// clone may call this, any number of times.
    pub async fn shutdown(&self, deadline: Duration) -> Counts {
        self.0.is_stopping.send_replace(true);
        if tokio::time::timeout(deadline, self.stopped()).await.is_err() {
            self.0.worker.abort();
            self.stopped().await;
        }
        self.counts()
    }

    async fn stopped(&self) {
        let mut counts = self.0.counts.clone();
        while counts.changed().await.is_ok() {}
    }
}
