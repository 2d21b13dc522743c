//! An object in one line of a transcript.

use std::collections::BTreeMap;

use towtank_model::views::{ContainerStatus, Node, Pod};
use towtank_model::{Object, Value};
use towtank_store::Change;

/// `None` for a change that the summary does not show.
pub fn describe(change: &Change) -> Option<String> {
    let object = change.object();
    let (verb, details) = match change {
        Change::Added(_) => ("created", summary(object)),
        Change::Modified { before, .. } => ("changed", Some(summary(object)).filter(|now| *now != summary(before))?),
        Change::Deleted { .. } => ("removed", String::new()),
    };
    let kind = object.tree()["kind"].text().to_lowercase();
    Some(format!("{verb} {kind}/{} {details}", name(object)).trim_end().into())
}

/// An Event goes by its object, as its own name shifts with every other Event of the same instant.
pub fn name(object: &Object) -> String {
    match object.tree().get("involvedObject") {
        Some(about) => format!("{}/{}", about["kind"].text().to_lowercase(), about["name"].text()),
        None => object.name().to_string(),
    }
}

fn event(tree: &Value) -> Vec<String> {
    let count = tree["series"]["count"].as_int().or(tree["count"].as_int()).filter(|count| *count > 1);
    let words = ["type", "reason", "message"].map(|field| tree[field].text().to_owned());
    words.into_iter().chain(count.map(|count| format!("(x{count})"))).collect()
}

pub fn summary(object: &Object) -> String {
    let (meta, spec, status) = (object.meta(), &object.tree()["spec"], &object.tree()["status"]);
    let count = |field: &str| status[field].as_int().unwrap_or_default();
    let reasons = status["conditions"].items().iter().map(|condition| condition["reason"].text().to_owned());
    let revision = meta.annotations().text("deployment.kubernetes.io/revision");
    let mut words: Vec<String> = match object.tree()["kind"].text() {
        "HorizontalPodAutoscaler" => {
            let sizes = format!("{} -> {}", count("currentReplicas"), count("desiredReplicas"));
            [sizes].into_iter().chain(reasons).collect()
        }
        "Pod" => pod(object.view()),
        "Event" => event(object.tree()),
        "EndpointSlice" => slice(object.tree()),
        "Job" => {
            let fields = ["active", "succeeded", "failed", "terminating", "completedIndexes", "failedIndexes"];
            let set = fields.into_iter().filter(|field| !status[*field].is_zero());
            let types = status["conditions"].items().iter().filter(|condition| condition["status"] == "True");
            let types = types.map(|condition| condition["type"].text().to_owned());
            set.map(|field| format!("{field}={}", status[field])).chain(types).chain(reasons.rev().take(1)).collect()
        }
        "CronJob" => {
            let active = status["active"].items().iter().map(|job| format!("active={}", job["name"].text()));
            status["lastScheduleTime"].as_str().map(|time| format!("last={time}")).into_iter().chain(active).collect()
        }
        "Node" => node(object.view()),
        "PodDisruptionBudget" => {
            let counts = ["expectedPods", "desiredHealthy", "currentHealthy", "disruptionsAllowed"];
            counts.iter().map(|field| format!("{field}={}", count(field))).chain(reasons).collect()
        }
        "PersistentVolumeClaim" => {
            [&status["phase"], &spec["storageClassName"], &spec["volumeName"]].map(|word| word.text().into()).into()
        }
        "PersistentVolume" => [&status["phase"], &spec["claimRef"]["name"]].map(|word| word.text().into()).into(),
        "ResourceQuota" => {
            status["used"].entries().iter().map(|(name, used)| format!("{name}={}", used.text())).collect()
        }
        "Namespace" => vec![status["phase"].text().into()],
        "Deployment" | "ReplicaSet" => {
            let image = spec["template"]["spec"]["containers"][0]["image"].text().to_owned();
            let (replicas, available) = (count("replicas"), count("availableReplicas"));
            let sizes = format!("wants={} has={replicas} available={available}", spec["replicas"]);
            [image, sizes]
                .into_iter()
                .chain(revision.map(|number| format!("revision={number}")))
                .chain(reasons)
                .collect()
        }
        _ => Vec::new(),
    };
    words.extend(meta.owners().map(|owner| format!("owner={}", owner.name())));
    words.extend(meta.is_deleting().then(|| "deleting".into()));
    words.extend(meta.finalizers().map(|finalizer| format!("finalizer={finalizer}")));
    words.retain(|word| !word.is_empty());
    words.join(" ")
}

fn pod(pod: Pod) -> Vec<String> {
    let readiness = if pod.is_ready() { "ready" } else { "" };
    let words = [&format!("{:?}", pod.phase()), pod.0["status"]["reason"].text(), readiness, pod.node_name(), pod.ip()];
    let containers = pod.init_container_statuses().chain(pod.container_statuses()).map(container);
    words.into_iter().map(String::from).chain(containers).collect()
}

fn container(status: ContainerStatus) -> String {
    let state = match status.state().entries().iter().next() {
        Some((_, state)) if state["exitCode"] != Value::Null => format!("exited({})", state["exitCode"]),
        Some((name, state)) => state["reason"].as_str().unwrap_or(name).to_owned(),
        None => "unknown".into(),
    };
    let restarts = if status.restarts() == 0 { String::new() } else { format!(",restarts={}", status.restarts()) };
    format!("{}:{state}{restarts}", status.name())
}

fn node(node: Node) -> Vec<String> {
    let words = [if node.is_ready() { "Ready" } else { "NotReady" }, node.address("InternalIP").unwrap_or_default()];
    words.into_iter().map(String::from).chain(node.taints().map(|taint| taint.to_string())).collect()
}

/// Counts endpoints as `STATE@ZONE>HINTS`.
fn slice(tree: &Value) -> Vec<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for endpoint in tree["endpoints"].items() {
        let state =
            ["terminating", "ready"].into_iter().find(|name| endpoint["conditions"][*name] == Value::Bool(true));
        let hints = endpoint["hints"].entries().values().flat_map(Value::items);
        let hints: String = hints.flat_map(|hint| [">", hint["name"].text()]).collect();
        *counts.entry(format!("{}@{}{hints}", state.unwrap_or("unready"), endpoint["zone"].text())).or_default() += 1;
    }
    let ports = tree["ports"].items().iter().map(|port| format!(":{}", port["port"]));
    let counts = counts.into_iter().map(|(endpoints, count)| format!("{endpoints}={count}"));
    [tree["addressType"].text().to_owned()].into_iter().chain(ports).chain(counts).collect()
}
