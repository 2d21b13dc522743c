//! What one metric proposes. A demand is shared equally among the ready Pods.

use towtank_model::views::{Container, Phase, Pod};
use towtank_model::{Quantity, Timestamp, Value, resources, value};

use super::target::Target;
use super::warm_up::is_warming_up;

const TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Resource,
    ContainerResource,
    Pods,
    Object,
    External,
}

const SORTS: [(Sort, &str, &str); 5] = [
    (Sort::Resource, "Resource", "resource"),
    (Sort::ContainerResource, "ContainerResource", "containerResource"),
    (Sort::Pods, "Pods", "pods"),
    (Sort::Object, "Object", "object"),
    (Sort::External, "External", "external"),
];

#[derive(Clone, Copy)]
pub struct Metric<'a> {
    sort: Sort,
    /// The `type`, and the field that goes with it.
    pub type_name: &'static str,
    field: &'static str,
    source: &'a Value,
}

pub struct Proposal {
    pub replicas: i64,
    /// Its entry in `currentMetrics`.
    pub status: Value,
}

/// What some Pods use and request together, in thousandths.
#[derive(Clone, Copy, Default)]
struct Share {
    pods: i128,
    usage: i128,
    requests: i128,
}

impl std::ops::Add for Share {
    type Output = Share;

    fn add(self, other: Share) -> Share {
        Share {
            pods: self.pods + other.pods,
            usage: self.usage + other.usage,
            requests: self.requests + other.requests,
        }
    }
}

impl<'a> Metric<'a> {
    pub fn read(spec: &'a Value) -> Option<Metric<'a>> {
        let (sort, type_name, field) = SORTS.into_iter().find(|(_, name, _)| spec["type"] == *name)?;
        Some(Metric { sort, type_name, field, source: &spec[field] })
    }

    pub fn name(self) -> &'a str {
        self.source["name"].as_str().unwrap_or(self.source["metric"]["name"].text())
    }

    fn target(self, field: &str) -> Option<i64> {
        self.source["target"][field].text().parse().ok().map(Quantity::millis)
    }

    fn utilization(self) -> Option<i64> {
        self.source["target"]["averageUtilization"].as_int().filter(|_| self.is_resource())
    }

    fn is_resource(self) -> bool {
        matches!(self.sort, Sort::Resource | Sort::ContainerResource)
    }

    /// As conditions and Events name it.
    pub fn description(self) -> String {
        let name = self.name();
        match self.sort {
            Sort::Resource | Sort::ContainerResource if self.utilization().is_none() => format!("{name} resource"),
            Sort::Resource => format!("{name} resource utilization (percentage of request)"),
            Sort::ContainerResource => format!("{name} container resource utilization (percentage of request)"),
            Sort::Pods => format!("pods metric {name}"),
            Sort::Object if self.target("averageValue").is_none() => {
                format!("{} metric {name}", self.source["describedObject"]["kind"].text())
            }
            Sort::Object | Sort::External => format!("external metric {name}(nil)"),
        }
    }

    /// How the summary of all metrics starts this one's failure.
    pub fn failure_prefix(self) -> String {
        match self.sort {
            Sort::Resource => format!("failed to get {} resource metric value", self.name()),
            Sort::ContainerResource => {
                format!("failed to get {} container metric value", self.source["container"].text())
            }
            Sort::Pods | Sort::Object => format!("failed to get {} metric value", self.field),
            Sort::External => format!("failed to get {} external metric value", self.name()),
        }
    }

    /// `total` is the demand, or why there is none.
    pub fn propose(
        self,
        total: Result<i64, &str>,
        target: &Target,
        pods: &[Pod],
        now: Timestamp,
    ) -> Result<Proposal, String> {
        let total = total.map_err(|cause| self.unavailable(cause, target));
        let outcome = total.and_then(|total| match self.sort {
            _ if pods.is_empty() => Err("no pods returned by selector while calculating replica count".into()),
            Sort::Object | Sort::External => Ok(self.propose_for_whole(total, target, pods)),
            _ => self.propose_for_pods(total, target.replicas, pods, now),
        });
        let (replicas, current) = outcome.map_err(|cause| match self.utilization() {
            Some(_) => format!("failed to get {} utilization: {cause}", self.name()),
            None if self.is_resource() => format!("failed to get {} usage: {cause}", self.name()),
            None => cause,
        })?;
        let (mut source, mut status) = (self.source.clone(), value!({"type": self.type_name}));
        source.remove("target");
        source.set("current", current);
        status.set(self.field, source);
        Ok(Proposal { replicas, status })
    }

    /// What a cluster without a metrics server says, unless `cause` is given.
    fn unavailable(self, cause: &str, target: &Target) -> String {
        const NOT_FOUND: &str = "the server could not find the requested resource";
        let (name, namespace) = (self.name(), target.object.namespace());
        let custom =
            "unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered";
        match self.sort {
            _ if !cause.is_empty() => cause.into(),
            Sort::Resource | Sort::ContainerResource => format!(
                "unable to get metrics for resource {name}: unable to fetch metrics from resource metrics API: {NOT_FOUND} (get pods.metrics.k8s.io)"
            ),
            Sort::Pods => format!("unable to get metric {name}: {custom}"),
            Sort::Object => {
                let [kind, object] = ["kind", "name"].map(|field| self.source["describedObject"][field].text());
                format!("unable to get metric {name}: {kind} on {namespace} {object}/{custom}")
            }
            Sort::External => format!(
                "unable to get external metric {namespace}/{name}/nil: unable to fetch metrics from external metrics API: {NOT_FOUND} (get {name}.external.metrics.k8s.io)"
            ),
        }
    }

    fn propose_for_whole(self, total: i64, target: &Target, pods: &[Pod]) -> (i64, Value) {
        let Some(average) = self.target("averageValue") else {
            let ratio = total as f64 / self.target("value").unwrap_or(1) as f64;
            let ready = pods.iter().filter(|pod| pod.phase() == Phase::Running && pod.is_ready()).count();
            let replicas = if is_tolerated(ratio) { target.replicas } else { (ratio * ready as f64).ceil() as i64 };
            return (replicas, value!({"value": Quantity::from_millis(total)}));
        };
        let (needed, present) = (total as f64 / average as f64, target.present.max(1) as f64);
        let is_steady = is_tolerated(total as f64 / (average as f64 * present));
        let current = value!({"averageValue": Quantity::from_millis((total as f64 / present).ceil() as i64)});
        (if is_steady { target.present } else { needed.ceil() as i64 }, current)
    }

    fn propose_for_pods(self, total: i64, replicas: i64, pods: &[Pod], now: Timestamp) -> Result<(i64, Value), String> {
        let live = || pods.iter().copied().filter(|pod| !pod.meta().is_deleting() && !pod.is_terminal());
        let each = total / live().filter(|pod| pod.is_ready()).count().max(1) as i64;
        let (mut counted, mut unready) = (Share::default(), Share::default());
        for pod in live() {
            let share = Share { pods: 1, usage: 0, requests: self.request(pod)? };
            if pod.phase() == Phase::Pending || self.is_cpu() && is_warming_up(pod, now) {
                unready = unready + share;
            } else {
                counted =
                    counted + Share { usage: if pod.is_ready() { self.capped(each, pod).into() } else { 0 }, ..share };
            }
        }
        if counted.pods == 0 {
            return Err("did not receive metrics for targeted pods (pods might be unready)".into());
        }
        if self.utilization().is_some() && counted.requests == 0 {
            return Err("no metrics returned matched known pods".into());
        }
        // Pods that are on their way count as idle, so that they are not asked for twice.
        let is_damped = unready.pods > 0 && self.ratio(counted) > 1.0;
        let basis = if is_damped { counted + unready } else { counted };
        let (ratio, current) = (self.ratio(basis), self.current(counted));
        let proposed = if is_tolerated(ratio) { replicas } else { (ratio * basis.pods as f64).ceil() as i64 };
        Ok((if is_damped && (ratio < 1.0 || proposed < replicas) { replicas } else { proposed }, current))
    }

    fn is_cpu(self) -> bool {
        self.is_resource() && self.name() == "cpu"
    }

    /// A Pod cannot use more cpu than its limit.
    fn capped(self, usage: i64, pod: Pod) -> i64 {
        let limit = self.is_cpu().then(|| resources::pod_limit(pod, "cpu")).flatten();
        limit.filter(|limit| !limit.is_zero()).map_or(usage, |limit| usage.min(limit.millis()))
    }

    fn request(self, pod: Pod) -> Result<i128, String> {
        let (resource, only) = (self.name(), self.source["container"].as_str());
        let amount = |requests: &towtank_model::Map| {
            Some(i128::from(requests.text(resource)?.parse::<Quantity>().ok()?.millis()))
        };
        if self.utilization().is_none() {
            return Ok(0);
        }
        if let Some(whole) = amount(pod.spec().requests()).filter(|_| only.is_none()) {
            return Ok(whole);
        }
        let containers = pod.spec().lasting_containers();
        let missing = |container: Container| {
            format!("missing request for {resource} in container {} of Pod {}", container.name(), pod.meta().name())
        };
        let chosen = containers.filter(|container| only.is_none_or(|only| only == container.name()));
        chosen.map(|container| amount(container.requests()).ok_or_else(|| missing(container))).sum()
    }

    fn ratio(self, share: Share) -> f64 {
        match self.utilization() {
            Some(percent) => (share.usage * 100 / share.requests) as f64 / percent as f64,
            None => (share.usage / share.pods) as f64 / self.target("averageValue").unwrap_or(1) as f64,
        }
    }

    fn current(self, share: Share) -> Value {
        let average = (share.usage / share.pods) as i64;
        let is_bytes = self.is_resource() && self.name() == "memory";
        let average = if is_bytes { Quantity::from_bytes(average / 1000) } else { Quantity::from_millis(average) };
        let percent = self.utilization().map(|_| (share.usage * 100 / share.requests).min(i32::MAX.into()) as i64);
        let mut current = value!({"averageValue": average});
        current.set("averageUtilization", percent);
        current
    }
}

fn is_tolerated(ratio: f64) -> bool {
    (1.0 - TOLERANCE..=1.0 + TOLERANCE).contains(&ratio)
}
