//! Picks a workload to grow, and a size at which it needs new Nodes.

use std::collections::BTreeMap;

use towtank_autoscaler::{NODE_GROUP_LABEL, NodeGroup};
use towtank_model::resources::{containers_total, quantities, sum_requests};
use towtank_model::selector::LabelSelector;
use towtank_model::views::{Node, Pod, Taint};
use towtank_model::{Object, Quantity, Resource, Seed, Str, Timestamp, Value};
use towtank_store::Store;

/// A starting point should play in moments.
const MOST_ADDED_PODS: i64 = 20_000;

/// In thousandths, by resource.
type Amounts = BTreeMap<Str, i64>;

pub struct Surge {
    /// Such as `deployment/web`.
    pub workload: String,
    pub namespace: Str,
    pub usual: i64,
    pub peak: i64,
    pub group: Str,
    pub new_nodes: usize,
}

pub fn find(store: &Store, groups: &[NodeGroup]) -> Option<Surge> {
    let growable = groups.iter().filter(|group| group.size < group.max);
    let templates: Vec<(&NodeGroup, Value)> = growable
        .map(|group| (group, group.new_node(&group.name, group.zones.first(), 0, Timestamp::UNIX_EPOCH, Seed(1))))
        .collect();
    let (deployments, sets) = (store.snapshot(&Resource::DEPLOYMENTS), store.snapshot(&Resource::REPLICA_SETS));
    let lone_sets = sets.list("").filter(|set| set.meta().controller().is_none());
    let mut workloads: Vec<&Object> = deployments.list("").chain(lone_sets).collect();
    workloads.retain(|workload| !workload.meta().is_deleting());
    // Of equally good ones the largest, as it takes fewest Pods to fill a Node.
    workloads.sort_by_cached_key(|workload| (drawbacks(workload, store), -needs(workload).get("cpu").unwrap_or(&0)));
    let usage = Usage::of(store);
    workloads.into_iter().find_map(|workload| {
        templates.iter().find_map(|(group, template)| size_up(workload, group, Node(template), &usage, store))
    })
}

fn pod_of(workload: &Object) -> Pod<'_> {
    Pod(&workload.tree()["spec"]["template"])
}

/// What would make more replicas a poor test of the autoscaler, worst first.
fn drawbacks(workload: &Object, store: &Store) -> [bool; 7] {
    let (spec, status) = (pod_of(workload).spec(), &workload.tree()["status"]);
    let has_volume = |kind: &str| spec.volumes().iter().any(|volume| volume.get(kind).is_some());
    let has_host_port =
        spec.containers().flat_map(|container| container.ports()).any(|port| !port["hostPort"].is_zero());
    let is_required = |affinity: &Value| !affinity["requiredDuringSchedulingIgnoredDuringExecution"].is_zero();
    let is_constrained = spec.affinity().entries().values().any(is_required) || !spec.0["nodeName"].is_zero();
    let has_scaler =
        (store.snapshot(&Resource::new("horizontalpodautoscalers", "autoscaling")).list(workload.namespace()))
            .any(|scaler| scaler.tree()["spec"]["scaleTargetRef"]["name"] == workload.name().as_str());
    let has_quota = store.snapshot(&Resource::RESOURCE_QUOTAS).list(workload.namespace()).next().is_some();
    [
        has_scaler || has_quota,
        is_constrained || has_host_port || spec.uses_host_network() || has_volume("persistentVolumeClaim"),
        // It would preempt others instead of waiting.
        spec.0["priorityClassName"].text().starts_with("system-"),
        needs(workload).len() == 1,
        workload.namespace() == "kube-system",
        has_volume("emptyDir") || has_volume("hostPath"),
        status.get("updatedReplicas").is_some_and(|updated| *updated != status["replicas"]),
    ]
}

/// A Pod's request defaults to its limit, which a template does not show.
fn needs(workload: &Object) -> Amounts {
    let totals = ["limits", "requests"].into_iter().flat_map(|side| containers_total(pod_of(workload).spec().0, side));
    let mut needs: Amounts = totals.map(|(resource, amount)| (resource, amount.millis())).collect();
    needs.insert("pods".into(), Quantity::from_units(1).millis());
    needs.retain(|_, amount| *amount > 0);
    needs
}

/// What is requested on each Node.
#[derive(Default)]
struct Usage {
    by_all: BTreeMap<Str, Amounts>,
    by_daemons: BTreeMap<Str, Amounts>,
}

impl Usage {
    fn of(store: &Store) -> Usage {
        let mut usage = Usage::default();
        for pod in store.snapshot(&Resource::PODS).list("").map(Object::view::<Pod>).filter(|pod| !pod.is_terminal()) {
            let is_daemon = pod.meta().controller().is_some_and(|owner| matches!(owner.kind(), "DaemonSet" | "Node"));
            let mut requests = sum_requests(pod, pod.spec().requests(), &[]);
            requests.insert("pods", Quantity::from_units(1));
            for sums in [Some(&mut usage.by_all), is_daemon.then_some(&mut usage.by_daemons)].into_iter().flatten() {
                let sums = sums.entry(pod.node_name().into()).or_default();
                for (resource, amount) in &requests {
                    let sum = sums.entry((*resource).into()).or_default();
                    *sum = sum.saturating_add(amount.millis());
                }
            }
        }
        usage
    }
}

fn size_up(workload: &Object, group: &NodeGroup, template: Node, usage: &Usage, store: &Store) -> Option<Surge> {
    let (pod, needs, nodes) = (pod_of(workload), needs(workload), store.snapshot(&Resource::NODES));
    let member = nodes.list("").find(|node| node.meta().labels().text(NODE_GROUP_LABEL) == Some(&group.name));
    let each_new = room(pod, &needs, template, member.and_then(|member| usage.by_daemons.get(member.name())));
    if each_new == 0 {
        return None;
    }
    let free = nodes.list("").map(|node| room(pod, &needs, node.view(), usage.by_all.get(node.name()))).sum::<i64>();
    let new_nodes = (group.size / 10).max(2).min(group.max - group.size);
    let usual = workload.tree()["spec"]["replicas"].as_int().unwrap_or(1);
    Some(Surge {
        workload: format!("{}/{}", workload.tree()["kind"].text().to_lowercase(), workload.name()),
        namespace: workload.key().namespace.clone(),
        usual,
        peak: usual + (free + each_new * new_nodes as i64).min(MOST_ADDED_PODS),
        group: group.name.clone(),
        new_nodes,
    })
}

/// About how many more such Pods a Node takes: affinities are not looked at.
fn room(pod: Pod, needs: &Amounts, node: Node, used: Option<&Amounts>) -> i64 {
    let repels = |taint: Taint| {
        taint.effect() != "PreferNoSchedule" && !pod.spec().tolerations().any(|toleration| toleration.tolerates(taint))
    };
    let is_selected = LabelSelector::from_labels(pod.spec().node_selector()).matches(node.meta().labels());
    if !is_selected || node.is_cordoned() || node.taints().any(repels) {
        return 0;
    }
    let offered: BTreeMap<&str, Quantity> = quantities(node.allocatable()).collect();
    let fitting = |(resource, need): (&Str, &i64)| {
        let offered = offered.get(resource.as_str()).map_or(0, |amount| amount.millis());
        offered.saturating_sub(used.and_then(|used| used.get(resource)).copied().unwrap_or(0)) / need
    };
    needs.iter().map(fitting).min().unwrap_or(0).clamp(0, MOST_ADDED_PODS)
}
