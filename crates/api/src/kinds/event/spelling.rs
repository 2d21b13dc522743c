//! The two APIs' names for the same fields.

use towtank_model::{Map, Value, intern};

/// In core/v1, and in events.k8s.io/v1.
const RENAMED: [(&str, &str); 7] = [
    ("count", "deprecatedCount"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("involvedObject", "regarding"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
];

/// One of the two APIs over the one stored Event, which is core/v1's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Events {
    Core,
    Newer,
}

impl Events {
    /// This API's name for a field of either.
    pub(super) fn spell(self, field: &str) -> &str {
        match RENAMED.iter().find(|(core, newer)| *core == field || *newer == field) {
            Some((core, _)) if self == Events::Core => core,
            Some((_, newer)) => newer,
            None => field,
        }
    }

    pub(super) fn respell(self, event: &Value) -> Value {
        let fields = event.entries().iter().map(|(field, value)| (intern(self.spell(field)), value.clone()));
        Map::from_entries(fields.collect(), |_| ()).into()
    }
}
