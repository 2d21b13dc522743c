//! Which run of a CronJob is due, found as Kubernetes finds it.

use towtank_model::cron::{Schedule, Zone};
use towtank_model::{Duration, Timestamp, time};

use super::CronJob;

/// How long after a firing the controller looks.
const DELAY: Duration = Duration::from_millis(100);

pub struct Timetable {
    pub schedule: Schedule,
    pub zone: Zone,
}

/// What is wrong with a schedule that was never validated, as an imported one.
pub struct Fault {
    pub reason: &'static str,
    pub message: String,
}

pub enum Due {
    NotYet,
    /// `missed` is an estimate, from the gap between the first two firings.
    Run {
        time: Timestamp,
        missed: i64,
    },
    /// Runs were missed, but the last of them lies before the place where the search began.
    Overlooked {
        searched_from: Timestamp,
    },
    Never,
}

impl Timetable {
    pub(super) fn of(cron_job: CronJob) -> Result<Timetable, Fault> {
        let (text, name) = (cron_job.schedule(), cron_job.zone());
        let zone = name.map_or(Ok(Zone::UTC), Zone::named).map_err(|error| Fault {
            reason: "UnknownTimeZone",
            message: format!("invalid timeZone: {:?}: {error}", name.unwrap_or_default()),
        })?;
        let schedule = Schedule::parse(text, zone.clone()).map_err(|error| Fault {
            reason: "UnparseableSchedule",
            message: format!("unparseable schedule: {text:?} : {error}"),
        })?;
        Ok(Timetable { schedule, zone })
    }

    /// Leaps over missed runs as if they were evenly spaced, and walks only the last two gaps.
    pub fn due(&self, earliest: Timestamp, now: Timestamp) -> Due {
        let Some(first) = self.schedule.next(earliest) else { return Due::Never };
        if now < first {
            return Due::NotYet;
        }
        let Some(second) = self.schedule.next(first) else { return Due::Never };
        if now < second {
            return Due::Run { time: first, missed: 1 };
        }
        let gap = second.duration_since(first).as_secs();
        let missed = now.duration_since(first).as_secs() / gap + 1;
        let searched_from = time::after(first, Duration::from_secs((missed - 2) * gap));
        let found = self.schedule.last_between(searched_from, now);
        found.map_or(Due::Overlooked { searched_from }, |time| Due::Run { time, missed })
    }

    /// The run that the next ones are counted from, which matters to `@every`.
    pub(super) fn anchor(&self, cron_job: CronJob, now: Timestamp) -> Timestamp {
        match self.due(last_run_or_creation(cron_job), now) {
            Due::NotYet => last_run_or_creation(cron_job),
            Due::Run { time, .. } => time,
            Due::Overlooked { .. } | Due::Never => now,
        }
    }

    pub(super) fn wake_at(&self, cron_job: CronJob, now: Timestamp) -> Option<Timestamp> {
        Some(time::after(self.schedule.next(self.anchor(cron_job, now))?, DELAY))
    }
}

pub(super) fn last_run_or_creation(cron_job: CronJob) -> Timestamp {
    cron_job.last_scheduled_at().unwrap_or_else(|| cron_job.meta().created_at())
}

/// Only a firing after this can still start.
pub(super) fn earliest(cron_job: CronJob, now: Timestamp) -> Timestamp {
    let cutoff =
        cron_job.deadline_seconds().map(|seconds| time::after(now, Duration::from_secs(seconds.saturating_neg())));
    last_run_or_creation(cron_job).max(cutoff.unwrap_or(Timestamp::MIN))
}
