use super::{Condition, Items, MIRROR_POD_ANNOTATION, Meta, Read, Taint};
use crate::{Map, Timestamp, Value, view};

view! {
    /// A Pod, or a Pod template.
    pub struct Pod<'a> {
        meta: Meta<'a> = metadata,
        spec: PodSpec<'a> = spec,
        /// Empty until the Pod is bound.
        node_name: &'a str = spec.nodeName,
        phase: Phase = status.phase,
        ip: &'a str = status.podIP,
        started_at: Option<Timestamp> = status.startTime,
        container_statuses: Items<'a, ContainerStatus<'a>> = status.containerStatuses,
        init_container_statuses: Items<'a, ContainerStatus<'a>> = status.initContainerStatuses,
    }

    pub struct PodSpec<'a> {
        containers: Items<'a, Container<'a>> = containers,
        init_containers: Items<'a, Container<'a>> = initContainers,
        ephemeral_containers: Items<'a, Container<'a>> = ephemeralContainers,
        volumes: &'a [Value] = volumes,
        restart_policy: &'a str = restartPolicy,
        grace_seconds: Option<i64> = terminationGracePeriodSeconds,
        service_account: &'a str = serviceAccountName,
        uses_host_network: bool = hostNetwork,
        readiness_gates: &'a [Value] = readinessGates,
        scheduler_name: &'a str = schedulerName,
        scheduling_gates: &'a [Value] = schedulingGates,
        priority: i64 = priority,
        node_selector: &'a Map = nodeSelector,
        affinity: &'a Value = affinity,
        tolerations: Items<'a, Toleration<'a>> = tolerations,
        overhead: &'a Map = overhead,
        /// What the Pod asks for as a whole, in place of its containers' sum.
        requests: &'a Map = resources.requests,
        limits: &'a Map = resources.limits,
    }

    pub struct Container<'a> {
        name: &'a str = name,
        image: &'a str = image,
        ports: &'a [Value] = ports,
        requests: &'a Map = resources.requests,
        limits: &'a Map = resources.limits,
        restart_policy: &'a str = restartPolicy,
        volume_mounts: &'a [Value] = volumeMounts,
    }

    pub struct ContainerStatus<'a> {
        name: &'a str = name,
        is_ready: bool = ready,
        is_started: bool = started,
        restarts: i64 = restartCount,
        state: &'a Value = state,
        last_state: &'a Value = lastState,
    }

    pub struct Toleration<'a> {
        key: &'a str = key,
        operator: &'a str = operator,
        value: &'a str = value,
        effect: &'a str = effect,
        seconds: Option<i64> = tolerationSeconds,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

impl Read<'_> for Phase {
    fn read(value: &Value) -> Phase {
        match value.text() {
            "Pending" | "" => Phase::Pending,
            "Running" => Phase::Running,
            "Succeeded" => Phase::Succeeded,
            "Failed" => Phase::Failed,
            _ => Phase::Unknown,
        }
    }
}

impl<'a> Pod<'a> {
    /// Its containers have ended for good, so it holds no room on its Node.
    pub fn is_terminal(self) -> bool {
        matches!(self.phase(), Phase::Succeeded | Phase::Failed)
    }

    pub fn is_ready(self) -> bool {
        Condition::holds(self.0, "Ready")
    }

    pub fn readiness_changed_at(self) -> Option<Timestamp> {
        Condition::of(self.0, "Ready")?.changed_at()
    }

    pub fn is_mirror(self) -> bool {
        self.meta().annotations().contains(MIRROR_POD_ANNOTATION)
    }

    pub fn sidecar_statuses(self) -> impl Iterator<Item = ContainerStatus<'a>> {
        let paired = self.spec().init_containers().zip(self.init_container_statuses());
        paired.filter_map(|(container, status)| container.is_sidecar().then_some(status))
    }
}

impl<'a> PodSpec<'a> {
    /// Those that run side by side for as long as the Pod does: the main containers, and then the sidecars.
    pub fn lasting_containers(self) -> impl Iterator<Item = Container<'a>> {
        self.containers().chain(self.init_containers().filter(|container| container.is_sidecar()))
    }
}

impl Container<'_> {
    /// An init container that keeps running beside the others.
    pub fn is_sidecar(self) -> bool {
        self.restart_policy() == "Always"
    }
}

impl Toleration<'_> {
    pub fn tolerates(self, taint: Taint) -> bool {
        let covers = |ours: &str, theirs: &str| ours.is_empty() || ours == theirs;
        covers(self.effect(), taint.effect())
            && covers(self.key(), taint.key())
            && match self.operator() {
                "" | "Equal" => self.value() == taint.value(),
                operator => operator == "Exists",
            }
    }
}
