//! A DaemonSet, and one of its Pods.

use towtank_model::views::{Meta, Phase, Pod};
use towtank_model::{Object, Str, Timestamp, Value, view};

use crate::history::revision_label;
use crate::workload::{Member, Rounding, count_or_percent};

pub const GENERATION_LABEL: &str = "pod-template-generation";
const GENERATION_ANNOTATION: &str = "deprecated.daemonset.template.generation";

view! {
    pub struct DaemonSet<'a> {
        meta: Meta<'a> = metadata,
        template: &'a Value = spec.template,
        min_ready_seconds: i64 = spec.minReadySeconds,
        strategy: &'a Value = spec.updateStrategy,
    }
}

impl<'a> DaemonSet<'a> {
    pub fn template_generation(self) -> Option<&'a str> {
        self.meta().annotations().text(GENERATION_ANNOTATION)
    }

    pub fn is_rolling(self) -> bool {
        self.strategy()["type"] == "RollingUpdate"
    }

    /// `maxSurge` or `maxUnavailable`, as a number of Nodes.
    pub fn allowance(self, name: &str, nodes: usize) -> usize {
        let amount = if self.is_rolling() { &self.strategy()["rollingUpdate"][name] } else { &Value::Null };
        count_or_percent(amount, nodes as i64, Rounding::Up) as usize
    }

    pub fn allows_surge(self) -> bool {
        self.allowance("maxSurge", 1) > 0
    }

    pub fn shares_generation_with(self, pod: &Object) -> bool {
        self.template_generation().is_some_and(|ours| pod.meta().labels().text(GENERATION_LABEL) == Some(ours))
    }
}

/// A Pod that a DaemonSet controls or could adopt.
#[derive(Clone)]
pub struct Daemon(pub Object);

impl Member for Daemon {
    fn read(pod: &Object) -> Option<Daemon> {
        pod.meta().controller().is_none_or(|controller| controller.kind() == "DaemonSet").then(|| Daemon(pod.clone()))
    }

    fn object(&self) -> &Object {
        &self.0
    }
}

impl Daemon {
    pub fn pod(&self) -> Pod<'_> {
        self.0.view()
    }

    /// The Node that it is bound or pinned to. A Pod that has ended and is being deleted holds none.
    pub fn node(&self) -> Option<Str> {
        let pod = self.pod();
        if pod.is_terminal() && self.is_deleting() {
            return None;
        }
        let required = &pod.spec().affinity()["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let pinned = || {
            let mut fields = required["nodeSelectorTerms"].items().iter().flat_map(|term| term["matchFields"].items());
            let names = fields.find(|field| field["operator"] == "In")?["values"].items();
            (names.len() == 1).then(|| names[0].to_str())
        };
        if pod.node_name().is_empty() { pinned() } else { Some(pod.0["spec"]["nodeName"].to_str()) }
    }

    pub fn is_deleting(&self) -> bool {
        self.0.meta().is_deleting()
    }

    pub fn has_failed(&self) -> bool {
        self.pod().phase() == Phase::Failed
    }

    pub fn is_updated(&self, set: DaemonSet, hash: &str) -> bool {
        revision_label(&self.0) == Some(hash) || set.shares_generation_with(&self.0)
    }

    /// Of several Pods on a Node, the least stays.
    pub fn seniority(&self) -> (bool, Timestamp, Str) {
        (self.pod().node_name().is_empty(), self.0.meta().created_at(), self.0.name().clone())
    }
}
