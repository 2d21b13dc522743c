//! What the engine asks of a controller.

use towtank_model::{ApiError, Key, Object, Seed, Timestamp, Write};
use towtank_store::{Change, Mirror};

use crate::{Event, Explanation};

/// The engine owns the queue, the retries and the clock. It does not step a key again until the writes of its last
/// step have ended and are in the mirror, so a controller needs no count of what it expects.
pub trait Controller: Send {
    /// The name that `--controllers` takes, such as `replicaset-controller`.
    fn name(&self) -> &'static str;

    /// The field manager of its writes.
    fn manager(&self) -> &'static str {
        "kube-controller-manager"
    }

    /// The `source.component` of its Events.
    fn event_source(&self) -> &'static str {
        self.name()
    }

    /// Adds the keys that a change makes due. It sees every change of every resource, so it must be quick to say no.
    /// The mirror already holds the change.
    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>);

    fn step(&mut self, key: &Key, context: &Context) -> Step;

    /// Hears how each write of a step ended. A success carries the object as it was stored or deleted.
    fn written(&mut self, _key: &Key, _write: &Write, _outcome: &Result<Object, ApiError>) {}

    /// The Event, if any, that tells of a write's outcome. The mirror already holds the write.
    fn announce(
        &self,
        _key: &Key,
        _write: &Write,
        _outcome: &Result<Object, ApiError>,
        _cluster: &Mirror,
    ) -> Option<Event> {
        None
    }

    /// Its part of the answer to `towtank why`, if it has something to say about the object.
    fn explain(&self, _object: &Object, _context: &Context) -> Option<Explanation> {
        None
    }
}

pub struct Context<'a> {
    pub cluster: &'a Mirror,
    pub now: Timestamp,
    /// The cluster's own; mix in a purpose and an object before drawing.
    pub seed: Seed,
}

#[derive(Debug, Default)]
pub struct Step {
    /// Made in order. A refusal drops the rest, and the key is stepped again: at once after a conflict, and otherwise
    /// after a delay that doubles. Updating or deleting what is already gone is no refusal.
    pub writes: Vec<Write>,
    /// Replaces the time that the key's last step asked for.
    pub wake_at: Option<Timestamp>,
    /// Recorded whatever becomes of the writes.
    pub events: Vec<Event>,
}

impl Step {
    pub fn idle() -> Step {
        Step::default()
    }

    pub fn write(write: Write) -> Step {
        Step::write_all([write])
    }

    pub fn write_all(writes: impl IntoIterator<Item = Write>) -> Step {
        Step { writes: writes.into_iter().collect(), ..Step::idle() }
    }

    pub fn wake_at(time: Timestamp) -> Step {
        Step { wake_at: Some(time), ..Step::idle() }
    }
}
