//! The conditions that a kubelet derives from a Pod's phase and containers.

use rustc_hash::FxHashMap;
use towtank_model::views::{Condition, ContainerStatus, Phase, Pod};
use towtank_model::{Timestamp, Value, value};

use super::containers::{Process, Role, State};
use crate::edit::set_or_omit;

#[derive(Clone, Default)]
struct Verdict {
    is_true: bool,
    reason: &'static str,
    message: String,
}

impl Verdict {
    fn plain(is_true: bool, reason: &'static str) -> Verdict {
        Verdict { is_true, reason, message: String::new() }
    }

    /// True unless some containers are named.
    fn unless<'a>(reason: &'static str, lack: &str, containers: impl Iterator<Item = &'a Process<'a>>) -> Verdict {
        let names: Vec<&str> = containers.map(|process| process.container.name()).collect();
        if names.is_empty() {
            return Verdict::plain(true, "");
        }
        Verdict { is_true: false, reason, message: format!("containers with {lack} status: [{}]", names.join(" ")) }
    }

    fn condition(&self, condition_type: &str, pod: Pod, now: Timestamp) -> Value {
        let status = if self.is_true { "True" } else { "False" };
        let earlier = Condition::of(pod.0, condition_type).filter(|earlier| earlier.status() == status);
        let mut condition = match earlier {
            Some(earlier) => earlier.0.clone(),
            None => value!({"type": condition_type, "status": status, "lastTransitionTime": now}),
        };
        set_or_omit(&mut condition, "reason", self.reason);
        set_or_omit(&mut condition, "message", &self.message);
        set_or_omit(&mut condition, "observedGeneration", pod.meta().generation());
        condition
    }
}

/// Others' conditions come first, and then the kubelet's.
pub fn conditions(pod: Pod, phase: Phase, processes: &[Process], now: Timestamp) -> Value {
    let is_ready = |process: &Process| ContainerStatus(&process.status).is_ready();
    let has_begun = processes.iter().any(|process| process.role == Role::Main && process.state() != State::Unstarted);
    let has_sandbox = matches!(phase, Phase::Pending | Phase::Running)
        && processes.iter().any(|process| process.state() != State::Unstarted);
    let in_roles = |roles: [Role; 2]| processes.iter().filter(move |process| roles.contains(&process.role));
    let incomplete = in_roles([Role::Init, Role::Sidecar]).filter(|process| !has_begun && !is_ready(process));
    let unready = in_roles([Role::Sidecar, Role::Main]).filter(|process| !is_ready(process));
    let initialized = match phase {
        Phase::Succeeded => Verdict::plain(true, "PodCompleted"),
        _ => Verdict::unless("ContainersNotInitialized", "incomplete", incomplete),
    };
    let containers_ready = match phase {
        Phase::Succeeded => Verdict::plain(false, "PodCompleted"),
        Phase::Failed => Verdict::plain(false, "PodFailed"),
        _ => Verdict::unless("ContainersNotReady", "unready", unready),
    };
    let verdicts = [
        ("PodReadyToStartContainers", Verdict::plain(has_sandbox, "")),
        ("Initialized", initialized),
        ("Ready", if containers_ready.is_true { readiness_gates(pod) } else { containers_ready.clone() }),
        ("ContainersReady", containers_ready),
        ("PodScheduled", Verdict::plain(true, "")),
    ];
    let others = pod.0["status"]["conditions"].items().iter();
    let others = others.filter(|other| verdicts.iter().all(|(ours, _)| other["type"] != *ours)).cloned();
    others.chain(verdicts.iter().map(|(condition_type, verdict)| verdict.condition(condition_type, pod, now))).collect()
}

pub fn are_gates_open(pod: Pod) -> bool {
    readiness_gates(pod).is_true
}

fn readiness_gates(pod: Pod) -> Verdict {
    let gates = pod.spec().readiness_gates();
    if gates.is_empty() {
        return Verdict::plain(true, "");
    }
    let conditions = pod.0["status"]["conditions"].items().iter();
    let statuses: FxHashMap<&str, &str> = conditions.map(|it| (it["type"].text(), it["status"].text())).collect();
    let complaint = |gate: &str| match statuses.get(gate) {
        Some(&"True") => None,
        Some(status) => Some(format!("the status of pod readiness gate {gate:?} is not \"True\", but {status}")),
        None => Some(format!("corresponding condition of pod readiness gate {gate:?} does not exist.")),
    };
    let complaints: Vec<String> = gates.iter().filter_map(|gate| complaint(gate["conditionType"].text())).collect();
    if complaints.is_empty() {
        return Verdict::plain(true, "");
    }
    Verdict { is_true: false, reason: "ReadinessGatesNotReady", message: complaints.join(", ") }
}
