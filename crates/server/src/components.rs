//! The task that owns the engine.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};
use towtank_api::{Api, Pending};
use towtank_engine::{Engine, Progress, Selection};
use towtank_model::{ApiError, Seed, Timestamp};

use crate::election;

type Question = Box<dyn FnOnce(&Engine) + Send>;

enum Message {
    Ask(Question),
    /// Answered once nothing is due, with the time at which something will be.
    Settle(oneshot::Sender<Option<Timestamp>>),
    /// What happens while no engine runs, and ends in what the next one is to run.
    Restart(Pending<'static, Selection>),
    /// With the API that the components write through, or none if another replica runs them.
    Elected(Option<Arc<Api>>),
}

/// What an engine is made from.
struct Cast {
    api: Arc<Api>,
    elected: Option<Arc<Api>>,
    selection: Selection,
    seed: Seed,
}

impl Cast {
    /// There is one even with no components, as Events expire.
    fn engine(&self) -> Engine {
        match &self.elected {
            Some(api) => Engine::new(api.clone(), &self.selection, self.seed),
            None => Engine::new(self.api.clone(), &Selection::none(), self.seed),
        }
    }
}

/// The components' first round makes what clients count on, such as the `default` ServiceAccount. After a large load
/// the rest goes on while clients are served.
const LONGEST_FIRST_ROUND: Duration = Duration::from_secs(2);

/// Timers count elapsed time, so a long sleep is cut up in case the wall clock was set meanwhile.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(crate) struct Components {
    messages: mpsc::Sender<Message>,
    api: Arc<Api>,
    stands_by: Arc<AtomicBool>,
}

struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl Components {
    /// Returns the handle, and the task to spawn.
    pub fn new(
        api: Arc<Api>,
        selection: Selection,
        seed: Seed,
        stands_by: bool,
    ) -> (Components, impl Future<Output = ()>) {
        let (messages, inbox) = mpsc::channel(64);
        let cast = Cast { api: api.clone(), elected: (!stands_by).then(|| api.clone()), selection, seed };
        (Components { messages, api, stands_by: Arc::new(stands_by.into()) }, drive(cast, inbox))
    }

    pub async fn lead(&self, api: Arc<Api>) {
        drop(self.messages.send(Message::Elected(Some(api))).await);
        self.stands_by.store(false, Ordering::SeqCst);
    }

    pub async fn stand_by(&self) {
        self.stands_by.store(true, Ordering::SeqCst);
        drop(self.messages.send(Message::Elected(None)).await);
    }

    /// Refuses, and names the replica to ask, while another runs them.
    pub fn require_here(&self) -> Result<(), ApiError> {
        if self.stands_by.load(Ordering::SeqCst) { Err(election::standing_by(&self.api)) } else { Ok(()) }
    }

    /// Ends when nothing is due for any write acknowledged before the call. Returns when something next will be.
    pub async fn settled(&self) -> Option<Timestamp> {
        let (answer, answered) = oneshot::channel();
        self.messages.send(Message::Settle(answer)).await.ok()?;
        answered.await.ok()?
    }

    pub async fn first_round(&self) {
        let _ = tokio::time::timeout(LONGEST_FIRST_ROUND, self.settled()).await;
    }

    /// Ends the engine, does `meanwhile` and goes on with the components that it selects. Restarts take turns, and one that
    /// has begun ends even if its caller has left. `None` once the cluster has stopped.
    pub async fn restart<T: Send + 'static>(
        &self,
        meanwhile: impl Future<Output = (Selection, T)> + Send + 'static,
    ) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        let next = async move {
            let (selection, outcome) = meanwhile.await;
            drop(answer.send(outcome));
            selection
        };
        self.messages.send(Message::Restart(Box::pin(next))).await.ok()?;
        let outcome = answered.await.ok();
        self.first_round().await;
        outcome
    }

    /// Answers between two steps, from a state that holds every write acknowledged before the call. `None` once the
    /// engine has stopped.
    pub async fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Engine) -> T + Send + 'static) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        // A question only reads, so its panic is the asker's alone.
        let guarded = move |engine: &Engine| drop(answer.send(catch_unwind(AssertUnwindSafe(|| question(engine)))));
        self.messages.send(Message::Ask(Box::new(guarded))).await.ok()?;
        Some(answered.await.ok()?.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

async fn drive(mut cast: Cast, mut inbox: mpsc::Receiver<Message>) {
    let mut engine = cast.engine();
    let alarm = Arc::new(Alarm(Notify::new()));
    let waker = Waker::from(alarm.clone());
    let (mut received, mut asked, mut settling) = (None, Vec::new(), Vec::new());
    loop {
        while let Some(message) = received.take().or_else(|| inbox.try_recv().ok()) {
            match message {
                Message::Ask(question) => asked.push(question),
                Message::Settle(answer) => settling.push(answer),
                Message::Restart(next) => {
                    engine.finish().await;
                    cast.selection = next.await;
                    engine = cast.engine();
                }
                Message::Elected(api) => {
                    engine.finish().await;
                    cast.elected = api;
                    engine = cast.engine();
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

#[cfg(test)]
mod tests {
    use crate::{Options, Server};

    #[tokio::test]
    async fn a_question_that_panics_fails_its_asker_and_the_engine_goes_on() {
        let running = Server::bind(Options::default()).await.unwrap().start().await.unwrap();
        let (asker, components) = (running.controls().components.clone(), &running.controls().components);
        let asked = tokio::spawn(async move { asker.ask(|_| -> () { panic!("on purpose") }).await });
        assert!(asked.await.unwrap_err().is_panic());
        assert_eq!(components.ask(|_| 1).await, Some(1));
    }
}
