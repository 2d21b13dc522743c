//! What each component does, counted and logged. Components never log for themselves, so every line carries a
//! component's registered name and the object in hand.

use towtank_model::{Key, Part, Reason, Write};

use crate::component::Attempt;
use crate::panics::Panic;

/// One component's totals since the start.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub name: &'static str,
    pub steps: u64,
    /// Steps that ended in a refused write, and so were tried again.
    pub refusals: u64,
    pub bindings: u64,
    /// Caught in the component, or in one of its writes.
    pub panics: u64,
    /// Keys that are due now.
    pub depth: usize,
}

macro_rules! log {
    ($level:ident, $activity:expr, $key:expr, $($message:tt)+) => {
        tracing::$level!(logger = $activity.name, object = %$key, $($message)+)
    };
}

impl Activity {
    pub(crate) fn start(name: &'static str) -> Activity {
        tracing::info!(logger = name, "Started");
        Activity { name, ..Activity::default() }
    }

    pub(crate) fn note_step(&mut self, key: &Key, writes: usize) {
        self.steps += 1;
        log!(debug, self, key, writes, "Stepped");
    }

    pub(crate) fn note_panic(&mut self, key: Option<&Key>, panic: &Panic) {
        self.panics += 1;
        match key {
            Some(key) => log!(error, self, key, "Will try again after a panic: {panic}"),
            None => tracing::error!(logger = self.name, "Will start again after a panic: {panic}"),
        }
    }

    pub(crate) fn note_attempt(&mut self, key: &Key, attempt: &Attempt) {
        self.refusals += u64::from(attempt.refusal().is_some());
        match &attempt.outcome {
            Ok(written) => {
                self.bindings += u64::from(matches!(attempt.write, Write::Bind { .. }));
                log!(info, self, key, "{} {}", past_tense(&attempt.write), written.key());
            }
            Err(error) if error.reason == Reason::Conflict || attempt.refusal().is_none() => {
                log!(debug, self, key, "Lost a race: {error}");
            }
            Err(error) => log!(info, self, key, "Refused: {error}"),
        }
    }
}

fn past_tense(write: &Write) -> &'static str {
    match write {
        Write::Create { .. } => "Created",
        Write::Update { part: Part::Status, .. } => "Updated the status of",
        Write::Bind { .. } => "Bound",
        Write::Evict { .. } => "Evicted",
        Write::Delete { .. } => "Deleted",
        Write::Update { .. } => "Updated",
    }
}
