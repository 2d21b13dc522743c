//! One container's status, and the moves between its states.

use std::fmt::Write;

use towtank_model::views::{Container, ContainerStatus, Pod, Read};
use towtank_model::{Duration, Seed, Str, Timestamp, Value, time, value};

use super::RUNTIME;
use super::script::{ANNOTATIONS, Script};
use crate::edit::set_or_omit;

const FIRST_BACK_OFF_SECONDS: i64 = 10;
const LONGEST_BACK_OFF_SECONDS: i64 = 300;
/// A run this long clears the back-off.
const HEALTHY_RUN: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Succeeds at once.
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

/// A container that has yet to start has no ID, but says which annotation holds it back.
pub fn is_simulated(status: ContainerStatus) -> bool {
    let message = status.state()["waiting"]["message"].text();
    status.0["containerID"].text().starts_with(RUNTIME) || ANNOTATIONS.iter().any(|key| message.starts_with(key))
}

pub fn has_new_image(pod: Pod, container: Container, status: ContainerStatus) -> bool {
    let (running, wanted) = (status.0["image"].text(), container.image());
    if running == wanted || is_simulated(status) {
        return running != wanted;
    }
    // A real runtime spells an image in its own way, so a difference means something only after an edit.
    let is_edited = pod.meta().generation() > i64::read(&pod.0["status"]["observedGeneration"]).max(1);
    is_edited && !running.ends_with(wanted) && !running.trim_end_matches(":latest").ends_with(wanted)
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

    /// Whether it has exited and its Pod's restart policy leaves it so.
    pub fn is_finished(&self) -> bool {
        let State::Exited { code } = self.state() else { return false };
        match (self.role, self.pod.spec().restart_policy()) {
            (Role::Init | Role::Ephemeral, _) | (Role::Main, "Never") => true,
            (Role::Main, "OnFailure") => code == 0,
            _ => false,
        }
    }

    /// Makes at most one move, so that a client sees each state. Returns when the next one is due.
    pub fn advance(&mut self, script: Script) -> Option<Timestamp> {
        let is_outdated = || has_new_image(self.pod, self.container, ContainerStatus(&self.status));
        match self.state() {
            _ if self.is_finished() => return None,
            State::Unstarted | State::BackingOff if self.role == Role::Init => {
                self.start();
                self.exit(0);
            }
            State::Running { .. } if self.role == Role::Init => self.exit(0),
            State::Unstarted => self.start(),
            State::Running { .. } if is_outdated() => {
                self.exit(script.exit_code_when_stopped());
                self.start();
            }
            State::Running { .. } if self.due(script).is_some_and(|end| end <= self.now) => self.exit(script.exit_code),
            State::Running { .. } => self.report_resources(),
            _ if is_outdated() || self.due(script).is_some_and(|restart| restart <= self.now) => self.start(),
            State::Exited { .. } => self.back_off(),
            State::BackingOff => {}
        }
        self.due(script).filter(|due| *due > self.now)
    }

    /// When its run or its back-off ends.
    fn due(&self, script: Script) -> Option<Timestamp> {
        match self.state() {
            State::Running { since } => Some(time::after(since, script.run_for.filter(|_| self.role == Role::Main)?)),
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
            self.enter(value!({"waiting": {"reason": reason, "message": message}}));
        }
    }

    /// Ends it for good.
    pub fn stop(&mut self, script: Script) {
        match self.state() {
            State::Running { .. } => {
                self.exit(if self.role == Role::Main { script.exit_code_when_stopped() } else { 0 })
            }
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
        self.status.set("user", self.user());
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

    fn user(&self) -> Value {
        let contexts = [&self.container.0["securityContext"], &self.pod.0["spec"]["securityContext"]];
        let id = |field: &str| contexts.iter().find_map(|context| context[field].as_int());
        let group = id("runAsGroup").unwrap_or_default();
        let more = contexts[1]["supplementalGroups"].items().iter().filter_map(Value::as_int);
        let groups: Value =
            [group].into_iter().chain(id("fsGroup").into_iter().chain(more).filter(|id| *id != group)).collect();
        value!({"linux": {"uid": id("runAsUser").unwrap_or_default(), "gid": group, "supplementalGroups": groups}})
    }
}

/// The status of a container that the kubelet has only just seen.
pub fn unstarted(container: Container) -> Value {
    let mut status = value!({
        "name": container.name(), "image": container.image(), "imageID": "", "restartCount": 0, "lastState": {},
        "ready": false, "started": false,
    });
    let mounted = |mount: &Value| {
        let mut mounted = value!({"name": &mount["name"], "mountPath": &mount["mountPath"]});
        if bool::read(&mount["readOnly"]) {
            let is_recursive = matches!(mount["recursiveReadOnly"].text(), "Enabled" | "IfPossible");
            mounted.set("readOnly", true);
            mounted.set("recursiveReadOnly", if is_recursive { "Enabled" } else { "Disabled" });
        }
        mounted
    };
    set_or_omit(&mut status, "volumeMounts", container.volume_mounts().iter().map(mounted).collect::<Value>());
    status
}

fn image_id(image: &str) -> String {
    if image.contains('@') {
        return image.into();
    }
    // A colon before the last slash belongs to the registry's port.
    let repository = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name);
    digest(&format!("{repository}@sha256:"), Seed::default().with(image))
}

/// `prefix` and 64 hexadecimal digits.
fn digest(prefix: &str, seed: Seed) -> String {
    (0..4).fold(prefix.to_owned(), |mut text, part| {
        write!(text, "{:016x}", seed.with_number(part).0).expect("a string takes any text");
        text
    })
}
