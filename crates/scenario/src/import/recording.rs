//! The recordings of kube-scheduler-simulator's `sched-recorder`: JSON lines of `{time, event, resource}`.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use towtank_api::Api;
use towtank_model::{Duration, Seed, Timestamp, time};

use super::{Echo, Entry, Summary};
use crate::Problem;
use crate::document::Source;
use crate::wording::count;
use crate::writing::seed_from_clock;

const EVENTS: [&str; 3] = ["Add", "Update", "Delete"];

pub struct Recording {
    name: String,
    records: VecDeque<Record>,
}

struct Record {
    time: Timestamp,
    is_deletion: bool,
    object: Entry,
}

impl Record {
    fn read(line: &Entry) -> Result<Record, Problem> {
        let (event, mut object) = (line.tree["event"].text(), line.field("resource"));
        if object.tree.as_map().is_none() {
            return Err(line.problem("", "expected a line of a recording, with a time, an event and a resource"));
        }
        let time = time::parse(line.tree["time"].text())
            .ok_or_else(|| line.problem("time", "expected a time such as 2026-01-05T00:00:00Z"))?;
        if !EVENTS.contains(&event) {
            return Err(line.problem("event", format!("no event is named {event:?}")).suggest(event, EVENTS));
        }
        let identity = [("apiVersion", object.api_version()), ("kind", object.kind()), ("name", object.meta().name())];
        if let Some((field, _)) = identity.iter().find(|(_, text)| text.is_empty()) {
            return Err(object.problem("", format!("this resource has no {field}")));
        }
        object.tree.share();
        Ok(Record { time, is_deletion: event == "Delete", object })
    }
}

impl Recording {
    /// Needs a stack of [`STACK_BYTES`](towtank_model::STACK_BYTES).
    pub fn read(path: &Path) -> Result<Recording, Problem> {
        let source = Arc::new(Source::read(path)?);
        let lines = source.documents()?.into_iter().map(|(line, decoded)| Entry::new(line, decoded.value));
        let mut records = lines.map(|line| Record::read(&line)).collect::<Result<Vec<_>, _>>()?;
        if records.is_empty() {
            return Err(Problem::in_file(&source.name, "this recording is empty"));
        }
        records.sort_by_key(|record| record.time);
        Ok(Recording { name: source.name.clone(), records: records.into() })
    }

    /// Its first change is due at once.
    pub fn start(self, api: &Api) -> Replay<'_> {
        self.start_seeded(api, seed_from_clock(api))
    }

    pub(crate) fn start_seeded(self, api: &Api, seed: Seed) -> Replay<'_> {
        let delay = self.records.front().map_or(Duration::ZERO, |first| api.now().duration_since(first.time));
        Replay { api, echo: Echo::seeded(api, &self.name, seed), recording: self, delay, played: 0 }
    }
}

/// A recording on its way into a cluster. Its driver does the waiting.
pub struct Replay<'a> {
    api: &'a Api,
    echo: Echo<'a>,
    recording: Recording,
    /// From the recording's times to the cluster's.
    delay: Duration,
    played: usize,
}

impl Replay<'_> {
    /// When the next change is due, by the cluster's clock.
    pub fn due(&self) -> Option<Timestamp> {
        self.recording.records.front().map(|record| time::after(record.time, self.delay))
    }

    pub async fn play_due(&mut self) -> Result<(), Problem> {
        while self.due().is_some_and(|due| due <= self.api.now())
            && let Some(Record { is_deletion, mut object, .. }) = self.recording.records.pop_front()
        {
            self.played += 1;
            self.shift_times(&mut object);
            if is_deletion { self.echo.remove_entry(object).await? } else { self.echo.put_entry(object).await? }
        }
        Ok(())
    }

    /// Objects keep the age that they had in the recording.
    fn shift_times(&self, object: &mut Entry) {
        for field in ["creationTimestamp", "deletionTimestamp"] {
            if let Some(recorded) = time::parse(object.tree["metadata"][field].text()) {
                object.tree["metadata"].set(field, time::after(recorded, self.delay));
            }
        }
    }

    /// Says how far it came, and what it loaded.
    pub fn finish(mut self) -> (String, Summary) {
        let all = count(self.played + self.recording.records.len(), "change");
        let changes = if self.due().is_some() { format!("the first {} of {all}", self.played) } else { all };
        (format!("{} ({changes})", self.recording.name), self.echo.take_summary())
    }
}
