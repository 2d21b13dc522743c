//! What `why` says of a Pod's preemptions.

use serde::{Deserialize, Serialize};
use towtank_model::{Key, Object, Resource};

use super::leaving_for;
use crate::{PodInfo, Scheduler};

/// Pods are named as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PreemptionAccount {
    pub node: String,
    /// Whom its last preemption evicted from that node.
    pub victims: Vec<String>,
    /// The preempted Pods there that it still waits for.
    pub waiting_for: Vec<String>,
}

impl Scheduler {
    pub(crate) fn account_of_preemption(&self, pod: &Object) -> Option<PreemptionAccount> {
        let eviction = self.records.history(pod.uid()).and_then(|history| history.eviction.as_deref());
        let nominated = self.nominations.node_of(pod.key());
        let node = nominated.or(eviction.map(|eviction| &eviction.node))?;
        let victims =
            eviction.filter(|eviction| eviction.node == *node).into_iter().flat_map(|eviction| &eviction.victims);
        let info = PodInfo::new(pod.tree());
        let leaving =
            nominated.and_then(|node| self.cache.node(node)).into_iter().flat_map(|node| leaving_for(&info, node));
        let mut waiting_for: Vec<_> = leaving.map(|pod| path(&Resource::PODS.key_of(pod.view().0))).collect();
        waiting_for.sort();
        Some(PreemptionAccount { node: node.to_string(), victims: victims.map(path).collect(), waiting_for })
    }
}

fn path(pod: &Key) -> String {
    format!("{}/{}", pod.namespace, pod.name)
}

impl PreemptionAccount {
    pub(crate) fn lines(&self) -> Vec<String> {
        let (node, victims, waiting_for) = (&self.node, self.victims.join(", "), self.waiting_for.join(", "));
        let mut lines = vec![match victims.as_str() {
            "" => format!("It is nominated for {node}."),
            _ => format!("It preempted {victims} on {node}."),
        }];
        lines.extend((!waiting_for.is_empty()).then(|| format!("It waits for its victims to end: {waiting_for}.")));
        lines
    }
}
