//! One container's status, and the moves between its states.

use rustc_hash::FxHashMap;
use towtank_model::views::{Container, ContainerStatus, Pod, Read};
use towtank_model::{Duration, Seed, Str, Timestamp, Value, time, value};

use super::RUNTIME;
use super::runtime::{digest, image_id, unstarted, user};
use super::script::{ANNOTATIONS, Script};
use crate::edit::set_or_omit;

const FIRST_BACK_OFF_SECONDS: i64 = 10;
const LONGEST_BACK_OFF_SECONDS: i64 = 300;
/// A run this long clears the back-off.
const HEALTHY_RUN: Duration = Duration::from_mins(10);

/// Begins a message where a real kubelet gives none.
pub const OWN_MESSAGE: &str = "towtank: ";

/// Each list of statuses, and the roles that it holds.
pub const STATUS_LISTS: [(&str, &[Role]); 3] = [
    ("initContainerStatuses", &[Role::Init, Role::Sidecar]),
    ("containerStatuses", &[Role::Main]),
    ("ephemeralContainerStatuses", &[Role::Ephemeral]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Has to succeed before the next container starts.
    Init,
    /// Runs as long as the main containers do.
    Sidecar,
    /// Follows the Pod's script.
    Main,
    /// As a sidecar, but is never ready.
    Ephemeral,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Unstarted,
    Running { since: Timestamp },
    Exited { code: i64 },
    BackingOff,
}

impl State {
    pub fn of(status: ContainerStatus) -> State {
        let state = status.state();
        match (state.get("running"), state.get("terminated")) {
            (Some(running), _) => State::Running { since: Read::read(&running["startedAt"]) },
            (_, Some(terminated)) => State::Exited { code: Read::read(&terminated["exitCode"]) },
            _ if status.last_state().is_zero() => State::Unstarted,
            _ => State::BackingOff,
        }
    }
}

/// A container that has yet to start has no ID, but says what holds it back.
pub fn is_simulated(status: ContainerStatus) -> bool {
    let message = status.state()["waiting"]["message"].text();
    status.0["containerID"].text().starts_with(RUNTIME)
        || ANNOTATIONS.iter().chain([&OWN_MESSAGE]).any(|start| message.starts_with(start))
}

/// Init containers and sidecars, then main containers, then ephemeral ones.
pub fn processes(pod: Pod<'_>, now: Timestamp) -> Vec<Process<'_>> {
    let statuses = STATUS_LISTS.iter().flat_map(|(list, _)| pod.0["status"][*list].items());
    let statuses: FxHashMap<&str, &Value> = statuses.map(|status| (status["name"].text(), status)).collect();
    let spec = pod.spec();
    let first = spec.init_containers().map(|init| (init, if init.is_sidecar() { Role::Sidecar } else { Role::Init }));
    let all = first
        .chain(spec.containers().map(|container| (container, Role::Main)))
        .chain(spec.ephemeral_containers().map(|container| (container, Role::Ephemeral)));
    all.map(|(container, role)| {
        let status = statuses.get(container.name()).map_or_else(|| unstarted(container), |status| (*status).clone());
        Process { pod, container, role, status, now }
    })
    .collect()
}

/// A container at one moment, with its status as the step will write it.
pub struct Process<'a> {
    pub pod: Pod<'a>,
    pub container: Container<'a>,
    pub role: Role,
    pub status: Value,
    pub now: Timestamp,
}

impl Process<'_> {
    pub fn state(&self) -> State {
        State::of(ContainerStatus(&self.status))
    }

    fn restarts(&self) -> i64 {
        ContainerStatus(&self.status).restarts()
    }

    pub fn has_new_image(&self) -> bool {
        let (pod, status) = (self.pod, ContainerStatus(&self.status));
        let (running, wanted) = (status.0["image"].text(), self.container.image());
        if running == wanted || is_simulated(status) {
            return running != wanted;
        }
        // A real runtime spells an image in its own way, so a difference means something only after an edit.
        // Pods are born with generation 1 since 1.33, the release whose kubelets began to report `resources`.
        let first_generation = i64::from(pod.container_statuses().any(|status| !status.0["resources"].is_null()));
        let is_edited =
            pod.meta().generation() > i64::read(&pod.0["status"]["observedGeneration"]).max(first_generation);
        is_edited && !running.ends_with(wanted) && !running.trim_end_matches(":latest").ends_with(wanted)
    }

    /// Whether it has exited and its Pod's restart policy leaves it so.
    pub fn is_finished(&self) -> bool {
        let State::Exited { code } = self.state() else { return false };
        match (self.role, self.pod.spec().restart_policy()) {
            (Role::Ephemeral, _) | (Role::Init | Role::Main, "Never") => true,
            (Role::Init, _) | (Role::Main, "OnFailure") => code == 0,
            _ => false,
        }
    }

    /// Makes at most one move, so that a client sees each state. Returns when the next one is due.
    pub fn advance(&mut self, script: Script) -> Option<Timestamp> {
        match self.state() {
            _ if self.is_finished() => return None,
            State::Unstarted => self.start(),
            State::Running { .. } if self.has_new_image() => {
                self.exit(script.exit_code_when_stopped());
                self.start();
            }
            State::Running { .. } if self.is_due(script) => self.finish_run(script),
            State::Running { .. } => self.report_resources(),
            _ if self.has_new_image() || self.is_due(script) => self.start(),
            State::Exited { .. } => self.back_off(),
            State::BackingOff => {}
        }
        // An init container that takes no time is never seen running.
        if self.role == Role::Init {
            self.run_out(script);
        }
        self.due(script).filter(|due| *due > self.now)
    }

    /// Lets a run end in its own time, and starts no other. Returns when it will end.
    pub fn run_out(&mut self, script: Script) -> Option<Timestamp> {
        let end = self.due(script).filter(|_| matches!(self.state(), State::Running { .. }))?;
        if end > self.now {
            return Some(end);
        }
        self.finish_run(script);
        None
    }

    fn finish_run(&mut self, script: Script) {
        self.exit(if self.role == Role::Init { script.init_exit_code } else { script.exit_code });
    }

    fn is_due(&self, script: Script) -> bool {
        self.due(script).is_some_and(|due| due <= self.now)
    }

    /// When its run or its back-off ends.
    fn due(&self, script: Script) -> Option<Timestamp> {
        match (self.state(), self.role) {
            (State::Running { since }, Role::Init) => Some(time::after(since, script.init_for)),
            (State::Running { since }, Role::Main) => Some(time::after(since, script.run_for?)),
            (State::Running { .. }, _) => None,
            _ if self.is_finished() => None,
            _ => Some(time::after(Read::read(&self.last_run()["finishedAt"]), self.delay())),
        }
    }

    fn last_run(&self) -> &Value {
        self.status["state"].get("terminated").unwrap_or(&self.status["lastState"]["terminated"])
    }

    /// The first restart is immediate; then the delay doubles.
    fn delay(&self) -> Duration {
        let [started, finished] = ["startedAt", "finishedAt"].map(|field| Timestamp::read(&self.last_run()[field]));
        match self.restarts() {
            restarts @ 1.. if finished.duration_since(started) < HEALTHY_RUN => {
                Duration::from_secs((FIRST_BACK_OFF_SECONDS << (restarts - 1).min(8)).min(LONGEST_BACK_OFF_SECONDS))
            }
            _ => Duration::ZERO,
        }
    }

    /// Keeps a container that has not started from doing so.
    pub fn hold(&mut self, reason: &str, message: &str) {
        if self.state() == State::Unstarted {
            self.status.set("image", self.container.image());
            let mut waiting = value!({"reason": reason});
            set_or_omit(&mut waiting, "message", message);
            self.enter(value!({"waiting": waiting}));
        }
    }

    /// Ends it for good. A sidecar always stops cleanly.
    pub fn stop(&mut self, code: u8) {
        match self.state() {
            State::Running { .. } => self.exit(if matches!(self.role, Role::Main | Role::Init) { code } else { 0 }),
            State::BackingOff => self.enter(value!({"terminated": self.last_run()})),
            State::Unstarted => {
                let message = "The container could not be located when the pod was terminated";
                let lost = value!({"exitCode": 137, "reason": "ContainerStatusUnknown", "message": message});
                self.enter(value!({"terminated": lost}));
            }
            State::Exited { .. } => {}
        }
    }

    fn start(&mut self) {
        if self.state() != State::Unstarted {
            self.status.set("lastState", value!({"terminated": self.last_run()}));
            self.status.set("restartCount", self.restarts().saturating_add(1).min(i32::MAX.into()));
        }
        let run = Seed(self.restarts().cast_unsigned()).with(self.pod.meta().uid()).with(self.container.name());
        self.status.set("containerID", Str::from(digest(RUNTIME, run)));
        self.status.set("image", self.container.image());
        self.status.set("imageID", image_id(self.container.image()));
        self.status.set("user", user(self.pod, self.container));
        self.report_resources();
        self.enter(value!({"running": {"startedAt": self.now}}));
    }

    fn exit(&mut self, code: u8) {
        self.enter(value!({"terminated": {
            "exitCode": u16::from(code),
            "reason": if code == 0 { "Completed" } else { "Error" },
            "startedAt": &self.status["state"]["running"]["startedAt"],
            "finishedAt": self.now,
            "containerID": &self.status["containerID"],
        }}));
    }

    fn back_off(&mut self) {
        let (meta, seconds) = (self.pod.meta(), self.delay().as_secs());
        let minutes = if seconds < 60 { String::new() } else { format!("{}m", seconds / 60) };
        let pod = format!("{}_{}({})", meta.name(), meta.namespace(), meta.uid());
        let (delay, name) = (format!("{minutes}{}s", seconds % 60), self.container.name());
        let message = format!("back-off {delay} restarting failed container={name} pod={pod}");
        self.status.set("lastState", value!({"terminated": self.last_run()}));
        self.enter(value!({"waiting": {"reason": "CrashLoopBackOff", "message": message}}));
    }

    fn enter(&mut self, state: Value) {
        set_or_omit(&mut self.status, "state", state);
        let is_running = matches!(self.state(), State::Running { .. });
        let is_ready = match self.role {
            Role::Init => self.state() == State::Exited { code: 0 },
            Role::Sidecar | Role::Main => is_running,
            Role::Ephemeral => false,
        };
        self.status.set("started", is_running);
        self.status.set("ready", is_ready);
    }

    /// A resize takes effect at once.
    fn report_resources(&mut self) {
        let resources = &self.container.0["resources"];
        if self.status["resources"] != *resources {
            self.status.set("resources", resources);
            set_or_omit(&mut self.status, "allocatedResources", self.container.requests());
        }
    }
}
