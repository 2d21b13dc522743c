//! Jobs.

mod policies;
mod spec;
mod status;

use std::borrow::Cow;

pub(super) use spec::check_spec;
use towtank_model::selector::LabelSelector;
use towtank_model::views::{Job, JobSpec};
use towtank_model::{ApiError, Map, Propagation, Timestamp, Value, names};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, pod, replicated, table};

const COLUMNS: &[Column] =
    &replicated::columns([Column::text("Status"), Column::text("Completions"), Column::text("Duration")]);

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
/// The labels that a Job gives its Pods, with the fields of its metadata that they hold.
const GENERATED_LABELS: [(&str, &str); 4] =
    [("controller-uid", "uid"), ("job-name", "name"), (UID_LABEL, "uid"), ("batch.kubernetes.io/job-name", "name")];

pub(super) struct Jobs;

impl Rules for Jobs {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        tree.edit("spec", |spec| {
            if spec["parallelism"].is_null() {
                spec.fill("completions", 1);
                spec.fill("parallelism", 1);
            }
            spec.fill("backoffLimit", if spec["backoffLimitPerIndex"].is_null() { 6 } else { i64::from(i32::MAX) });
            spec.fill("completionMode", "NonIndexed");
            spec.fill("suspend", false);
            spec.fill("manualSelector", false);
            spec.fill(
                "podReplacementPolicy",
                if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" },
            );
            default_spec(spec, old.map_or(&Value::Null, |old| &old["spec"]));
        });
        inherit_labels(tree);
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        // Inherited labels are the template's very own, and so gain the generated ones too.
        if tree["metadata"]["labels"].is_same(&tree["spec"]["template"]["metadata"]["labels"]) {
            tree["metadata"].remove("labels");
        }
        if tree["spec"]["manualSelector"].is_zero() {
            let metadata = tree["metadata"].clone();
            for (label, field) in GENERATED_LABELS {
                tree["spec"]["template"]["metadata"]["labels"].fill(label, &metadata[field]);
            }
            tree["spec"]["selector"]["matchLabels"].fill(UID_LABEL, &metadata["uid"]);
        }
        inherit_labels(tree);

        Ok(())
    }

    fn owes_defaults_to_reading(&self, tree: &Value) -> bool {
        tree["metadata"]["labels"].entries().keys().all(|key| GENERATED_LABELS.iter().any(|(label, _)| key == label))
            && tree["spec"]["manualSelector"].is_zero()
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        replicated::drop_gated_fields(tree, old);
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        let keeps_uid = object["metadata"]["uid"] == old["metadata"]["uid"];
        if *spec == old["spec"] && keeps_uid {
            return;
        }
        let has_changed = |field| spec[field] != old["spec"][field];
        if spec["manualSelector"].is_zero()
            && !spec["selector"].is_null()
            && (!keeps_uid || ["template", "selector", "manualSelector"].into_iter().any(has_changed))
        {
            check_generated_selector(object);
        }
        check_spec(spec);
        let selector = spec.at("selector").require();
        selector.label_selector();
        replicated::check_labels_match(&selector, spec.at("template"));
        if let Some(completions @ 1..) = JobSpec(&spec).completions().filter(|_| JobSpec(&spec).is_indexed()) {
            let name = object.down("metadata.name");
            let host = format!("{}-{}", name.text(), completions - 1);
            name.must(
                names::dns_label(&host).is_empty(),
                format_args!("will not able to create pod with invalid DNS label: {host}"),
            );
        }
        if !old.is_null() {
            spec::check_update(spec, Job(old));
        }
    }

    fn check_status(&self, object: Field, old: &Value) {
        status::check(object, Job(old));
    }

    fn warn(&self, object: Field, old: &Value) {
        if old.is_null() {
            pod::warn_of_name(object, "Pod names and hostnames");
        }
        if self.is_new_generation(&object, old) {
            warn_of_spec(object.at("spec"));
        }
    }

    fn default_propagation(&self) -> Propagation {
        Propagation::Orphan
    }

    fn warning_of_default_propagation(&self) -> Option<&'static str> {
        Some(
            "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove \
             them or set propagationPolicy=Orphan to suppress this warning",
        )
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        (field == "status.successful").then(|| Job(tree).succeeded().to_string().into())
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let job = Job(tree);
        let completions = match (job.spec().completions(), job.spec().parallelism()) {
            (None, parallelism @ 2..) => format!("{}/1 of {parallelism}", job.succeeded()),
            (completions, _) => format!("{}/{}", job.succeeded(), completions.unwrap_or(1)),
        };
        let duration =
            job.started_at().map(|_| table::since(&tree["status"]["startTime"], job.completed_at().unwrap_or(now)));
        let is_in = |state: &&str| if *state == "Terminating" { job.meta().is_deleting() } else { job.is(state) };
        let states = ["Complete", "Failed", "Terminating", "Suspended", "FailureTarget", "SuccessCriteriaMet"];
        let state = states.into_iter().find(is_in).unwrap_or("Running");
        replicated::row(tree, [state.into(), completions.into(), duration.unwrap_or_default().into()], now)
    }
}

/// The defaults that a CronJob's template gets too.
pub(super) fn default_spec(spec: &mut Value, old: &Value) {
    if !old["template"].is_same(&spec["template"]) {
        spec.edit("template", pod::default_template);
    }
    spec.edit("podFailurePolicy", |policy| {
        policy.edit_each("rules", |rule| {
            rule.edit_each("onPodConditions", |pattern| {
                if pattern["status"].is_zero() {
                    pattern.set("status", "True");
                }
            });
        });
    });
}

/// A Job without labels has its Pods', the generated ones included.
fn inherit_labels(tree: &mut Value) {
    let labels = Job(tree).spec().template().meta().0["labels"].clone();
    if tree["metadata"]["labels"].is_zero() {
        tree["metadata"].set("labels", labels);
    } else if tree["metadata"]["uid"].is_null() && tree["metadata"]["labels"].is_same(&labels) {
        // A CronJob's two sets of labels may be shared in memory. A copy keeps these from passing for inherited.
        tree["metadata"].entries_mut().insert("labels", labels.entries().iter().collect::<Map>());
    }
}

fn check_generated_selector(object: Field) {
    let (labels, selector) = (object.down("spec.template.metadata.labels"), object.down("spec.selector"));
    let mut generated = Map::new();
    for (key, field) in GENERATED_LABELS {
        let (label, wanted) = (labels.key(key), &object["metadata"][field]);
        if label.is_null() {
            label.required(format_args!("must be '{}'", wanted.text()));
        } else if *label != *wanted {
            label.holding(&labels).invalid(format_args!("must be '{}'", wanted.text()));
        }
        generated.insert(key, wanted);
    }
    let is_generated = LabelSelector::from_value(&selector).is_none_or(|selector| selector.matches(&generated));
    selector.must(is_generated, "`selector` not auto-generated");
}

pub(super) fn warn_of_spec(spec: Field) {
    let view = JobSpec(&spec);
    if view.is_indexed() && view.completions() > Some(spec::MANY_INDEXES) && view.parallelism() > spec::MOST_OF_MANY {
        spec.warn(
            "In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, \
             Kubernetes might not be able to track completedIndexes when a big number of indexes fail",
        );
    }
    pod::warn_of_template(spec.at("template"));
}
