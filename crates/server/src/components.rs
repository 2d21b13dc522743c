//! The task that owns the engine.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};
use towtank_api::Pending;
use towtank_engine::{Engine, Progress};
use towtank_model::Timestamp;

type Question = Box<dyn FnOnce(&Engine) + Send>;

enum Message {
    Ask(Question),
    /// Answered once nothing is due, with the time at which something will be.
    Settle(oneshot::Sender<Option<Timestamp>>),
    /// What happens while no engine runs, and ends in the next one.
    Restart(Pending<'static, Engine>),
}

/// The components' first round makes what clients count on, such as the `default` ServiceAccount. After a large load
/// the rest goes on while clients are served.
const LONGEST_FIRST_ROUND: Duration = Duration::from_secs(2);

/// Timers count elapsed time, so a long sleep is cut up in case the wall clock was set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(crate) struct Components(mpsc::Sender<Message>);

struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl Components {
    /// Returns the handle, and the task to spawn.
    pub fn new(engine: Engine) -> (Components, impl Future<Output = ()>) {
        let (messages, inbox) = mpsc::channel(64);
        (Components(messages), drive(engine, inbox))
    }

    /// Ends when nothing is due for any write acknowledged before the call. Returns when something next will be.
    pub async fn settled(&self) -> Option<Timestamp> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Message::Settle(answer)).await.ok()?;
        answered.await.ok()?
    }

    pub async fn first_round(&self) {
        let _ = tokio::time::timeout(LONGEST_FIRST_ROUND, self.settled()).await;
    }

    /// Ends the engine, does `meanwhile` and goes on with the engine that it makes. Restarts take turns, and one that
    /// has begun ends even if its caller has left. `None` once the cluster has stopped.
    pub async fn restart<T: Send + 'static>(
        &self,
        meanwhile: impl Future<Output = (Engine, T)> + Send + 'static,
    ) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        let next = async move {
            let (engine, outcome) = meanwhile.await;
            drop(answer.send(outcome));
            engine
        };
        self.0.send(Message::Restart(Box::pin(next))).await.ok()?;
        let outcome = answered.await.ok();
        self.first_round().await;
        outcome
    }

    /// Answers between two steps, from a state that holds every write acknowledged before the call. `None` once the
    /// engine has stopped.
    pub async fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Engine) -> T + Send + 'static) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Message::Ask(Box::new(move |engine| drop(answer.send(question(engine)))))).await.ok()?;
        answered.await.ok()
    }
}

async fn drive(mut engine: Engine, mut inbox: mpsc::Receiver<Message>) {
    let alarm = Arc::new(Alarm(Notify::new()));
    let waker = Waker::from(alarm.clone());
    let (mut received, mut asked, mut settling) = (None, Vec::new(), Vec::new());
    loop {
        while let Some(message) = received.take().or_else(|| inbox.try_recv().ok()) {
            match message {
                Message::Ask(question) => asked.push(question),
                Message::Settle(answer) => settling.push(answer),
                Message::Restart(next) => {
                    drop(engine);
                    engine = next.await;
                }
            }
        }
        let progress = engine.poll(&waker, &mut |_| ());
        asked.drain(..).for_each(|question| question(&engine));
        let Progress::Idle { wake_at } = progress else {
            tokio::task::yield_now().await;
            continue;
        };
        if !engine.is_writing() {
            settling.drain(..).for_each(|answer| _ = answer.send(wake_at));
        }
        let remaining =
            wake_at.and_then(|time| time.duration_since(engine.now()).try_into().ok()).unwrap_or(Duration::ZERO);
        tokio::select! {
            () = alarm.0.notified() => {}
            () = tokio::time::sleep(remaining.min(LONGEST_SLEEP)), if wake_at.is_some() => {}
            Some(message) = inbox.recv() => received = Some(message),
        }
    }
}
