//! core/v1's rules: similar messages are combined, equal ones are counted, and a flood is filtered.

use towtank_model::{Duration, Key, Str, Timestamp, Value, time, value};

use super::occurrence::{Fingerprint, Names};
use super::recent::Recent;
use super::{Delivery, Occurrence};

/// Of each of the three memories.
const MOST_KEYS: usize = 4_096;

/// A message that differs from this many before it is combined.
const MESSAGES_KEPT_APART: usize = 9;
const SILENCE_THAT_RESETS: Duration = Duration::from_secs(600);

const BURST: i32 = 25;
const TOKEN_INTERVAL: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Repeats {
    similar: Recent<Similar>,
    equal: Recent<Tally>,
    buckets: Recent<Bucket>,
}

impl Repeats {
    /// `None` if it is filtered, though it then still raises the count that a later write shows.
    pub fn observe(&mut self, occurrence: &Occurrence, names: &mut Names, now: Timestamp) -> Option<Delivery> {
        let subject = occurrence.subject();
        let topic = subject.with(&occurrence.reason);
        let wording = topic.with(&occurrence.message);
        let is_combined = self.similar.touch_within(MOST_KEYS, topic, Similar::default).overflows(wording, now);

        let event = if is_combined { topic } else { wording.with(occurrence.regarding["fieldPath"].text()) };
        let new = || Tally { key: names.next(&occurrence.regarding, now), first: now, count: 0 };
        let tally = self.equal.touch_within(MOST_KEYS, event, new);
        tally.count = tally.count.saturating_add(1);

        let bucket = self.buckets.touch_within(MOST_KEYS, subject, || Bucket { full_at: now });
        bucket.take(now).then(|| tally.delivery(occurrence, is_combined, now))
    }
}

#[derive(Default)]
struct Similar {
    messages: Vec<Fingerprint>,
    last: Timestamp,
}

impl Similar {
    fn overflows(&mut self, message: Fingerprint, now: Timestamp) -> bool {
        if now.duration_since(std::mem::replace(&mut self.last, now)) > SILENCE_THAT_RESETS {
            self.messages.clear();
        }
        if !self.messages.contains(&message) {
            self.messages.push(message);
        }
        let overflows = self.messages.len() > MESSAGES_KEPT_APART;
        if overflows {
            self.messages.remove(0);
        }
        overflows
    }
}

struct Tally {
    key: Key,
    first: Timestamp,
    count: i32,
}

impl Tally {
    fn delivery(&self, occurrence: &Occurrence, is_combined: bool, now: Timestamp) -> Delivery {
        let prefix = if is_combined { "(combined from similar events): " } else { "" };
        let (message, last) = (Str::from([prefix, &occurrence.message].concat()), Value::from(now));
        let host = Some(&occurrence.instance).filter(|host| !host.is_empty());
        let mut source = value!({"component": &occurrence.component});
        source.set("host", host);

        let mut event = occurrence.begin_event("v1", &self.key);
        event.set("involvedObject", &occurrence.regarding);
        event.set("source", source);
        event.set("firstTimestamp", self.first);
        event.set("lastTimestamp", &last);
        event.set("count", self.count);
        event.set("message", &message);
        if !is_combined {
            event.set("reportingComponent", &occurrence.component);
            event.set("reportingInstance", host);
        }
        let patch = (self.count > 1).then(|| value!({"count": self.count, "lastTimestamp": last, "message": message}));
        Delivery { key: self.key.clone(), event, patch, occurrences: 1 }
    }
}

/// A token bucket, kept as the time at which it will be full again.
struct Bucket {
    full_at: Timestamp,
}

impl Bucket {
    fn take(&mut self, now: Timestamp) -> bool {
        let full_at = time::after(self.full_at.max(now), TOKEN_INTERVAL);
        let has_token = full_at.duration_since(now) <= TOKEN_INTERVAL * BURST;
        if has_token {
            self.full_at = full_at;
        }
        has_token
    }
}
