//! The status that a kubelet writes for a Pod.

use towtank_model::views::{Condition, ContainerStatus, Node, Phase, Pod};
use towtank_model::{Object, Part, Timestamp, Value, Write, time};

use super::admission::Rejection;
use super::conditions::{are_gates_open, conditions};
use super::containers::{OWN_MESSAGE, Process, Role, STATUS_LISTS, State, processes};
use super::life::{Cause, Life, Obstacle};
use super::script::{KILLED, START_AFTER, Script};
use crate::Event;
use crate::edit::set_or_omit;

const MISCONFIGURED: &str = "InvalidAnnotation";
const REJECTED: &str = "Pod was rejected: ";
const NO_SANDBOX: &str = "Failed to create pod sandbox: ";

/// Moves a Pod on, and returns when it next needs that.
pub fn advance(tree: &mut Value, life: &Life, now: Timestamp) -> Option<Timestamp> {
    let before = tree.clone();
    let pod = Pod(&before);
    let mut processes = processes(pod, now);
    let due = live(life, pod, &mut processes);
    tree.edit("status", |status| explain(status, life));
    report(&mut tree["status"], pod, phase(life, &processes), &processes, now);
    due
}

fn live(life: &Life, pod: Pod, processes: &mut [Process]) -> Option<Timestamp> {
    let mut hold_all = |reason, message: &str| processes.iter_mut().for_each(|process| process.hold(reason, message));
    let creating = if pod.spec().init_containers().len() == 0 { "ContainerCreating" } else { "PodInitializing" };
    match life {
        Life::Misconfigured(complaint) => hold_all("CreateContainerConfigError", complaint),
        Life::Starting { until } => {
            hold_all(creating, &format!("{START_AFTER}: starts at {}", time::format(*until)));
            return Some(*until);
        }
        Life::Blocked(Obstacle::Claim(name)) => hold_all(creating, &format!("{OWN_MESSAGE}claim {name} is not bound")),
        Life::Blocked(Obstacle::HostIds(cause)) => {
            hold_all(creating, &format!("{OWN_MESSAGE}{NO_SANDBOX}create user namespace: {cause}"));
        }
        Life::Running(script) => return run(processes, *script),
        Life::Draining { script, until } => {
            return processes.iter_mut().filter_map(|process| process.run_out(*script)).chain([*until]).min();
        }
        Life::Stopping(cause) => {
            let scripted = || Script::of(pod).unwrap_or_default().exit_code_when_stopped();
            let code = if *cause == Cause::GraceIsOver { KILLED } else { scripted() };
            processes.iter_mut().for_each(|process| process.stop(code));
        }
        Life::Foreign | Life::Leaving | Life::Ended => {}
    }
    None
}

/// Each container waits for the init containers before it.
fn run(processes: &mut [Process], script: Script) -> Option<Timestamp> {
    let (mut due, mut is_initializing) = (None::<Timestamp>, false);
    for process in processes.iter_mut() {
        if is_initializing && process.state() == State::Unstarted {
            process.hold("PodInitializing", "");
            continue;
        }
        due = due.into_iter().chain(process.advance(script)).min();
        is_initializing |= process.role == Role::Init && process.state() != State::Exited { code: 0 };
    }
    if !is_over(processes) {
        return due;
    }
    processes.iter_mut().filter(|process| process.state() != State::Unstarted).for_each(|process| process.stop(0));
    None
}

fn main_containers<'a, 'b>(processes: &'a [Process<'b>]) -> impl Iterator<Item = &'a Process<'b>> {
    processes.iter().filter(|process| process.role == Role::Main)
}

/// Whether the main containers have finished, or an init container has failed for good.
fn is_over(processes: &[Process]) -> bool {
    let has_failed = |process: &Process| process.is_finished() && process.state() != State::Exited { code: 0 };
    main_containers(processes).all(Process::is_finished)
        || processes.iter().any(|process| process.role == Role::Init && has_failed(process))
}

fn phase(life: &Life, processes: &[Process]) -> Phase {
    let has_ended = matches!(life, Life::Stopping(_)) || is_over(processes);
    let is_success = !matches!(life, Life::Stopping(Cause::Deadline))
        && main_containers(processes).all(|process| process.state() == State::Exited { code: 0 });
    match (has_ended, is_success) {
        (true, true) => Phase::Succeeded,
        (true, false) => Phase::Failed,
        _ if main_containers(processes).any(|process| process.state() == State::Unstarted) => Phase::Pending,
        _ => Phase::Running,
    }
}

fn explain(status: &mut Value, life: &Life) {
    let (reason, message) = match life {
        Life::Misconfigured(complaint) => (MISCONFIGURED, complaint.as_str()),
        Life::Stopping(Cause::Deadline) => {
            ("DeadlineExceeded", "Pod was active on the node longer than the specified deadline")
        }
        _ if status["reason"] == MISCONFIGURED => ("", ""),
        _ => return,
    };
    set_or_omit(status, "reason", reason);
    set_or_omit(status, "message", message);
}

fn report(status: &mut Value, pod: Pod, phase: Phase, processes: &[Process], now: Timestamp) {
    set_or_omit(status, "phase", format!("{phase:?}"));
    set_or_omit(status, "observedGeneration", pod.meta().generation());
    set_or_omit(status, "conditions", conditions(pod, phase, processes, now));
    if pod.started_at().is_none() {
        status.set("startTime", now);
    }
    for (list, roles) in STATUS_LISTS {
        let mut listed: Vec<&Process> = processes.iter().filter(|process| roles.contains(&process.role)).collect();
        // A kubelet lists init containers in their order, and the others by name.
        if !roles.contains(&Role::Init) {
            listed.sort_by_key(|process| process.container.name());
        }
        set_or_omit(status, list, listed.into_iter().map(|process| &process.status).collect::<Value>());
    }
}

pub fn reject(tree: &mut Value, rejection: &Rejection, now: Timestamp) {
    let generation = Pod(tree).meta().generation();
    let status = &mut tree["status"];
    status.set("phase", "Failed");
    status.set("reason", rejection.reason.as_str());
    status.set("message", format!("{REJECTED}{}", rejection.message));
    status.set("startTime", now);
    set_or_omit(status, "observedGeneration", generation);
}

pub fn set_readiness(tree: &mut Value, is_ready: bool, now: Timestamp) {
    if let Some(Condition(ready)) = Condition::of(tree, "Ready") {
        let mut ready = ready.clone();
        ready.set("status", if is_ready { "True" } else { "False" });
        Condition::set(tree, ready, now);
    }
}

/// Makes an imported Pod ready again if only its Node's last outage made it unready.
pub fn recover_readiness(object: &Object, node: Node, now: Timestamp) -> Option<Write> {
    let pod: Pod = object.view();
    let ready = Condition::of(pod.0, "Ready").filter(|ready| !ready.is_true() && ready.reason().is_empty())?;
    let is_sound = pod.container_statuses().len() > 0 && pod.container_statuses().all(ContainerStatus::is_ready);
    let is_older = ready.changed_at()? <= Condition::of(node.0, "Ready")?.changed_at()?;
    (is_sound && is_older && are_gates_open(pod))
        .then(|| Write::update(object, Part::Status, |tree| set_readiness(tree, true, now)))
}

/// What keeps a Pod from getting its sandbox.
pub fn obstacle(pod: Pod<'_>) -> Option<&str> {
    pod.container_statuses().next()?.state()["waiting"]["message"].text().strip_prefix(OWN_MESSAGE)
}

/// The Event that tells of a new status, if that is a rejection or a sandbox that failed.
pub fn warning(before: Pod, written: &Object) -> Option<Event> {
    let status = &written.tree()["status"];
    if let Some(message) = status["message"].text().strip_prefix(REJECTED) {
        return Some(Event::warning(written, status["reason"].text().to_owned(), message));
    }
    let message =
        obstacle(written.view()).filter(|new| new.starts_with(NO_SANDBOX) && obstacle(before) != Some(new))?;
    Some(Event::warning(written, "FailedCreatePodSandBox", message))
}
