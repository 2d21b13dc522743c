//! A Pod as plugins see it, and the rule for what it requests.

use std::collections::BTreeMap;

use towtank_model::views::{Condition, Container, Pod};
use towtank_model::{Map, Quantity, Value};

use crate::Amounts;
use crate::amounts::quantities;

/// A Pod or a Pod template, with its sums done once.
#[derive(Debug)]
pub struct PodInfo {
    tree: Value,
    pub priority: i64,
    /// What the Pod takes from a node, itself included as one of `pods`.
    pub requests: Amounts,
    /// The same with stand-ins for missing requests, which is how the Pod weighs in its node's score.
    pub weight: Amounts,
}

impl PodInfo {
    pub fn new(tree: &Value) -> PodInfo {
        let pod = Pod(tree);
        let pod_level = pod.spec().requests();
        let requests = sum_requests(pod, pod_level, &[]);
        let is_sized_whole = pod_level.keys().any(|name| is_pod_level(name));
        let mut stand_ins = stand_ins().to_vec();
        stand_ins.retain(|(name, _)| !(is_sized_whole && requests.contains_key(name)));
        PodInfo {
            tree: tree.clone(),
            priority: pod.spec().priority(),
            weight: to_amounts(sum_requests(pod, pod_level, &stand_ins)),
            requests: to_amounts(requests),
        }
    }

    pub fn view(&self) -> Pod<'_> {
        Pod(&self.tree)
    }

    /// How the Pod weighs while it is being placed. kube-scheduler 1.34 overlooks pod-level requests here.
    pub(crate) fn incoming_weight(&self) -> Amounts {
        let is_sized_whole = !self.view().spec().requests().is_empty();
        if is_sized_whole {
            to_amounts(sum_requests(self.view(), &Map::new(), &stand_ins()))
        } else {
            self.weight.clone()
        }
    }
}

/// Exact, because Kubernetes rounds a Pod's sum and not each container's part.
type Sums<'a> = BTreeMap<&'a str, Quantity>;

/// What a container that names no request counts as, so that such Pods do not all pile onto one node.
fn stand_ins() -> [(&'static str, Quantity); 2] {
    [("cpu", Quantity::from_millis(100)), ("memory", Quantity::from_bytes(200 << 20))]
}

fn is_pod_level(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory") || resource.starts_with("hugepages-")
}

fn to_amounts(sums: Sums) -> Amounts {
    sums.into_iter().chain([("pods", Quantity::from_units(1))]).collect()
}

fn add<'a>(sums: &mut Sums<'a>, more: impl IntoIterator<Item = (&'a str, Quantity)>) {
    for (name, quantity) in more {
        sums.entry(name).and_modify(|sum| *sum = *sum + quantity).or_insert(quantity);
    }
}

fn raise<'a>(sums: &mut Sums<'a>, floors: impl IntoIterator<Item = (&'a str, Quantity)>) {
    for (name, floor) in floors {
        sums.entry(name).and_modify(|sum| *sum = floor.max(*sum)).or_insert(floor);
    }
}

/// The most that runs at once: all containers and sidecars, or one init container with the sidecars before it.
fn sum_requests<'a>(pod: Pod<'a>, pod_level: &'a Map, stand_ins: &[(&'a str, Quantity)]) -> Sums<'a> {
    let granted = Granted::of(pod);
    let requests_of = |container: Container<'a>, is_resizable: bool| {
        let mut requests = granted.requests(container, is_resizable);
        for (name, stand_in) in stand_ins {
            requests.entry(name).or_insert(*stand_in);
        }
        requests
    };
    let (mut running, mut init_peak) = (Sums::new(), Sums::new());
    for container in pod.spec().init_containers() {
        let requests = requests_of(container, container.is_sidecar());
        if container.is_sidecar() {
            add(&mut running, requests);
        } else {
            let with_sidecars = |(name, own)| (name, running.get(name).map_or(own, |sidecars| *sidecars + own));
            raise(&mut init_peak, requests.into_iter().map(with_sidecars));
        }
    }
    for container in pod.spec().containers() {
        add(&mut running, requests_of(container, true));
    }
    raise(&mut running, init_peak);
    running.extend(quantities(pod_level).filter(|(name, _)| is_pod_level(name)));
    add(&mut running, quantities(pod.spec().overhead()));
    running
}

/// What the kubelet has given each container, which differs from the spec while a Pod is being resized.
struct Granted<'a> {
    statuses: BTreeMap<&'a str, &'a Value>,
    is_resize_refused: bool,
}

impl<'a> Granted<'a> {
    fn of(pod: Pod<'a>) -> Granted<'a> {
        let statuses = pod.container_statuses().chain(pod.init_container_statuses());
        let sized = statuses.filter(|status| !status.0["resources"].is_null());
        let resize = Condition::of(pod.0, "PodResizePending");
        Granted {
            statuses: sized.map(|status| (status.name(), status.0)).collect(),
            is_resize_refused: resize.is_some_and(|resize| resize.reason() == "Infeasible"),
        }
    }

    fn requests(&self, container: Container<'a>, is_resizable: bool) -> Sums<'a> {
        let status = self.statuses.get(container.name()).filter(|_| is_resizable);
        let asked = (status.is_none() || !self.is_resize_refused).then(|| container.requests());
        let held = status.map(|status| [&status["resources"]["requests"], &status["allocatedResources"]]);
        let mut requests = Sums::new();
        for list in asked.into_iter().chain(held.into_iter().flatten().map(Value::entries)) {
            raise(&mut requests, quantities(list));
        }
        requests
    }
}
