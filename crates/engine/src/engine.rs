//! Gives the components their turns, and carries out their writes.

mod inspection;

use std::sync::Arc;
use std::task::{self, Poll, Waker};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustc_hash::FxHashMap;
use towtank_api::{Api, Pending, Request};
use towtank_autoscaler::{Account, Autoscaler, ProviderOrder};
use towtank_controllers::{Context, Explanation};
use towtank_model::{Duration, Key, Object, Resource, Seed, Timestamp, Write, time};
use towtank_scheduler::explain::{Capacity, NodeExplanation};
use towtank_scheduler::{PodExplanation, Scheduler};
use towtank_store::{Change, Feed, Mirror};

use crate::component::{Attempt, Component, Work};
use crate::events::Events;
use crate::extenders::ExtenderCalls;
use crate::queue::Queued;
use crate::{Activity, EventCounts, Sample, Selection};

/// After this many writes and steps [`Engine::poll`] returns, so that a live driver can do something else.
const EFFORT_A_POLL: u64 = 128;

/// On the wall clock the other components may never rest, and the autoscaler waits for them only this long.
const AUTOSCALER_PATIENCE: Duration = Duration::from_secs(1);

pub struct Engine {
    api: Arc<Api>,
    seed: Seed,
    feed: Feed,
    mirror: Mirror,
    components: Components,
    /// One for each component.
    activities: Vec<Activity>,
    events: Events,
    in_flight: FuturesUnordered<Pending<'static, Ended>>,
    extender_calls: ExtenderCalls,
    /// Whose turn it is, and how many steps are left of it.
    turn: (usize, usize),
    creating_steps: CreatingSteps,
    effort: u64,
    /// The autoscaler leaves scans from this time on for later.
    pub(crate) scans_before: Timestamp,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Progress {
    /// Poll again.
    Busy,
    /// Nothing happens until the waker is woken, or until this time.
    Idle { wake_at: Option<Timestamp> },
}

struct Components {
    controllers: Vec<Queued>,
    scheduler: Option<Scheduler>,
    autoscaler: Option<Autoscaler>,
}

impl Components {
    fn len(&self) -> usize {
        self.controllers.len() + usize::from(self.scheduler.is_some()) + usize::from(self.autoscaler.is_some())
    }

    fn iter(&mut self) -> impl Iterator<Item = &mut dyn Component> {
        let controllers = self.controllers.iter_mut().map(|queued| queued as &mut dyn Component);
        let scheduler = self.scheduler.iter_mut().map(|scheduler| scheduler as &mut dyn Component);
        controllers
            .chain(scheduler)
            .chain(self.autoscaler.iter_mut().map(|autoscaler| autoscaler as &mut dyn Component))
    }

    fn at(&mut self, index: usize) -> &mut dyn Component {
        self.iter().nth(index).expect("turns are counted within the components")
    }
}

struct Ended {
    component: usize,
    key: Key,
    attempts: Vec<Attempt>,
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

impl Engine {
    /// The components start from whatever the store holds. With none, the engine only expires Events, and follows
    /// nothing else, so that other writes neither wake it nor fill its mirror.
    pub fn new(api: Arc<Api>, selection: &Selection, seed: Seed) -> Engine {
        let feed = Feed::of(api.store().clone(), selection.is_empty().then_some(Resource::EVENTS));
        Engine::following(feed, api, selection, seed)
    }

    pub(crate) fn following(feed: Feed, api: Arc<Api>, selection: &Selection, seed: Seed) -> Engine {
        let mut components = Components {
            controllers: selection.controllers().into_iter().map(Queued::new).collect(),
            scheduler: selection
                .has_scheduler()
                .then(|| Scheduler::with_settings(seed, selection.scheduler.clone().unwrap_or_default())),
            autoscaler: selection
                .has_autoscaler()
                .then(|| Autoscaler::new(selection.autoscaler.clone(), seed, api.now())),
        };
        Engine {
            feed,
            events: Events::new(api.clone(), seed),
            api,
            seed,
            mirror: Mirror::default(),
            activities: components.iter().map(|component| Activity::start(component.name())).collect(),
            components,
            in_flight: FuturesUnordered::new(),
            extender_calls: ExtenderCalls::default(),
            turn: (0, 0),
            creating_steps: CreatingSteps::default(),
            effort: 0,
            scans_before: Timestamp::MAX,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.api.now()
    }

    /// The cluster as of the last poll.
    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// Steps taken plus writes tried, since the start: a measure of work that no clock disturbs.
    pub fn effort(&self) -> u64 {
        self.effort
    }

    /// What each component has done since the start.
    pub fn activities(&self) -> Vec<Activity> {
        let depth = |index| self.components.controllers.get(index).map_or(0, Queued::depth);
        self.activities
            .iter()
            .enumerate()
            .map(|(index, activity)| Activity { depth: depth(index), ..activity.clone() })
            .collect()
    }

    /// What became of the Events that components have recorded since the start.
    pub fn event_counts(&self) -> EventCounts {
        self.events.counts()
    }

    /// Up to now; `None` if the autoscaler does not run.
    pub fn autoscaler_account(&self) -> Option<Account> {
        Some(self.components.autoscaler.as_ref()?.account(self.api.now()))
    }

    /// What the autoscaler does for a pending Pod, or why it does nothing, in one line.
    pub fn autoscaler_outlook(&self, pod: &Object) -> Option<String> {
        self.components.autoscaler.as_ref()?.outlook(pod)
    }

    pub(crate) fn order_provider(&mut self, group: &str, order: ProviderOrder) {
        self.components.autoscaler.iter_mut().for_each(|autoscaler| autoscaler.order_provider(group, order));
    }

    /// Whether a step's writes are waiting, as they do for a blocking audit log.
    pub fn is_writing(&self) -> bool {
        !self.in_flight.is_empty()
    }

    /// `None` if the scheduler does not run.
    pub fn why_pod(&self, pod: &Object) -> Option<PodExplanation> {
        Some(self.components.scheduler.as_ref()?.why_pod(pod, &self.mirror))
    }

    /// How many more such Pods fit.
    pub fn capacity(&self, sample: &Sample) -> Result<Capacity, String> {
        let scheduler = self.components.scheduler.as_ref().ok_or("the scheduler does not run in this cluster")?;
        scheduler.capacity(&sample.subject, &sample.pod, &self.mirror)
    }

    /// What the components that run have to say about an object.
    pub fn why(&self, object: &Object) -> Option<Explanation> {
        let context = Context { cluster: &self.mirror, now: self.api.now(), seed: self.seed };
        let placement =
            Some(object).filter(|object| *object.resource() == Resource::PODS).and_then(|pod| self.why_pod(pod));
        let is_node = *object.resource() == Resource::NODES;
        let filling = is_node.then(|| Explanation::of(&NodeExplanation::of(object, &self.mirror)));
        let others =
            self.components.controllers.iter().filter_map(|queued| queued.controller.explain(object, &context));
        let scaling = self.components.autoscaler.iter();
        let others =
            others.chain(scaling.filter_map(|autoscaler| autoscaler.explain(object, &self.mirror, context.now)));
        placement.as_ref().map(Explanation::of).or(filling).into_iter().chain(others).reduce(Explanation::and)
    }

    /// Does some of the work that is due. `observe` sees every change of the store once, in order.
    pub fn poll(&mut self, waker: &Waker, observe: &mut dyn FnMut(&Change)) -> Progress {
        let pause_at = self.effort + EFFORT_A_POLL;
        let mut idle_turns = 0;
        while self.effort < pause_at {
            if self.call_extenders(waker) | self.catch_up(waker, observe) {
                idle_turns = 0;
            }
            let event_writes = self.events.write(waker, self.api.now());
            if event_writes > 0 {
                self.effort += event_writes as u64;
                continue;
            }
            // One more than a whole round, as the present turn may have begun before the last change.
            if idle_turns > self.components.len() || self.components.len() == 0 {
                if self.advance_autoscaler() {
                    idle_turns = 0;
                    continue;
                }
                let others = self.events.wake_at().into_iter().chain(self.autoscaler_wake_at());
                let wake_times = self.components.iter().filter_map(|component| component.wake_at());
                return Progress::Idle { wake_at: wake_times.chain(others).min() };
            }
            idle_turns = if self.step() { 0 } else { idle_turns + 1 };
        }
        if self.autoscaler_wake_at().is_some_and(|due| time::after(due, AUTOSCALER_PATIENCE) < self.api.now()) {
            self.catch_up(waker, observe);
            self.advance_autoscaler();
        }
        Progress::Busy
    }

    fn autoscaler_wake_at(&self) -> Option<Timestamp> {
        self.components.autoscaler.as_ref()?.wake_at(self.scans_before)
    }

    fn advance_autoscaler(&mut self) -> bool {
        let Some(autoscaler) = &mut self.components.autoscaler else { return false };
        autoscaler.advance(&self.mirror, self.api.now(), self.scans_before)
    }

    /// Says whether any has answered.
    fn call_extenders(&mut self, waker: &Waker) -> bool {
        let scheduler = self.components.scheduler.as_mut();
        let events = scheduler.and_then(|scheduler| self.extender_calls.poll(scheduler, &self.api, waker));
        events.map(|events| self.events.record(events.into_iter(), self.api.now())).is_some()
    }

    /// Takes in new changes, and then the outcomes of the writes that made them. Says whether there were any.
    fn catch_up(&mut self, waker: &Waker, observe: &mut dyn FnMut(&Change)) -> bool {
        let mut ended = Vec::new();
        while let Poll::Ready(Some(step)) = self.in_flight.poll_next_unpin(&mut task::Context::from_waker(waker)) {
            ended.push(step);
        }
        let changes = self.feed.read(waker);
        if changes.is_empty() && ended.is_empty() {
            return false;
        }
        let now = self.api.now();
        for change in changes {
            self.mirror.apply(&change);
            observe(&change);
            self.events.notice(&change, now);
            self.components.iter().for_each(|component| component.notice(&change, &self.mirror, now));
        }
        for Ended { component, key, attempts } in ended {
            let (activity, component) = (&mut self.activities[component], self.components.at(component));
            attempts.iter().for_each(|attempt| activity.note_attempt(&key, attempt));
            let announced = attempts.iter().filter_map(|attempt| component.announce(&key, attempt, &self.mirror));
            self.events.record(announced, now);
            component.finish(&key, &attempts, now);
        }
        true
    }

    /// Takes one step, or else passes the turn on.
    fn step(&mut self) -> bool {
        let (now, (index, steps_left)) = (self.api.now(), self.turn);
        let context = Context { cluster: &self.mirror, now, seed: self.seed };
        let Some(mut work) = (steps_left > 0).then(|| self.components.at(index).step(&context)).flatten() else {
            let next = (index + 1) % self.components.len();
            self.turn = (next, self.components.at(next).begin_turn(now));
            return false;
        };
        self.turn.1 -= 1;
        self.activities[index].note_step(&work.key, work.writes.len());
        self.events.record(work.events.drain(..), now);
        self.effort += 1 + work.writes.len() as u64;
        let component = self.components.at(index);
        if work.writes.is_empty() {
            component.finish(&work.key, &[], now);
            return true;
        }
        let creates = work.writes.iter().any(|write| matches!(write, Write::Create { .. }));
        let seed = if creates { self.creating_steps.seed(self.seed, &work.key, now) } else { self.seed };
        let request = Request::by_component(component.manager(), seed).for_controller(component.name());
        self.in_flight.push(Box::pin(carry_out(self.api.clone(), request, index, work)));
        true
    }
}

async fn carry_out(api: Arc<Api>, mut request: Request, component: usize, work: Work) -> Ended {
    let (seed, mut attempts) = (request.seed, Vec::with_capacity(work.writes.len()));
    for (write, place) in work.writes.into_iter().zip(0..) {
        request.seed = seed.with_number(place);
        let attempt = Attempt { outcome: api.write(&mut request, &write).await, write };
        let is_refused = attempt.refusal().is_some();
        attempts.push(attempt);
        if is_refused {
            break;
        }
    }
    Ended { component, key: work.key, attempts }
}
