//! Reads the report's facts from the cluster at the end of a run.

use std::collections::{BTreeMap, BTreeSet};

use towtank_autoscaler::NODE_GROUP_LABEL;
use towtank_controllers::Clients;
use towtank_engine::Simulation;
use towtank_model::views::{Condition, Node, Phase, Pod, ZONE_LABEL};
use towtank_model::{Object, Resource, Value};
use towtank_scheduler::explain::workload;
use towtank_scheduler::{Amounts, NodeInfo, not_modelled};
use towtank_store::Mirror;

use super::{Blocked, NodeUsage, Packing, Pending, Placement, PodCounts, State, Usage, Waits};
use crate::wording::count;

/// The kinds that make Pods, with the group and the controller of each.
const WORKLOADS: [(&str, &str, &str); 7] = [
    ("deployments", "apps", "deployment-controller"),
    ("replicasets", "apps", "replicaset-controller"),
    ("statefulsets", "apps", "statefulset-controller"),
    ("daemonsets", "apps", "daemonset-controller"),
    ("jobs", "batch", "job-controller"),
    ("cronjobs", "batch", "cronjob-controller"),
    ("replicationcontrollers", "", "replicationcontroller-controller"),
];

/// Adds to `notices` what the cluster holds and towtank does not act on.
pub fn state(simulation: &Simulation, waits: Waits, notices: &mut Vec<String>) -> State {
    let cluster = simulation.engine().mirror();
    let (placements, pending) = (placements(simulation, &waits), pending(simulation, &waits));
    let (resources, nodes) = usage(cluster);
    let blocked_workloads = blocked_workloads(cluster, notices);
    notices.extend(placement_gaps(cluster, &waits, simulation));
    State {
        pods: count_pods(cluster),
        packing: Packing::of(&placements, &nodes, cluster),
        placements,
        pending,
        blocked_workloads,
        waiting: waits.statistics(),
        resources,
        nodes,
        services: Clients::of(cluster).traffic(cluster),
    }
}

fn count_pods(cluster: &Mirror) -> PodCounts {
    let mut counts = PodCounts::default();
    for pod in cluster.list(&Resource::PODS, "").map(Object::view::<Pod>) {
        counts.total += 1;
        *match pod.phase() {
            Phase::Succeeded => &mut counts.succeeded,
            Phase::Failed => &mut counts.failed,
            _ if pod.meta().is_deleting() => &mut counts.terminating,
            _ if pod.node_name().is_empty() => &mut counts.pending,
            Phase::Pending => &mut counts.starting,
            Phase::Running | Phase::Unknown => &mut counts.running,
        } += 1;
    }
    counts
}

fn placements(simulation: &Simulation, waits: &Waits) -> Vec<Placement> {
    let cluster = simulation.engine().mirror();
    let placement = |object: &Object| {
        let pod = Some(object.view::<Pod>()).filter(|pod| !pod.node_name().is_empty())?;
        Some(Placement {
            namespace: object.namespace().to_string(),
            name: object.name().to_string(),
            workload: workload(object, cluster),
            node: pod.node_name().into(),
            phase: format!("{:?}", pod.phase()),
            waited_seconds: waits.seconds(object.key(), simulation.now()),
        })
    };
    cluster.list(&Resource::PODS, "").filter_map(placement).collect()
}

/// An explanation looks at every Node, so replicas, which lie side by side in the list, share one.
fn pending(simulation: &Simulation, waits: &Waits) -> Vec<Pending> {
    let cluster = simulation.engine().mirror();
    let is_waiting = |pod: Pod| pod.node_name().is_empty() && !pod.is_terminal() && !pod.meta().is_deleting();
    let pods: Vec<&Object> = cluster.list(&Resource::PODS, "").filter(|pod| is_waiting(pod.view())).collect();
    let mut pending = Vec::new();
    for replicas in pods.chunk_by(|one, other| ask_alike(one.view(), other.view())) {
        let why = simulation.engine().why_pod(replicas[0]).expect("a run has its scheduler");
        pending.extend(replicas.iter().map(|pod| Pending {
            namespace: pod.namespace().to_string(),
            name: pod.name().to_string(),
            workload: workload(pod, cluster),
            waiting_seconds: waits.seconds(pod.key(), simulation.now()).unwrap_or(0.0),
            reason: match simulation.engine().autoscaler_outlook(pod) {
                Some(outlook) => format!("{}; autoscaler: {outlook}", why.summary()),
                None => why.summary(),
            },
            situation: why.situation.clone(),
            not_modelled: why.not_modelled.clone(),
        }));
    }
    pending
}

/// Whether two Pods differ in no more than their names and that of their token's volume.
fn ask_alike(one: Pod, other: Pod) -> bool {
    let essence = |pod: Pod| {
        let mut spec = pod.spec().0.clone();
        for list in ["containers", "initContainers"] {
            spec.edit(list, |containers| containers.edit_items(|container| container.set("volumeMounts", Value::Null)));
        }
        spec.edit("volumes", |volumes| volumes.items_mut().retain(|volume| volume["projected"].is_null()));
        spec
    };
    let (our, their) = (one.meta(), other.meta());
    our.namespace() == their.namespace() && our.labels() == their.labels() && essence(one) == essence(other)
}

fn usage(cluster: &Mirror) -> (Vec<Usage>, Vec<NodeUsage>) {
    let (mut requested, mut allocatable) = (Amounts::default(), Amounts::default());
    let of_node = |object: &Object| {
        let (node, filled) = (object.view::<Node>(), NodeInfo::in_cluster(object, cluster));
        requested.add(filled.requested());
        allocatable.add(&filled.allocatable);
        let label = |key| node.meta().labels().text(key).map(str::to_owned);
        NodeUsage {
            name: object.name().to_string(),
            group: label(NODE_GROUP_LABEL),
            zone: label(ZONE_LABEL),
            ready: node.is_ready(),
            cordoned: node.is_cordoned(),
            resources: Usage::of(filled.requested(), &filled.allocatable),
        }
    };
    let nodes = cluster.list(&Resource::NODES, "").map(of_node).collect();
    (Usage::of(&requested, &allocatable), nodes)
}

fn blocked_workloads(cluster: &Mirror, notices: &mut Vec<String>) -> Vec<Blocked> {
    let controllers: BTreeSet<&str> =
        towtank_controllers::controllers(None).iter().map(|controller| controller.name()).collect();
    let mut blocked = BTreeMap::new();
    for (plural, group, controller) in WORKLOADS {
        let objects: Vec<&Object> = cluster.list(&Resource::new(plural, group), "").collect();
        let is_run = controllers.contains(controller);
        if let Some(first) = objects.first().filter(|_| !is_run) {
            let stored = count(objects.len(), first.tree()["kind"].text());
            notices.push(format!("towtank has no {controller}, so no Pods are created or replaced for {stored}"));
        }
        for object in objects {
            let reason = if is_run {
                refusal(object)
            } else {
                wants_pods(object, cluster).then(|| format!("towtank has no {controller}"))
            };
            blocked.extend(reason.map(|reason| ((object.namespace().to_string(), workload(object, cluster)), reason)));
        }
    }
    blocked.into_iter().map(|((namespace, workload), reason)| Blocked { namespace, workload, reason }).collect()
}

fn refusal(workload: &Object) -> Option<String> {
    let failure = Condition::of(workload.tree(), "ReplicaFailure").filter(|failure| failure.is_true());
    failure.filter(|failure| failure.reason() == "FailedCreate").map(|failure| failure.message().into())
}

fn wants_pods(workload: &Object, cluster: &Mirror) -> bool {
    let tree = workload.tree();
    let was_handled = tree["status"].entries().values().any(|value| !value.is_zero());
    tree["spec"]["replicas"].as_int() != Some(0) && !was_handled && cluster.owned_by(workload.uid()).next().is_none()
}

/// One notice for each feature that kube-scheduler would have weighed for the Pods that were placed here.
fn placement_gaps(cluster: &Mirror, waits: &Waits, simulation: &Simulation) -> Vec<String> {
    let mut users = BTreeMap::<&str, usize>::new();
    for pod in cluster.list(&Resource::PODS, "").filter(|pod| waits.seconds(pod.key(), simulation.now()).is_some()) {
        not_modelled(pod.view()).into_iter().for_each(|feature| *users.entry(feature).or_default() += 1);
    }
    let notice = |(feature, pods)| {
        format!("the scheduler does not model {feature}, so Kubernetes might place {} otherwise", count(pods, "Pod"))
    };
    users.into_iter().map(notice).collect()
}
