//! One thing that happened, and what the Events of both APIs make of it alike.

use towtank_model::{Key, Resource, Seed, Str, Timestamp, Value, names, value};

#[derive(Clone, Debug)]
pub struct Occurrence {
    pub style: Style,
    pub component: Str,
    /// Which of the component's processes speaks. Only core/v1 lets it be empty.
    pub instance: Str,
    /// An `ObjectReference`.
    pub regarding: Value,
    pub is_warning: bool,
    pub reason: Str,
    pub message: String,
}

/// The API that an occurrence goes through, and with it the rules for repeats.
#[derive(Clone, Debug)]
pub enum Style {
    /// core/v1: aggregated, counted and filtered.
    Core,
    /// events.k8s.io/v1: counted in series. `related` is an `ObjectReference` or null.
    Series { action: Str, related: Value },
}

/// Stands for the fields that make occurrences alike, so that telling them apart copies no text.
pub(super) type Fingerprint = Seed;

pub(super) fn with_fields(seed: Fingerprint, reference: &Value, fields: &[&str]) -> Fingerprint {
    fields.iter().fold(seed, |seed, field| seed.with(reference[*field].text()))
}

pub(super) const IDENTITY: &[&str] = &["apiVersion", "kind", "namespace", "name", "uid"];

impl Occurrence {
    /// Who says what type of thing about which object.
    pub(super) fn subject(&self) -> Fingerprint {
        let speaker = Seed(self.is_warning.into()).with(&self.component).with(&self.instance);
        with_fields(speaker, &self.regarding, IDENTITY)
    }

    pub(super) fn begin_event(&self, api_version: &str, key: &Key) -> Value {
        value!({
            "apiVersion": api_version,
            "kind": "Event",
            "metadata": {"name": &key.name, "namespace": &key.namespace},
            "reason": &self.reason,
            "type": if self.is_warning { "Warning" } else { "Normal" },
        })
    }
}

/// Names Events by the nanosecond, and moves on by one where the clock has not.
#[derive(Default)]
pub(super) struct Names {
    last: i128,
}

impl Names {
    pub fn next(&mut self, regarding: &Value, now: Timestamp) -> Key {
        self.last = now.as_nanosecond().max(self.last + 1);
        let mut name = Str::from(format!("{}.{:x}", regarding["name"].text(), self.last));
        if !names::dns_subdomain(&name).is_empty() {
            name = Seed::default().with(&name).uid();
        }
        let namespace = Some(regarding["namespace"].text()).filter(|namespace| !namespace.is_empty());
        Key { name, ..Resource::EVENTS.key(namespace.unwrap_or("default"), "") }
    }
}
