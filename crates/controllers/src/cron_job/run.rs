//! Starts the run that is due, as far as the concurrency policy allows.

use towtank_model::{Key, Object, Resource, Timestamp, Write, value};

use super::CronJob;
use super::ledger::{self, Ledger};
use super::timetable::{self, Due, Timetable};
use crate::edit::set_or_omit;
use crate::workload::controller_reference;
use crate::{Context, namespace};

const SCHEDULED_ANNOTATION: &str = "batch.kubernetes.io/cronjob-scheduled-timestamp";
const MOST_MISSED_QUIETLY: i64 = 100;

pub(super) fn start_due_run(ledger: &mut Ledger, timetable: &Timetable, context: &Context) -> Option<Write> {
    let (object, cron_job): (_, CronJob) = (ledger.object, ledger.object.view());
    let run = find_due_run(ledger, timetable, context.now)?;
    let key = job_key(object, run);
    if ledger.active().iter().any(|job| job["name"] == key.name.as_str()) {
        return None;
    }
    match cron_job.concurrency() {
        "Forbid" if !ledger.active().is_empty() => {
            let message = "Not starting job because prior execution is running and concurrency policy is Forbid";
            ledger.note("JobAlreadyActive", message);
            return None;
        }
        "Replace" => ledger.delete_active(context.cluster),
        _ => {}
    }
    match context.cluster.get(&key) {
        Some(job) if ledger::is_child(job, object) => ledger.add(job, Some(run)),
        None if !namespace::is_terminating(&key.namespace, context.cluster) => {
            return Some(create_job(object, &key, &timetable.zone.format(run)));
        }
        _ => {}
    }
    None
}

fn find_due_run(ledger: &mut Ledger, timetable: &Timetable, now: Timestamp) -> Option<Timestamp> {
    let cron_job: CronJob = ledger.object.view();
    let schedule = cron_job.schedule();
    if schedule.contains("TZ") {
        let page = "https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/";
        let message = format!(
            "CRON_TZ or TZ used in schedule {schedule:?} is not officially supported, see {page} for more details"
        );
        ledger.warn("UnsupportedSchedule", &message);
    }
    match timetable.due(timetable::earliest(cron_job, now), now) {
        Due::Run { time, missed } => {
            if missed > MOST_MISSED_QUIETLY {
                let advice = "Set or decrease .spec.startingDeadlineSeconds or check clock skew";
                ledger.warn("TooManyMissedTimes", &format!("too many missed start times. {advice}"));
            }
            return Some(time);
        }
        Due::Never => {
            let cause = "time difference between two schedules is less than 1 second";
            ledger.warn("InvalidSchedule", &format!("invalid schedule: {schedule} : {cause}"));
        }
        Due::NotYet | Due::Overlooked { .. } => {}
    }
    None
}

pub(super) fn job_key(cron_job: &Object, run: Timestamp) -> Key {
    Resource::JOBS.key(cron_job.namespace(), &format!("{}-{}", cron_job.name(), run.as_second() / 60))
}

pub(super) fn scheduled_at(job: &Object) -> Option<Timestamp> {
    towtank_model::time::parse(job.meta().annotations().text(SCHEDULED_ANNOTATION)?)
}

fn create_job(cron_job: &Object, key: &Key, scheduled_at: &str) -> Write {
    let template = cron_job.view::<CronJob>().template();
    let mut metadata = value!({
        "name": &key.name,
        "namespace": &key.namespace,
        "annotations": template.meta().annotations(),
        "ownerReferences": [controller_reference(cron_job)],
    });
    metadata["annotations"].set(SCHEDULED_ANNOTATION, scheduled_at);
    set_or_omit(&mut metadata, "labels", template.meta().labels());
    Write::Create { resource: Resource::JOBS, tree: value!({"metadata": metadata, "spec": template.spec().0}) }
}
