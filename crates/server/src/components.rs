//! The task that owns the engine.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};
use towtank_api::Pending;
use towtank_engine::{Engine, Progress};
use towtank_model::Timestamp;

type Question = Box<dyn FnOnce(&Engine) + Send>;

/// What happens while no engine runs, and ends in the next one; and who hears when that has first settled.
type Restart = (Pending<'static, Engine>, oneshot::Sender<()>);

/// The components' first round makes what clients count on, such as the `default` ServiceAccount. After a large load
/// the rest goes on while clients are served.
pub(crate) const LONGEST_FIRST_ROUND: Duration = Duration::from_secs(2);

/// Timers count elapsed time, so a long sleep is cut up in case the wall clock was set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(crate) struct Components(mpsc::Sender<Question>, mpsc::Sender<Restart>);

struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl Components {
    /// Returns the handle, and the task to spawn. `settled` hears when the engine first has nothing to do.
    pub fn new(engine: Engine, settled: oneshot::Sender<()>) -> (Components, impl Future<Output = ()>) {
        let (questions, inbox) = mpsc::channel(64);
        let (restarts, asked_restarts) = mpsc::channel(1);
        (Components(questions, restarts), drive(engine, inbox, asked_restarts, settled))
    }

    /// Ends the engine, does `meanwhile` and goes on with the engine that it makes. Restarts take turns, and one that
    /// has begun ends even if its caller has left. `None` once the cluster has stopped.
    pub async fn restart<T: Send + 'static>(
        &self,
        meanwhile: impl Future<Output = (Engine, T)> + Send + 'static,
    ) -> Option<T> {
        let ((answer, answered), (settled, first_round)) = (oneshot::channel(), oneshot::channel());
        let next = async move {
            let (engine, outcome) = meanwhile.await;
            drop(answer.send(outcome));
            engine
        };
        self.1.send((Box::pin(next), settled)).await.ok()?;
        let outcome = answered.await.ok();
        let _ = tokio::time::timeout(LONGEST_FIRST_ROUND, first_round).await;
        outcome
    }

    /// Answers between two steps, from a state that holds every write acknowledged before the call. `None` once the
    /// engine has stopped.
    pub async fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Engine) -> T + Send + 'static) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Box::new(move |engine| drop(answer.send(question(engine))))).await.ok()?;
        answered.await.ok()
    }
}

async fn drive(
    mut engine: Engine,
    mut inbox: mpsc::Receiver<Question>,
    mut restarts: mpsc::Receiver<Restart>,
    settled: oneshot::Sender<()>,
) {
    let alarm = Arc::new(Alarm(Notify::new()));
    let waker = Waker::from(alarm.clone());
    let mut settled = Some(settled);
    let mut asked: Vec<Question> = Vec::new();
    let mut restart = None;
    loop {
        if let Some((next, next_settled)) = restart.take().or_else(|| restarts.try_recv().ok()) {
            drop(engine);
            (engine, settled) = (next.await, Some(next_settled));
        }
        asked.extend(std::iter::from_fn(|| inbox.try_recv().ok()));
        let progress = engine.poll(&waker, &mut |_| ());
        asked.drain(..).for_each(|question| question(&engine));
        let Progress::Idle { wake_at } = progress else {
            tokio::task::yield_now().await;
            continue;
        };
        settled.take_if(|_| !engine.is_writing()).map(|settled| settled.send(()));
        let remaining =
            wake_at.and_then(|time| time.duration_since(Timestamp::now()).try_into().ok()).unwrap_or(Duration::ZERO);
        tokio::select! {
            () = alarm.0.notified() => {}
            () = tokio::time::sleep(remaining.min(LONGEST_SLEEP)), if wake_at.is_some() => {}
            Some(question) = inbox.recv() => asked.push(question),
            Some(next) = restarts.recv() => restart = Some(next),
        }
    }
}
