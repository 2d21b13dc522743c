//! `towtank why cronjob/NAME`: the last run, the next ones, and why one was skipped.

use std::fmt;

use serde::Serialize;
use towtank_model::cron::Zone;
use towtank_model::{Duration, Object, Timestamp, time};

use super::CronJob;
use super::run::job_key;
use super::timetable::{Due, Fault, Timetable, earliest, last_run_or_creation};
use crate::{Context, Explanation};

const NEXT_RUNS: usize = 3;
/// How long a time that the zone skipped is still worth telling.
const A_WEEK_BACK: Duration = Duration::from_hours(-7 * 24);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Runs {
    schedule: String,
    time_zone: String,
    suspended: bool,
    last_run: Option<String>,
    last_success: Option<String>,
    active_jobs: Vec<String>,
    next_runs: Vec<String>,
    skipped: Vec<Skip>,
}

#[derive(Serialize)]
struct Skip {
    /// `None` if no run can ever start.
    time: Option<String>,
    reason: &'static str,
    message: String,
}

pub fn explain(
    object: &Object,
    timetable: &Result<Timetable, Fault>,
    refusal: Option<&str>,
    context: &Context,
) -> Explanation {
    let cron_job: CronJob = object.view();
    let zone = timetable.as_ref().map_or(Zone::UTC, |timetable| timetable.zone.clone());
    let mut runs = Runs {
        schedule: cron_job.schedule().into(),
        time_zone: cron_job.zone().unwrap_or("UTC").into(),
        suspended: cron_job.is_suspended(),
        last_run: cron_job.last_scheduled_at().map(|time| zone.format(time)),
        last_success: cron_job.last_succeeded_at().map(|time| zone.format(time)),
        active_jobs: cron_job.active().iter().map(|job| job["name"].text().into()).collect(),
        ..Runs::default()
    };
    match timetable {
        Ok(timetable) => {
            runs.skipped.extend(last_missed(object, timetable, refusal, context));
            runs.look_ahead(cron_job, timetable, context.now);
        }
        Err(fault) => runs.skipped.push(Skip { time: None, reason: fault.reason, message: fault.message.clone() }),
    }
    Explanation::of(&runs)
}

impl Runs {
    fn look_ahead(&mut self, cron_job: CronJob, timetable: &Timetable, now: Timestamp) {
        let next: Vec<_> = timetable.schedule.after(timetable.anchor(cron_job, now)).take(NEXT_RUNS).collect();
        self.next_runs = next.iter().map(|time| timetable.zone.format(*time)).collect();
        let Some(&end) = next.last() else {
            let message = "the schedule names no time in the next five years".into();
            return self.skipped.push(Skip { time: None, reason: "InvalidSchedule", message });
        };
        let start = last_run_or_creation(cron_job).min(time::after(now, A_WEEK_BACK)).max(cron_job.meta().created_at());
        self.skipped.extend(timetable.schedule.jumped_over(start, end).into_iter().map(|local| Skip {
            time: Some(local.to_string()),
            reason: "ClockChange",
            message: "the zone's clocks jump over this time".into(),
        }));
    }
}

/// The most recent firing, if it has no Job.
fn last_missed(object: &Object, timetable: &Timetable, refusal: Option<&str>, context: &Context) -> Option<Skip> {
    let (cron_job, now): (CronJob, _) = (object.view(), context.now);
    let firing = timetable.schedule.last_between(last_run_or_creation(cron_job), now)?;
    let (earliest, job) = (earliest(cron_job, now), job_key(object, firing));
    let (reason, message) = match (timetable.due(earliest, now), cron_job.active().first(), refusal) {
        _ if cron_job.meta().is_deleting() => ("Deleting", "the CronJob is being deleted".into()),
        _ if cron_job.is_suspended() => ("Suspended", "the CronJob is suspended".into()),
        _ if firing <= earliest => (
            "PastStartingDeadline",
            format!("it did not start within startingDeadlineSeconds, {}", cron_job.deadline_seconds()?),
        ),
        (Due::Overlooked { searched_from }, ..) => {
            let start = timetable.zone.format(searched_from);
            ("Overlooked", format!("Kubernetes takes missed runs to be evenly spaced, and so looks only after {start}"))
        }
        (_, Some(active), _) if cron_job.concurrency() == "Forbid" => (
            "JobAlreadyActive",
            format!("concurrencyPolicy is Forbid and job/{} is still active", active["name"].text()),
        ),
        _ if context.cluster.get(&job).is_some() => ("NameTaken", format!("job/{} already exists", job.name)),
        (.., Some(refusal)) => ("FailedCreate", refusal.into()),
        _ => (
            "AwaitingSync",
            "it is due, but a new schedule takes effect only at its next firing or the next change".into(),
        ),
    };
    Some(Skip { time: Some(timetable.zone.format(firing)), reason, message })
}

impl fmt::Display for Runs {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let state = if self.suspended { ", suspended" } else { "" };
        writeln!(formatter, "Schedule: {} ({}){state}", self.schedule, self.time_zone)?;
        for (label, items) in [
            ("Last run", self.last_run.as_slice()),
            ("Last success", self.last_success.as_slice()),
            ("Active Jobs", &self.active_jobs),
            (if self.suspended { "Next runs, if resumed" } else { "Next runs" }, &self.next_runs),
        ] {
            writeln!(formatter, "{label}: {}", if items.is_empty() { "none".into() } else { items.join(", ") })?;
        }
        self.skipped.iter().try_for_each(|skip| {
            writeln!(formatter, "Skipped {}: {}", skip.time.as_deref().unwrap_or("always"), skip.message)
        })
    }
}
