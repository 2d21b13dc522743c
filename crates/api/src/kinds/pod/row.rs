//! A Pod in `kubectl get`.

use towtank_model::views::{Condition, ContainerStatus, Phase, Pod};
use towtank_model::{Timestamp, Value, value};

use crate::kinds::Column;
use crate::kinds::check::Seen;
use crate::kinds::table::{self, or_none, text_or};

pub(super) const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Ready"),
    Column::text("Status"),
    Column::text("Restarts"),
    Column::AGE,
    Column::wide("IP"),
    Column::wide("Node"),
    Column::wide("Nominated Node"),
    Column::wide("Readiness Gates"),
];

pub(super) fn row(pod: Pod, now: Timestamp) -> Value {
    let progress = Progress::of(pod);
    let mut row = value!({"cells": [
        table::name(pod.0),
        format!("{}/{}", progress.ready, progress.total),
        status(pod, &progress),
        restarts(&progress.counted, now),
        table::age(pod.0, now),
        or_none(pod.ip()),
        or_none(pod.node_name()),
        or_none(pod.0["status"]["nominatedNodeName"].text()),
        readiness_gates(pod),
    ]});
    let (reason, message) = match pod.phase() {
        Phase::Succeeded => ("Succeeded", "The pod has completed successfully."),
        Phase::Failed => ("Failed", "The pod failed."),
        _ => return row,
    };
    row.set("conditions", value!([{"type": "Completed", "status": "True", "reason": reason, "message": message}]));
    row
}

/// How far a Pod's containers have come.
struct Progress<'a> {
    ready: usize,
    total: usize,
    /// The containers whose restarts are shown.
    counted: Vec<ContainerStatus<'a>>,
    /// Why the container that matters most is not running.
    trouble: Option<String>,
    has_running: bool,
}

impl<'a> Progress<'a> {
    fn of(pod: Pod<'a>) -> Progress<'a> {
        let sidecars: Seen =
            pod.spec().init_containers().filter(|init| init.is_sidecar()).map(|init| init.name()).collect();
        let is_sidecar = |init: &ContainerStatus| sidecars.contains(init.name());
        let has_succeeded = |init: &ContainerStatus| init.state()["terminated"]["exitCode"] == Value::Int(0);
        let mut counted: Vec<_> = pod.init_container_statuses().collect();
        let stuck = counted.iter().position(|init| !(has_succeeded(init) || is_sidecar(init) && init.is_started()));
        let passed = counted.iter().take(stuck.unwrap_or(usize::MAX));
        let mut ready = passed.filter(|init| !has_succeeded(init) && init.is_ready()).count();
        let mut trouble = stuck.map(|index| {
            let stage = trouble_of(counted[index]).filter(|reason| reason != "PodInitializing");
            format!("Init:{}", stage.unwrap_or_else(|| format!("{index}/{}", pod.spec().init_containers().len())))
        });
        counted.truncate(stuck.map_or(usize::MAX, |index| index + 1));
        let mut running = 0;
        if stuck.is_none() || Condition::holds(pod.0, "Initialized") {
            counted.retain(is_sidecar);
            counted.extend(pod.container_statuses());
            trouble = pod.container_statuses().find_map(trouble_of).or(trouble);
            running =
                pod.container_statuses().filter(|main| main.is_ready() && !main.state()["running"].is_null()).count();
            ready += running;
        }
        Progress {
            ready,
            total: pod.spec().containers().len() + sidecars.len(),
            counted,
            trouble,
            has_running: running > 0,
        }
    }
}

fn trouble_of(container: ContainerStatus) -> Option<String> {
    let (waiting, ended) = (&container.state()["waiting"], &container.state()["terminated"]);
    let reason = waiting["reason"].as_str().or(ended["reason"].as_str()).map(String::from);
    let signal = || ended.get("signal").map(|signal| format!("Signal:{signal}"));
    reason.or_else(signal).or_else(|| ended.get("exitCode").map(|code| format!("ExitCode:{code}")))
}

fn status<'a>(pod: Pod<'a>, progress: &'a Progress) -> &'a str {
    let reason = pod.0["status"]["reason"].text();
    let is_gated =
        Condition::of(pod.0, "PodScheduled").is_some_and(|scheduled| scheduled.reason() == "SchedulingGated");
    match progress.trouble.as_deref() {
        _ if pod.meta().is_deleting() && reason == "NodeLost" => "Unknown",
        _ if pod.meta().is_deleting() && !pod.is_terminal() => "Terminating",
        Some("Completed") if progress.has_running && pod.is_ready() => "Running",
        Some("Completed") if progress.has_running => "NotReady",
        Some(trouble) => trouble,
        None if is_gated => "SchedulingGated",
        None => text_or(reason, pod.0["status"]["phase"].text()),
    }
}

fn restarts(containers: &[ContainerStatus], now: Timestamp) -> String {
    let count: i64 = containers.iter().map(|container| container.restarts()).sum();
    let ends = containers.iter().map(|container| &container.last_state()["terminated"]["finishedAt"]);
    match ends.filter(|end| count != 0 && !end.is_null()).max_by_key(|end| end.text()) {
        Some(last) => format!("{count} ({} ago)", table::since(last, now)),
        None => count.to_string(),
    }
}

fn readiness_gates(pod: Pod) -> String {
    let gates = pod.spec().readiness_gates();
    if gates.is_empty() {
        return "<none>".into();
    }
    let conditions = pod.0["status"]["conditions"].items().iter();
    let met: Seen = conditions.filter(|each| Condition(each).is_true()).map(|each| each["type"].text()).collect();
    format!("{}/{}", gates.iter().filter(|gate| met.contains(gate["conditionType"].text())).count(), gates.len())
}
