//! For those who show a component's state rather than ask it one question.

use towtank_scheduler::Scheduler;

use super::Engine;

impl Engine {
    /// `None` if it does not run.
    pub fn scheduler(&self) -> Option<&Scheduler> {
        self.components.scheduler.as_ref()
    }
}
