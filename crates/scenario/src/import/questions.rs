//! What the scheduler's what-if questions take from an import.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use towtank_model::views::{MIRROR_POD_ANNOTATION, Pod};
use towtank_model::{Value, value};
use towtank_scheduler::Settings;
use towtank_store::Mirror;

use super::Import;
use crate::Problem;
use crate::wording::count;

/// The Pods that lost their Nodes, each by UID with the Node that it had.
pub struct Unbound(BTreeMap<String, String>);

/// Where those Pods are at the end.
#[derive(Default, Serialize, Deserialize)]
pub struct Rescheduled {
    pub stayed: usize,
    pub moved: Vec<Move>,
    pub pending: usize,
    /// Preempted, or deleted by a step or a controller.
    pub gone: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Move {
    namespace: String,
    name: String,
    from: String,
    to: String,
}

impl Import {
    /// The one object that is a Pod or has a Pod template.
    pub fn only_workload(&self) -> Result<Value, Problem> {
        let mut workloads = self.entries.iter().filter(|entry| towtank_engine::pod_template(&entry.tree).is_some());
        let first =
            workloads.next().ok_or_else(|| Problem::new("the file has no Pod, and nothing with a Pod template"))?;
        match workloads.next() {
            Some(second) => Err(second.problem("kind", "this is a second Pod or workload: give one at a time")),
            None => Ok(first.tree.clone()),
        }
    }

    /// Takes their Nodes from the exported, live Pods that one of these profiles would place again.
    pub(crate) fn unbind_pods(&mut self, scheduler: &Settings) -> Unbound {
        let mut unbound = BTreeMap::new();
        for entry in self.entries.iter_mut().filter(|entry| entry.kind() == "Pod" && entry.is_export()) {
            let pod = Pod(&entry.tree);
            let name = pod.spec().0["schedulerName"].as_str().unwrap_or(towtank_engine::SCHEDULER_NAME);
            if is_movable(pod) && scheduler.profiles.iter().any(|profile| profile.name == name) {
                unbound.insert(pod.meta().uid().into(), pod.node_name().into());
                let status = value!({"phase": "Pending", "qosClass": &entry.tree["status"]["qosClass"]});
                entry.tree["spec"].remove("nodeName");
                entry.tree.set("status", status);
            }
        }
        Unbound(unbound)
    }
}

fn is_movable(pod: Pod) -> bool {
    let is_pinned = pod.meta().controller().is_some_and(|owner| matches!(owner.kind(), "DaemonSet" | "Node"))
        || pod.meta().0["annotations"].get(MIRROR_POD_ANNOTATION).is_some();
    !(is_pinned || pod.node_name().is_empty() || pod.is_terminal() || pod.meta().is_deleting())
}

impl Unbound {
    pub fn outcome(self, cluster: &Mirror) -> Rescheduled {
        let mut outcome = Rescheduled::default();
        for (uid, from) in self.0 {
            match cluster.with_uid(&uid).map(|pod| (pod, pod.view::<Pod>().node_name())) {
                None => outcome.gone += 1,
                Some((_, "")) => outcome.pending += 1,
                Some((_, node)) if node == from => outcome.stayed += 1,
                Some((pod, node)) => {
                    let (namespace, name) = (pod.namespace().to_string(), pod.name().to_string());
                    outcome.moved.push(Move { namespace, name, from, to: node.into() });
                }
            }
        }
        outcome.moved.sort_by(|one, other| (&one.namespace, &one.name).cmp(&(&other.namespace, &other.name)));
        outcome
    }
}

impl Display for Rescheduled {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Rescheduled { stayed, pending, gone, .. }, moved) = (self, self.moved.len());
        let all = count(stayed + moved + pending + gone, "Pod");
        write!(out, "Scheduled {all} afresh: {stayed} on the same Node, {moved} moved, {pending} pending")?;
        if *gone > 0 { write!(out, ", {gone} gone.") } else { write!(out, ".") }
    }
}
