//! events.k8s.io's rules: the second occurrence starts a series, and later ones are counted in memory for a while.

use std::collections::BTreeSet;

use towtank_model::{Duration, Key, Str, Timestamp, Value, time, value};

use super::occurrence::{Fingerprint, IDENTITY, Names, with_fields};
use super::outbox::Outbox;
use super::recent::Recent;
use super::{Delivery, Occurrence, Style};

const IDLE_UNTIL_FINISHED: Duration = Duration::from_mins(6);
const REFRESH_INTERVAL: Duration = Duration::from_mins(30);

/// client-go has no bound. Beyond this one, the series that has been idle longest is finished early.
const MOST_RUNS: usize = 32_768;

const LONGEST_NOTE: usize = 1_024;

#[derive(Default)]
pub(super) struct Series {
    runs: Recent<Run>,
    /// Only runs with something unwritten, so that the others cost no waking.
    timers: BTreeSet<(Timestamp, u64)>,
}

struct Run {
    key: Key,
    event: Value,
    count: i32,
    unwritten: u64,
    last_seen: Timestamp,
    last_written: Timestamp,
}

impl Series {
    pub fn observe(&mut self, occurrence: &Occurrence, names: &mut Names, now: Timestamp, outbox: &mut Outbox) {
        let had_room = outbox.has_room();
        self.finish_old(now, outbox);
        let fingerprint = fingerprint(occurrence);
        let run = self.runs.touch(fingerprint, || Run::begin(occurrence, names.next(&occurrence.regarding, now), now));
        self.timers.remove(&(run.due_at(), fingerprint.0));
        run.count = run.count.saturating_add(1);
        run.unwritten += 1;
        run.last_seen = now;
        if run.count > 2 {
            self.timers.insert((run.due_at(), fingerprint.0));
        } else if had_room {
            outbox.push(run.write(now));
        } else {
            outbox.offer(run.write(now));
        }
    }

    /// Hands over the counts that are due. They were accepted, and are no more than the runs, so none is dropped.
    pub fn release(&mut self, now: Timestamp, outbox: &mut Outbox) {
        while let Some(&(due_at, fingerprint)) = self.timers.first().filter(|(at, _)| *at <= now) {
            self.timers.pop_first();
            if let Some(run) = self.runs.peek(fingerprint) {
                outbox.push(run.write(due_at));
            }
        }
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        self.timers.first().map(|(time, _)| *time)
    }

    fn finish_old(&mut self, now: Timestamp, outbox: &mut Outbox) {
        let mut is_crowded = self.runs.len() > MOST_RUNS;
        while let Some((fingerprint, mut run)) = self.runs.pop_oldest_if(|run| is_crowded || run.ends_at() <= now) {
            is_crowded = false;
            if self.timers.remove(&(run.due_at(), fingerprint)) {
                outbox.push(run.write(now));
            }
        }
    }
}

/// All but the note.
fn fingerprint(occurrence: &Occurrence) -> Fingerprint {
    const DETAIL: &[&str] = &["resourceVersion", "fieldPath"];
    let seed = with_fields(occurrence.subject().with(&occurrence.reason), &occurrence.regarding, DETAIL);
    match &occurrence.style {
        Style::Series { action, related } => {
            with_fields(with_fields(seed.with(action), related, IDENTITY), related, DETAIL)
        }
        Style::Core => seed,
    }
}

impl Run {
    fn begin(occurrence: &Occurrence, key: Key, now: Timestamp) -> Run {
        let mut event = occurrence.begin_event("events.k8s.io/v1", &key);
        event.set("eventTime", time::format_micros(now));
        event.set("note", note(&occurrence.message));
        event.set("regarding", &occurrence.regarding);
        event.set("reportingController", &occurrence.component);
        event.set("reportingInstance", &occurrence.instance);
        if let Style::Series { action, related } = &occurrence.style {
            event.set("action", action);
            event.set("related", related);
        }
        // Tens of thousands are kept, and they are much alike.
        event.share();
        Run { key, event, count: 0, unwritten: 0, last_seen: now, last_written: now }
    }

    fn ends_at(&self) -> Timestamp {
        time::after(self.last_seen, IDLE_UNTIL_FINISHED)
    }

    fn due_at(&self) -> Timestamp {
        self.ends_at().min(time::after(self.last_written, REFRESH_INTERVAL))
    }

    fn write(&mut self, now: Timestamp) -> Delivery {
        self.last_written = now;
        let series = || value!({"count": self.count, "lastObservedTime": time::format_micros(self.last_seen)});
        let series = (self.count > 1).then(series);
        self.event.set("series", series.clone());
        Delivery {
            key: self.key.clone(),
            event: self.event.clone(),
            patch: series.map(|series| value!({"series": series})),
            occurrences: std::mem::take(&mut self.unwritten),
        }
    }
}

/// The server refuses a longer one.
fn note(message: &str) -> Str {
    const ELLIPSIS: &str = " ...";
    if message.len() <= LONGEST_NOTE {
        return message.into();
    }
    [&message[..message.floor_char_boundary(LONGEST_NOTE - ELLIPSIS.len())], ELLIPSIS].concat().into()
}
