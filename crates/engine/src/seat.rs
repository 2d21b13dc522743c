//! One component's place in the engine. After a panic that leaves its state in doubt, a new one takes the seat.

use towtank_autoscaler::Autoscaler;
use towtank_controllers::Context;
use towtank_model::{Duration, Seed, Timestamp, time};
use towtank_scheduler::Scheduler;
use towtank_store::Mirror;

use crate::component::{Component, Work};
use crate::panics::{Panic, contain};
use crate::queue::Queued;
use crate::{Activity, Selection};

/// A component with this many steps still writing waits, and holds up no other.
const MOST_STEPS_WRITING: usize = 256;

const FIRST_RESTART: Duration = Duration::from_secs(1);
const SLOWEST_RESTART: Duration = Duration::from_mins(5);

pub(crate) enum Occupant {
    Controller(Queued),
    Scheduler(Box<Scheduler>),
    Autoscaler(Box<Autoscaler>),
}

impl Occupant {
    /// In the order of their turns, which makes the autoscaler the last.
    pub fn all(selection: &Selection, seed: Seed, now: Timestamp) -> impl Iterator<Item = Occupant> {
        let controllers = selection.controllers().into_iter().map(Queued::new).map(Occupant::Controller);
        let scheduler = selection.scheduler_settings().map(|settings| Scheduler::with_settings(seed, settings));
        let autoscaler = selection.has_autoscaler().then(|| Autoscaler::new(selection.autoscaler.clone(), seed, now));
        controllers
            .chain(scheduler.map(Box::new).map(Occupant::Scheduler))
            .chain(autoscaler.map(Box::new).map(Occupant::Autoscaler))
    }

    fn component(&mut self) -> &mut dyn Component {
        match self {
            Occupant::Controller(queued) => queued,
            Occupant::Scheduler(scheduler) => &mut **scheduler,
            Occupant::Autoscaler(autoscaler) => &mut **autoscaler,
        }
    }
}

pub(crate) struct Seat {
    /// `None` from a panic until the restart.
    pub occupant: Option<Occupant>,
    pub activity: Activity,
    pub steps_writing: usize,
    restart_at: Timestamp,
    restart_delay: Duration,
}

impl Seat {
    pub fn new(mut occupant: Occupant) -> Seat {
        Seat {
            activity: Activity::start(occupant.component().name()),
            occupant: Some(occupant),
            steps_writing: 0,
            restart_at: Timestamp::UNIX_EPOCH,
            restart_delay: FIRST_RESTART,
        }
    }

    /// `None` if the seat is empty, or if the call panics and so empties it.
    pub fn visit<T>(&mut self, now: Timestamp, call: impl FnOnce(&mut Occupant) -> T) -> Option<T> {
        let occupant = self.occupant.as_mut()?;
        contain(|| call(occupant)).map_err(|panic| self.vacate(&panic, now)).ok()
    }

    pub fn call<T>(&mut self, now: Timestamp, call: impl FnOnce(&mut dyn Component) -> T) -> Option<T> {
        self.visit(now, |occupant| call(occupant.component()))
    }

    /// A panic here puts off only the key in hand, so that one bad object does not hold up the others.
    pub fn step(&mut self, context: &Context) -> Option<Work> {
        if self.steps_writing >= MOST_STEPS_WRITING {
            return None;
        }
        let component = self.occupant.as_mut()?.component();
        contain(|| component.step(context)).unwrap_or_else(|panic| {
            match self.call(context.now, |component| component.put_off_step(context.now)) {
                Some(Some(key)) => self.activity.note_panic(Some(&key), &panic),
                _ => self.vacate(&panic, context.now),
            }
            None
        })
    }

    fn vacate(&mut self, panic: &Panic, now: Timestamp) {
        self.activity.note_panic(None, panic);
        let has_run_well = now > time::after(self.restart_at, SLOWEST_RESTART);
        self.restart_delay = if has_run_well { FIRST_RESTART } else { (self.restart_delay * 2).min(SLOWEST_RESTART) };
        (self.occupant, self.restart_at) = (None, time::after(now, self.restart_delay));
    }

    /// The old occupant's writes must end first, or the new one would decide without them.
    pub fn restart_at(&self) -> Option<Timestamp> {
        (self.occupant.is_none() && self.steps_writing == 0).then_some(self.restart_at)
    }

    /// Tells the new occupant of the cluster, just as at the engine's start.
    pub fn restart(&mut self, occupant: Occupant, cluster: &Mirror, now: Timestamp) {
        self.occupant = Some(occupant);
        let mut told = Mirror::default();
        for change in told.changes_to(cluster.all()) {
            told.apply(&change);
            self.call(now, |component| component.notice(&change, &told, now));
        }
    }

    /// While it waits for its writes, their end does the waking.
    pub fn wake_at(&mut self) -> Option<Timestamp> {
        match &mut self.occupant {
            Some(occupant) => occupant.component().wake_at().filter(|_| self.steps_writing < MOST_STEPS_WRITING),
            None => self.restart_at(),
        }
    }
}
