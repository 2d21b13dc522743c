//! Pods, as the autoscaler tells them apart.

use std::sync::Arc;

use towtank_model::views::{Condition, Pod};
use towtank_model::{Duration, Object, Str, Timestamp, Value, time, value};
use towtank_scheduler::{Amounts, PodInfo, ResourceName};

use crate::clock::Clock;

const GPUS: [&str; 5] =
    ["nvidia.com/gpu", "amd.com/gpu", "gpu.intel.com/i915", "habana.ai/gaudi", "microsoft.com/directx"];

/// The first kind of GPU among these amounts.
pub fn gpus(amounts: &Amounts) -> Option<(ResourceName, i64)> {
    amounts.iter().find(|(name, _)| matches!(name, ResourceName::Other(name) if GPUS.contains(&name.as_str())))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    Daemon,
    Mirror,
}

/// A Pod that holds room on a Node, or wants to.
#[derive(Clone)]
pub struct Tenant {
    pub object: Object,
    pub info: Arc<PodInfo>,
    pub role: Role,
    /// Kept here, as a Node's utilisation asks for that of all its Pods whenever one changes.
    pub deleted_at: Option<Timestamp>,
}

impl Tenant {
    pub fn new(object: &Object, info: Arc<PodInfo>) -> Tenant {
        let (meta, annotations) = (object.meta(), object.meta().annotations());
        let role = if object.view::<Pod>().is_mirror() {
            Role::Mirror
        } else if meta.controller().is_some_and(|owner| owner.kind() == "DaemonSet")
            || annotations.text("cluster-autoscaler.kubernetes.io/daemonset-pod") == Some("true")
        {
            Role::Daemon
        } else {
            Role::Ordinary
        };
        Tenant { object: object.clone(), info, role, deleted_at: meta.deleted_at() }
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.object.meta().annotations().text(key)
    }

    pub fn grace_seconds(&self) -> i64 {
        self.info.view().spec().grace_seconds().unwrap_or(30)
    }

    /// Still there long after it should have gone, and no longer counted.
    pub fn is_overdue(&self, clock: &Clock) -> bool {
        let patience = || Duration::from_secs(self.grace_seconds().saturating_add(30));
        self.deleted_at.is_some_and(|deleted_at| clock.has_outlasted(deleted_at, patience()))
    }

    /// Whether it needs another Node if its own goes.
    pub fn must_move(&self, clock: &Clock) -> bool {
        self.role == Role::Ordinary && !self.is_overdue(clock)
    }
}

/// A Pod that the scheduler has turned down, or one on a Node that is being drained.
#[derive(Clone)]
pub struct Applicant {
    pub tenant: Tenant,
    pub created_at: Timestamp,
    /// Its own wish to be left alone for a while.
    pub delay: Duration,
    pub controller: Option<Str>,
    /// Equal for replicas that the filters cannot tell apart.
    pub shape: Value,
}

impl Applicant {
    pub fn new(tenant: Tenant) -> Applicant {
        let meta = tenant.object.meta();
        let delay = tenant.annotation("cluster-autoscaler.kubernetes.io/pod-scale-up-delay");
        Applicant {
            created_at: meta.created_at(),
            delay: delay.and_then(|text| time::parse_duration(text).ok()).unwrap_or_default(),
            controller: meta.controller_uid(),
            shape: shape(tenant.object.view()),
            tenant,
        }
    }
}

pub fn is_unschedulable(pod: Pod) -> bool {
    let is_refusal = |condition: Condition| condition.status() == "False" && condition.reason() == "Unschedulable";
    pod.node_name().is_empty()
        && !pod.meta().is_deleting()
        && Condition::of(pod.0, "PodScheduled").is_some_and(is_refusal)
}

/// Leaves out what admission makes different for each replica: its token volume and its host name.
fn shape(pod: Pod) -> Value {
    let mut spec = pod.spec().0.clone();
    spec.set("volumes", pod.spec().volumes().iter().filter(|volume| volume["projected"].is_null()).collect::<Value>());
    for field in ["hostname", "nodeName"] {
        spec.remove(field);
    }
    for list in ["containers", "initContainers"] {
        spec.edit(list, |containers| containers.edit_items(|container| drop(container.remove("volumeMounts"))));
    }
    value!([pod.meta().labels(), spec])
}
