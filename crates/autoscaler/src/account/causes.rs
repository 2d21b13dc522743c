//! Why a Node is not removed.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// In JSON each is one word, which is cluster-autoscaler's own where it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cause {
    /// Not idle, and so never in an account.
    NotUnderutilized,
    NodeGroupMinSizeReached,
    MinimalResourceLimitExceeded,
    ScaleDownDisabled,
    ScaleDownDisabledAnnotation,
    ScaleDownUnreadyDisabled,
    NoPlaceToMovePods,
    NotUnneededLongEnough,
    NotUnreadyLongEnough,
    NewPodsPending,
    ParallelismReached,
    CurrentlyBeingDeleted,
    ClusterUnhealthy,
    NotStarted,
    NotYetExamined,
    #[serde(untagged)]
    CoolDown(CoolDown),
    #[serde(untagged)]
    Blocked(Rule),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CoolDown {
    #[serde(rename = "DelayAfterAdd")]
    Add,
    #[serde(rename = "DelayAfterDelete")]
    Delete,
    #[serde(rename = "DelayAfterFailure")]
    Failure,
}

/// Why a Pod may not be evicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rule {
    ControllerNotFound,
    MinReplicasReached,
    NotReplicated,
    UnmovableKubeSystemPod,
    NotSafeToEvictAnnotation,
    LocalStorageRequested,
    NotEnoughPdb,
}

impl Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Cause::NotUnderutilized => "utilisation above the threshold",
            Cause::NodeGroupMinSizeReached => "the group's minimum size",
            Cause::MinimalResourceLimitExceeded => "the cluster's minimum of cores, memory or GPUs",
            Cause::ScaleDownDisabled => "scale-down-enabled=false",
            Cause::ScaleDownDisabledAnnotation => "the Node's scale-down-disabled annotation",
            Cause::ScaleDownUnreadyDisabled => "scale-down-unready-enabled=false",
            Cause::NoPlaceToMovePods => "a Pod that fits on no other Node",
            Cause::NotUnneededLongEnough => "scale-down-unneeded-time",
            Cause::NotUnreadyLongEnough => "scale-down-unready-time",
            Cause::NewPodsPending => "pending Pods that are too new to judge",
            Cause::ParallelismReached => "the limit on parallel deletions",
            Cause::CurrentlyBeingDeleted => "draining and deletion",
            Cause::ClusterUnhealthy => "too many unready Nodes in the cluster",
            Cause::NotStarted => "the wait for a new Node to become ready",
            Cause::NotYetExamined => "the wait for the next scan",
            Cause::CoolDown(cool_down) => return cool_down.fmt(formatter),
            Cause::Blocked(rule) => return rule.fmt(formatter),
        })
    }
}

impl Display for CoolDown {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            CoolDown::Add => "scale-down-delay-after-add",
            CoolDown::Delete => "scale-down-delay-after-delete",
            CoolDown::Failure => "scale-down-delay-after-failure",
        })
    }
}

impl Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Rule::ControllerNotFound => "a Pod whose controller is missing",
            Rule::MinReplicasReached => "a Pod with fewer replicas than min-replica-count",
            Rule::NotReplicated => "a Pod that no built-in controller would replace",
            Rule::UnmovableKubeSystemPod => "a new kube-system Pod with no disruption budget",
            Rule::NotSafeToEvictAnnotation => "a Pod annotated safe-to-evict=false",
            Rule::LocalStorageRequested => "a Pod with local storage",
            Rule::NotEnoughPdb => "a disruption budget with no disruption left",
        })
    }
}
