//! The finalizer that keeps a Pod until its Job has counted it.

use towtank_model::views::{COMPLETION_INDEX, Job, Phase, Pod};
use towtank_model::{Object, Part, Resource, Value, Write};
use towtank_store::Mirror;

use crate::edit::remove_finalizer;
use crate::workload::{Member, Replica};

pub const FINALIZER: &str = "batch.kubernetes.io/job-tracking";
pub const FAILURES_ANNOTATION: &str = "batch.kubernetes.io/job-index-failure-count";
pub const IGNORED_FAILURES_ANNOTATION: &str = "batch.kubernetes.io/job-index-ignored-failure-count";

/// A Pod that a Job has yet to count or to wait for, or that one could adopt.
pub struct JobPod {
    pub object: Object,
    /// `None` once it has ended or is being deleted.
    pub active: Option<Replica>,
    pub phase: Phase,
    pub is_tracked: bool,
    pub index: Option<i64>,
    /// Of all its containers, while it has not ended.
    pub restarts: i64,
}

impl Member for JobPod {
    fn read(object: &Object) -> Option<JobPod> {
        let (pod, is_tracked): (Pod, _) = (object.view(), is_tracked(object));
        if pod.meta().controller().is_some_and(|owner| owner.kind() != "Job" || pod.is_terminal() && !is_tracked) {
            return None;
        }
        let statuses = pod.init_container_statuses().chain(pod.container_statuses()).filter(|_| !pod.is_terminal());
        Some(JobPod {
            object: object.clone(),
            active: Replica::read(object),
            phase: pod.phase(),
            is_tracked,
            index: annotated_number(pod, COMPLETION_INDEX),
            restarts: statuses.map(|status| status.restarts()).sum(),
        })
    }

    fn object(&self) -> &Object {
        &self.object
    }
}

impl JobPod {
    pub fn view(&self) -> Pod<'_> {
        self.object.view()
    }

    pub fn is_terminating(&self) -> bool {
        self.active.is_none() && !matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    /// How often its index had failed before it: the failures that count, and those that a policy ignored.
    pub fn earlier_failures(&self) -> [i64; 2] {
        [FAILURES_ANNOTATION, IGNORED_FAILURES_ANNOTATION].map(|key| annotated_number(self.view(), key).unwrap_or(0))
    }
}

fn annotated_number(pod: Pod, key: &str) -> Option<i64> {
    pod.meta().annotations().text(key)?.parse::<i32>().ok().filter(|number| *number >= 0).map(i64::from)
}

pub fn is_tracked(pod: &Object) -> bool {
    pod.meta().has_finalizer(FINALIZER)
}

/// It has the finalizer, but no Job is left to count it.
pub fn is_stranded(pod: &Object, cluster: &Mirror) -> bool {
    let is_over = |job: &Object| super::is_ours(job.view()) && job.view::<Job>().is_finished();
    is_tracked(pod)
        && *pod.resource() == Resource::PODS
        && pod.meta().controller().is_none_or(|owner| {
            (owner.api_version(), owner.kind()) == ("batch/v1", "Job")
                && cluster.with_uid(owner.uid()).is_none_or(is_over)
        })
}

pub fn untrack(pod: &Object) -> Write {
    Write::update(pod, Part::Main, |tree| set_tracked(tree, false))
}

/// The finalizer comes with an adoption and goes with a release.
pub fn follow_claim(mut claim: Write) -> Write {
    if let Write::Update { tree, .. } = &mut claim {
        let is_adopted = Pod(tree).meta().controller().is_some();
        set_tracked(tree, is_adopted);
    }
    claim
}

pub fn set_tracked(pod: &mut Value, is_tracked: bool) {
    if !is_tracked {
        remove_finalizer(pod, FINALIZER);
    } else if !Pod(pod).meta().has_finalizer(FINALIZER) {
        pod["metadata"]["finalizers"].items_mut().push(FINALIZER.into());
    }
}
