//! The Pods that a Job creates.

use towtank_model::views::{COMPLETION_INDEX, Job};
use towtank_model::{Object, Value, Write, value};

use super::policies::{Action, action_for};
use super::tracking::{FAILURES_ANNOTATION, IGNORED_FAILURES_ANNOTATION, JobPod, set_tracked};
use crate::workload::create_pod;

const INDEX_VARIABLE: &str = "JOB_COMPLETION_INDEX";
/// The server would cut a longer `generateName`, and the index with it.
const LONGEST_PREFIX: usize = 58;

pub fn plain(job: &Object) -> Write {
    let mut template = job.view::<Job>().spec().template().0.clone();
    set_tracked(&mut template, true);
    create_pod(job, &template)
}

pub fn indexed(job: &Object, index: i64, replaced: Option<&JobPod>) -> Write {
    let mut creation = plain(job);
    if let Write::Create { tree, .. } = &mut creation {
        give_index(tree, job.name(), index);
        count_failures(&mut tree["metadata"]["annotations"], job.view(), replaced);
    }
    creation
}

fn give_index(pod: &mut Value, job_name: &str, index: i64) {
    let suffix = format!("-{index}-");
    let stem: String = job_name.chars().take(LONGEST_PREFIX - suffix.len()).collect();
    pod["metadata"].set("generateName", stem + &suffix);
    for field in ["labels", "annotations"] {
        pod["metadata"][field].set(COMPLETION_INDEX, index.to_string());
    }
    pod["spec"].set("hostname", format!("{job_name}-{index}"));
    for list in ["initContainers", "containers"] {
        pod["spec"].edit(list, |containers| containers.edit_items(add_index_variable));
    }
}

fn add_index_variable(container: &mut Value) {
    if !container["env"].items().iter().any(|variable| variable["name"] == INDEX_VARIABLE) {
        let source = value!({"fieldRef": {"fieldPath": format!("metadata.labels['{COMPLETION_INDEX}']")}});
        container["env"].items_mut().push(value!({"name": INDEX_VARIABLE, "valueFrom": source}));
    }
}

fn count_failures(annotations: &mut Value, job: Job, replaced: Option<&JobPod>) {
    let [counted, ignored] = replaced.map_or([0, 0], |pod| {
        let [counted, ignored] = pod.earlier_failures();
        if action_for(job.spec(), pod.view()) == Action::Ignore {
            [counted, ignored + 1]
        } else {
            [counted + 1, ignored]
        }
    });
    if job.spec().backoff_limit_per_index().is_some() {
        annotations.set(FAILURES_ANNOTATION, counted.to_string());
    }
    if ignored > 0 {
        annotations.set(IGNORED_FAILURES_ANNOTATION, ignored.to_string());
    }
}
