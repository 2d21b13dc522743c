//! Starts a Job for each CronJob's most recent firing, and prunes the finished ones.

mod explain;
mod ledger;
mod run;
mod timetable;

use ledger::Ledger;
use run::{scheduled_at, start_due_run};
use rustc_hash::FxHashMap;
use timetable::{Fault, Timetable};
use towtank_model::views::{Job, Meta};
use towtank_model::{ApiError, Key, Object, Reason, Resource, Timestamp, Value, Write, view};
use towtank_store::{Change, Mirror};

use crate::refusals::Refusals;
use crate::{Context, Controller, Event, Explanation, Step};

view! {
    struct CronJob<'a> {
        meta: Meta<'a> = metadata,
        schedule: &'a str = spec.schedule,
        zone: Option<&'a str> = spec.timeZone,
        deadline_seconds: Option<i64> = spec.startingDeadlineSeconds,
        concurrency: &'a str = spec.concurrencyPolicy,
        is_suspended: bool = spec.suspend,
        template: Job<'a> = spec.jobTemplate,
        active: &'a [Value] = status.active,
        last_scheduled_at: Option<Timestamp> = status.lastScheduleTime,
        last_succeeded_at: Option<Timestamp> = status.lastSuccessfulTime,
    }
}

#[derive(Default)]
pub struct CronJobs {
    known: FxHashMap<Key, Known>,
    refusals: Refusals,
}

struct Known {
    timetable: Result<Timetable, Fault>,
    cause: Cause,
    /// A Job that was just created and is not in the status yet.
    started: Option<Object>,
}

/// Why a CronJob is due. The greater cause wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    #[default]
    Timer,
    /// Only moves the timer.
    NewSchedule,
    OtherChange,
}

impl Controller for CronJobs {
    fn name(&self) -> &'static str {
        "cronjob-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::CRON_JOBS {
            self.record(change);
            due.push(key.clone());
        } else if key.resource == Resource::JOBS && change.alters(standing) {
            let owners = change.sides().filter_map(|job| job.meta().controller());
            for owner in owners.filter(|owner| owner.kind() == "CronJob") {
                let owner = Resource::CRON_JOBS.key(&key.namespace, owner.name());
                self.known.entry(owner.clone()).and_modify(|known| known.cause = Cause::OtherChange);
                due.push(owner);
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let (Some(object), Some(known)) = (context.cluster.get(key), self.known.get_mut(key)) else {
            return Step::idle();
        };
        let (cron_job, mut ledger): (CronJob, _) = (object.view(), Ledger::new(object));
        let wake_at = known.timetable.as_ref().ok().and_then(|timetable| timetable.wake_at(cron_job, context.now));
        if let Some(job) = &known.started {
            ledger.add(job, scheduled_at(job));
            let step = ledger.close(None, wake_at);
            known.started.take_if(|_| step.writes.is_empty());
            return step;
        }
        if std::mem::take(&mut known.cause) == Cause::NewSchedule {
            return Step { wake_at, ..Step::idle() };
        }
        ledger.review(context.cluster);
        match &known.timetable {
            _ if cron_job.meta().is_deleting() || cron_job.is_suspended() => ledger.close(None, None),
            Ok(timetable) => {
                let creation = start_due_run(&mut ledger, timetable, context);
                ledger.close(creation, wake_at)
            }
            Err(fault) => {
                ledger.warn(fault.reason, &fault.message);
                ledger.close(None, None)
            }
        }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        let Some(known) = self.known.get_mut(key) else { return };
        if let Write::Create { .. } = write {
            self.refusals.record(key, write, outcome);
            known.started = outcome.as_ref().ok().cloned();
        } else if outcome.is_ok() {
            known.started = None;
        }
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        let object = cluster.get(key)?;
        Some(match (write, outcome) {
            (_, Err(error)) if error.reason == Reason::AlreadyExists => return None,
            (Write::Create { .. }, Ok(job)) => {
                Event::normal(object, "SuccessfulCreate", format!("Created job {}", job.name()))
            }
            (Write::Create { .. }, Err(error)) => {
                Event::warning(object, "FailedCreate", format!("Error creating job: {}", error.message))
            }
            (Write::Delete { .. }, Ok(job)) => {
                Event::normal(object, "SuccessfulDelete", format!("Deleted job {}", job.name()))
            }
            (Write::Delete { .. }, Err(error)) => {
                Event::warning(object, "FailedDelete", format!("Deleted job: {}", error.message))
            }
            _ => return None,
        })
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let timetable = &self.known.get(object.key())?.timetable;
        Some(explain::explain(object, timetable, self.refusals.get(object.key()), context))
    }
}

impl CronJobs {
    fn record(&mut self, change: &Change) {
        let key = change.key();
        let Some(after) = change.after().map(Object::view::<CronJob>) else {
            self.known.remove(key);
            return self.refusals.forget(key);
        };
        let (Some(known), Some(before)) = (self.known.get_mut(key), change.before().map(Object::view::<CronJob>))
        else {
            self.known.insert(
                key.clone(),
                Known { timetable: Timetable::of(after), cause: Cause::OtherChange, started: None },
            );
            return;
        };
        if (before.schedule(), before.zone()) == (after.schedule(), after.zone()) {
            known.cause = Cause::OtherChange;
        } else {
            known.timetable = Timetable::of(after);
            known.cause = known.cause.max(Cause::NewSchedule);
        }
    }
}

/// All that a CronJob reads of a Job as it changes.
fn standing(job: &Object) -> (&Value, bool) {
    (&job.meta().0["ownerReferences"], job.view::<Job>().is_finished())
}
