//! A StatefulSet, and one of its Pods.

use std::cell::Cell;
use std::ops::Range;

use towtank_model::views::{Meta, Phase, Pod, REVISION_LABEL};
use towtank_model::{Object, Str, Timestamp, Value, view};

use crate::workload::{Member, available_at, ready_since};

view! {
    pub struct StatefulSet<'a> {
        meta: Meta<'a> = metadata,
        size: i64 = spec.replicas,
        first_ordinal: i64 = spec.ordinals.start,
        template: &'a Value = spec.template,
        claim_templates: &'a [Value] = spec.volumeClaimTemplates,
        retention: &'a Value = spec.persistentVolumeClaimRetentionPolicy,
        min_ready_seconds: i64 = spec.minReadySeconds,
        partition: Option<i64> = spec.updateStrategy.rollingUpdate.partition,
        observed_generation: i64 = status.observedGeneration,
        current_revision: &'a str = status.currentRevision,
        update_revision: &'a str = status.updateRevision,
    }
}

impl StatefulSet<'_> {
    pub fn ordinals(self) -> Range<i64> {
        self.first_ordinal()..self.first_ordinal() + self.size()
    }

    pub fn is_ordered(self) -> bool {
        self.0["spec"]["podManagementPolicy"] != "Parallel"
    }

    pub fn is_rolling(self) -> bool {
        self.0["spec"]["updateStrategy"]["type"] == "RollingUpdate"
    }

    pub fn pod_name(self, ordinal: i64) -> String {
        format!("{}-{ordinal}", self.meta().name())
    }
}

/// Splits `web-2` into `web` and 2.
pub fn split_ordinal(name: &str) -> Option<(&str, i64)> {
    let (stem, digits) = name.rsplit_once('-')?;
    let is_plain = digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
    Some((stem, digits.parse::<u32>().ok().filter(|_| is_plain)?.into()))
}

/// A Pod that a StatefulSet controls or could adopt.
pub struct Instance {
    pub pod: Object,
    pub ordinal: i64,
    pub revision: Str,
    pub phase: Phase,
    pub is_deleting: bool,
    /// `None` unless it is running and ready.
    pub ready_since: Option<Timestamp>,
    /// The generation of the set for which its labels and claims were found in order.
    pub tended_for: Cell<Option<i64>>,
}

impl Member for Instance {
    fn read(object: &Object) -> Option<Instance> {
        let pod: Pod = object.view();
        if pod.meta().controller().is_some_and(|controller| controller.kind() != "StatefulSet") {
            return None;
        }
        Some(Instance {
            ordinal: split_ordinal(object.name())?.1,
            pod: object.clone(),
            revision: pod.meta().0["labels"][REVISION_LABEL].to_str(),
            phase: pod.phase(),
            is_deleting: pod.meta().is_deleting(),
            ready_since: ready_since(pod).filter(|_| pod.phase() == Phase::Running),
            tended_for: Cell::new(None),
        })
    }

    fn object(&self) -> &Object {
        &self.pod
    }

    fn suits(&self, owner: &Object) -> bool {
        split_ordinal(self.pod.name()).is_some_and(|(stem, _)| stem == owner.name())
    }
}

impl Instance {
    pub fn available_at(&self, min_ready_seconds: i64) -> Option<Timestamp> {
        self.ready_since.map(|since| available_at(since, min_ready_seconds))
    }
}
