//! What the engine tells of its components, between two steps.

use towtank_autoscaler::{Account, Autoscaler};
use towtank_controllers::{Context, Explanation};
use towtank_model::{Object, Resource};
use towtank_scheduler::explain::{Capacity, NodeExplanation};
use towtank_scheduler::{PodExplanation, Scheduler};

use crate::seat::{Occupant, Seat};
use crate::{Activity, Engine, EventCounts, Sample};

impl Engine {
    /// What each component has done since the start.
    pub fn activities(&self) -> Vec<Activity> {
        let depth = |seat: &Seat| match &seat.occupant {
            Some(Occupant::Controller(queued)) => queued.depth(),
            _ => 0,
        };
        self.seats.iter().map(|seat| Activity { depth: depth(seat), ..seat.activity.clone() }).collect()
    }

    /// How many panics it has caught.
    pub fn panics(&self) -> u64 {
        self.events.panics + self.seats.iter().map(|seat| seat.activity.panics).sum::<u64>()
    }

    /// What became of the Events that components have recorded since the start.
    pub fn event_counts(&self) -> EventCounts {
        self.events.counts()
    }

    /// Up to now; `None` if the autoscaler does not run.
    pub fn autoscaler_account(&self) -> Option<Account> {
        Some(self.autoscaler()?.account(self.now()))
    }

    /// What the autoscaler does for a pending Pod, or why it does nothing, in one line.
    pub fn autoscaler_outlook(&self, pod: &Object) -> Option<String> {
        self.autoscaler()?.outlook(pod)
    }

    /// `None` if the scheduler does not run.
    pub fn why_pod(&self, pod: &Object) -> Option<PodExplanation> {
        Some(self.scheduler()?.why_pod(pod, self.mirror()))
    }

    /// How many more such Pods fit.
    pub fn capacity(&self, sample: &Sample) -> Result<Capacity, String> {
        let scheduler = self.scheduler().ok_or("the scheduler does not run in this cluster")?;
        scheduler.capacity(&sample.subject, &sample.pod, self.mirror())
    }

    /// What the components that run have to say about an object.
    pub fn why(&self, object: &Object) -> Option<Explanation> {
        let context = Context { cluster: self.mirror(), now: self.now(), seed: self.seed };
        let placement =
            Some(object).filter(|object| *object.resource() == Resource::PODS).and_then(|pod| self.why_pod(pod));
        let is_node = *object.resource() == Resource::NODES;
        let filling = is_node.then(|| Explanation::of(&NodeExplanation::of(object, self.mirror())));
        let others = self.seats.iter().filter_map(|seat| match seat.occupant.as_ref()? {
            Occupant::Controller(queued) => queued.controller.explain(object, &context),
            Occupant::Scheduler(_) => None,
            Occupant::Autoscaler(autoscaler) => autoscaler.explain(object, self.mirror(), context.now),
        });
        placement.as_ref().map(Explanation::of).or(filling).into_iter().chain(others).reduce(Explanation::and)
    }

    /// `None` if it does not run.
    pub fn scheduler(&self) -> Option<&Scheduler> {
        let Occupant::Scheduler(scheduler) = self.seats[self.scheduler_seat?].occupant.as_ref()? else { return None };
        Some(scheduler)
    }

    pub(crate) fn autoscaler(&self) -> Option<&Autoscaler> {
        let Occupant::Autoscaler(autoscaler) = self.seats.last()?.occupant.as_ref()? else { return None };
        Some(autoscaler)
    }
}
