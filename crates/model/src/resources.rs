//! The classes of compute resource, and how much of each a Pod asks for.

use std::collections::BTreeMap;

use crate::views::{Condition, Container, Pod, PodSpec, Read};
use crate::{Map, Quantity, Str, Value};

/// Exact, because Kubernetes rounds a Pod's sum and not each container's part.
pub type Sums<'a> = BTreeMap<&'a str, Quantity>;

pub fn quantities(list: &Map) -> impl Iterator<Item = (&str, Quantity)> {
    list.iter().map(|(name, amount)| (name.as_str(), Quantity::read(amount)))
}

pub fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

pub fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Whether a container's limit may exceed its request.
pub fn can_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// A device plugin's resource, such as `example.com/gpu`.
pub fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.") && crate::names::qualified_name(name).is_empty()
}

pub fn is_pod_level(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

/// The most that the containers ask for at any one time. `side` is `requests` or `limits`.
pub fn containers_total(spec: &Value, side: &str) -> BTreeMap<Str, Quantity> {
    let (mut running, mut peak) = (BTreeMap::<Str, Quantity>::new(), BTreeMap::<Str, Quantity>::new());
    let starting = PodSpec(spec).init_containers().map(|container| (container, container.is_sidecar()));
    for (container, stays) in starting.chain(PodSpec(spec).containers().map(|container| (container, true))) {
        for (name, amount) in container.0["resources"][side].entries() {
            let total = Quantity::read(amount) + running.get(name).copied().unwrap_or_default();
            peak.entry(name.clone()).and_modify(|most| *most = total.max(*most)).or_insert(total);
            if stays {
                running.insert(name.clone(), total);
            }
        }
    }
    peak
}

pub fn quality_of_service(spec: &Value) -> &'static str {
    let containers = PodSpec(spec).containers().chain(PodSpec(spec).init_containers());
    let holders = containers.filter(|_| spec["resources"].is_null());
    let (mut asks, mut is_guaranteed) = (false, true);
    for holder in holders.chain(spec.get("resources").map(|_| Container(spec))) {
        for name in ["cpu", "memory"] {
            let [request, limit] = [holder.requests(), holder.limits()]
                .map(|side| side.get(name).map(Quantity::read).filter(|amount| *amount > Quantity::default()));
            asks |= request.is_some() || limit.is_some();
            is_guaranteed &= limit.is_some() && request == limit;
        }
    }
    match (asks, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, true) => "Guaranteed",
        (true, false) => "Burstable",
    }
}

/// A Pod's limit on one resource. The overhead counts only where there is a limit.
pub fn pod_limit(pod: Pod, resource: &str) -> Option<Quantity> {
    let whole = pod.spec().limits().get(resource).filter(|_| is_pod_level(resource)).map(Quantity::read);
    let limit = whole.or_else(|| containers_total(pod.spec().0, "limits").remove(resource))?;
    let overhead = pod.spec().overhead().get(resource).filter(|_| !limit.is_zero());
    Some(limit + overhead.map(Quantity::read).unwrap_or_default())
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
/// `stand_ins` count for a container that names no such request.
pub fn sum_requests<'a>(pod: Pod<'a>, pod_level: &'a Map, stand_ins: &[(&'a str, Quantity)]) -> Sums<'a> {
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

/// Then the spec's requests do not count, only what the kubelet has given.
pub fn is_resize_refused(pod: Pod) -> bool {
    Condition::of(pod.0, "PodResizePending").is_some_and(|resize| resize.reason() == "Infeasible")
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
        Granted {
            statuses: sized.map(|status| (status.name(), status.0)).collect(),
            is_resize_refused: is_resize_refused(pod),
        }
    }

    fn requests(&self, container: Container<'a>, is_resizable: bool) -> Sums<'a> {
        let status = self.statuses.get(container.name()).filter(|_| is_resizable);
        let asked = (status.is_none() || !self.is_resize_refused).then(|| container.requests());
        let held = status.map(|status| [&status["resources"]["requests"], &status["allocatedResources"]]);
        let held = held.into_iter().flatten().map(Value::entries).filter(|held| Some(*held) != asked);
        let mut requests = Sums::new();
        for list in asked.into_iter().chain(held) {
            raise(&mut requests, quantities(list));
        }
        requests
    }
}
