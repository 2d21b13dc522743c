//! The task that owns the engine.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};
use towtank_engine::{Engine, Progress};
use towtank_model::Timestamp;

type Question = Box<dyn FnOnce(&Engine) + Send>;

/// Timers count elapsed time, so a long sleep is cut up in case the wall clock was set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(crate) struct Components(mpsc::Sender<Question>);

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
        (Components(questions), drive(engine, inbox, settled))
    }

    /// Answers between two steps, from a state that holds every write acknowledged before the call. `None` once the
    /// engine has stopped.
    pub async fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Engine) -> T + Send + 'static) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Box::new(move |engine| drop(answer.send(question(engine))))).await.ok()?;
        answered.await.ok()
    }
}

async fn drive(mut engine: Engine, mut inbox: mpsc::Receiver<Question>, settled: oneshot::Sender<()>) {
    let alarm = Arc::new(Alarm(Notify::new()));
    let waker = Waker::from(alarm.clone());
    let mut settled = Some(settled);
    let mut asked: Vec<Question> = Vec::new();
    loop {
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
        }
    }
}
