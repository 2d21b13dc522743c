//! The autoscaler as a component. Its turn makes the writes that it has decided on; it decides when the others rest.

use towtank_autoscaler::{Autoscaler, Deed, NAME};
use towtank_controllers::Context;
use towtank_controllers::recorder::Occurrence;
use towtank_model::{Key, Timestamp};
use towtank_store::{Change, Mirror};

use crate::component::{Attempt, Component, Work};

impl Component for Autoscaler {
    fn name(&self) -> &'static str {
        NAME
    }

    fn manager(&self) -> &'static str {
        Autoscaler::manager(self)
    }

    fn notice(&mut self, change: &Change, _cluster: &Mirror, now: Timestamp) {
        Autoscaler::notice(self, change, now);
    }

    /// All at once, so that the scheduler sees the Nodes of one scale-up arrive together.
    fn begin_turn(&mut self, _now: Timestamp) -> usize {
        usize::MAX
    }

    fn step(&mut self, context: &Context) -> Option<Work> {
        let Deed { key, write, events } = self.next(context.cluster, context.now)?;
        let events = events.into_iter().map(|event| event.reported_by(NAME)).collect();
        Some(Work { key, writes: write.into_iter().collect(), events })
    }

    fn finish(&mut self, _key: &Key, attempts: &[Attempt], now: Timestamp) {
        attempts.iter().for_each(|attempt| self.written(attempt.outcome.as_ref().map(drop), now));
    }

    fn announce(&self, _key: &Key, _attempt: &Attempt, _cluster: &Mirror) -> Option<Occurrence> {
        None
    }

    /// The engine asks [`Autoscaler::wake_at`], which needs to know how far a simulation is going.
    fn wake_at(&self) -> Option<Timestamp> {
        None
    }
}
