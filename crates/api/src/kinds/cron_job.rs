//! CronJobs.

use towtank_model::cron::{Schedule, Zone};
use towtank_model::{Timestamp, Value, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, job, pod, replicated, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Schedule"),
    Column::text("Timezone"),
    Column { ty: "boolean", ..Column::text("Suspend") },
    Column::integer("Active"),
    Column::text("Last Schedule"),
    Column::AGE,
    Column::wide("Containers"),
    Column::wide("Images"),
    Column::wide("Selector"),
];

/// Leaves room in a label for the minute that ends a Job's name.
const LONGEST_NAME: usize = 52;

pub(super) struct CronJobs;

impl Rules for CronJobs {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        tree.edit("spec", |spec| {
            spec.fill("concurrencyPolicy", "Allow");
            spec.fill("suspend", false);
            spec.fill("successfulJobsHistoryLimit", 3);
            spec.fill("failedJobsHistoryLimit", 1);
            let old = old.map_or(&Value::Null, |old| &old["spec"]["jobTemplate"]["spec"]);
            spec.edit_at(&["jobTemplate", "spec"], |spec| job::default_spec(spec, old));
        });
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        tree.edit_at(&["spec", "jobTemplate"], |job| replicated::drop_gated_fields(job, &old["spec"]["jobTemplate"]));
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let (spec, before) = (object.at("spec"), &old["spec"]);
        if *spec == *before {
            return;
        }
        check_schedule(spec, before["schedule"].text().contains("TZ"));
        spec.at("startingDeadlineSeconds").not_negative();
        spec.at("timeZone").if_changed(&before["timeZone"]).must_be(zone_name);
        spec.at("concurrencyPolicy").one_of(&["Allow", "Forbid", "Replace"]);
        let job = spec.down("jobTemplate.spec");
        job::check_spec(job);
        job.at("selector").must(false, "`selector` will be auto-generated");
        if !job["manualSelector"].is_zero() {
            job.at("manualSelector").unsupported(&["nil", "false"]);
        }
        spec.at("successfulJobsHistoryLimit").not_negative();
        spec.at("failedJobsHistoryLimit").not_negative();
        let name = object.down("metadata.name").only_if(old.is_null());
        name.must(name.text().len() <= LONGEST_NAME, format_args!("must be no more than {LONGEST_NAME} characters"));
    }

    fn warn(&self, object: Field, old: &Value) {
        if old.is_null() {
            pod::warn_of_name(object, "Pod names and hostnames");
        }
        if self.is_new_generation(&object, old) {
            job::warn_of_spec(object.down("spec.jobTemplate.spec"));
        }
        if object["spec"]["schedule"].text().contains("TZ") {
            object.warn(
                "cannot use TZ or CRON_TZ in spec.spec.schedule, use timeZone instead, see \
                 https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/ for more details",
            );
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (spec, last) = (&tree["spec"], &tree["status"]["lastScheduleTime"]);
        let [names, images, selector] = replicated::wide_cells(&spec["jobTemplate"]);
        let (zone, active) = (table::or_none(spec["timeZone"].text()), tree["status"]["active"].items().len());
        let suspended = if spec["suspend"].is_zero() { "False" } else { "True" };
        let last = if last.is_null() { "<none>".into() } else { table::since(last, now) };
        let (name, age) = (table::name(tree), table::age(tree, now));
        value!({"cells": [name, &spec["schedule"], zone, suspended, active, last, age, names, images, selector]})
    }
}

/// A schedule may name its zone only if it did before that was forbidden.
fn check_schedule(spec: Field, named_its_zone: bool) {
    let schedule = spec.at("schedule").require().must_be(|text| Vec::from_iter(Schedule::parse(text, Zone::UTC).err()));
    let with_zone = schedule.only_if(schedule.text().contains("TZ"));
    if named_its_zone {
        with_zone.must(spec["timeZone"].is_null(), "cannot use both timeZone field and TZ or CRON_TZ in schedule");
    } else {
        with_zone.must(false, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
    }
}

fn zone_name(name: &str) -> Vec<String> {
    const EXPLICIT: &str = "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones";
    match name {
        "" => vec!["timeZone must be nil or non-empty string".into()],
        "Local" => vec![EXPLICIT.into()],
        _ => name
            .eq_ignore_ascii_case("Local")
            .then(|| EXPLICIT.into())
            .into_iter()
            .chain(Zone::named(name).err())
            .collect(),
    }
}
