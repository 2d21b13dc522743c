//! What an object uses of a ResourceQuota.

use std::cell::LazyCell;

use crate::resources::{is_extended, is_huge_pages, pod_limit, quality_of_service, sum_requests};
use crate::selector::Requirement;
use crate::views::storage::{Claim, attributes_classes};
use crate::views::{Pod, Read};
use crate::{Duration, Quantity, Resource, Str, Timestamp, Value, time, value};

/// A quota's spec, read once.
pub struct Quota {
    /// The names in `spec.hard` that measure something.
    lines: Vec<Line>,
    /// The key of each is a scope's name.
    scopes: Vec<Requirement>,
}

struct Line {
    name: Str,
    resource: Resource,
    measure: Measure,
}

enum Measure {
    Count,
    ActivePods,
    Request(Str),
    Limit(Str),
    /// Of one class, or of all.
    Claims(Option<Str>),
    Storage(Option<Str>),
    NodePorts,
    LoadBalancers,
}

impl Line {
    fn read(name: &Str) -> Option<Line> {
        const CLAIMS: Resource = Resource::PERSISTENT_VOLUME_CLAIMS;
        let is_compute = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
        let of_class = name.split_once(".storageclass.storage.k8s.io/");
        let (class, plain) = of_class.map_or((None, name.as_str()), |(class, plain)| (Some(class.into()), plain));
        let requested = name.strip_prefix("requests.");
        let (resource, measure) = match plain {
            "persistentvolumeclaims" => (CLAIMS, Measure::Claims(class)),
            "requests.storage" => (CLAIMS, Measure::Storage(class)),
            _ if class.is_some() => return None,
            "pods" => (Resource::PODS, Measure::ActivePods),
            "services.nodeports" => (Resource::SERVICES, Measure::NodePorts),
            "services.loadbalancers" => (Resource::SERVICES, Measure::LoadBalancers),
            "configmaps" | "replicationcontrollers" | "resourcequotas" | "secrets" | "services" => {
                (Resource::new(name, ""), Measure::Count)
            }
            "count/events" | "count/events.events.k8s.io" => return None,
            _ if name.starts_with("count/") => (Resource::new(name.strip_prefix("count/")?, ""), Measure::Count),
            _ if name.starts_with("limits.") => {
                (Resource::PODS, Measure::Limit(name.strip_prefix("limits.").filter(|name| is_compute(name))?.into()))
            }
            _ => {
                let bare = requested.unwrap_or(name);
                let is_known = is_compute(bare) || is_huge_pages(bare) || requested.is_some_and(is_extended);
                (Resource::PODS, Measure::Request(is_known.then_some(bare)?.into()))
            }
        };
        Some(Line { name: name.clone(), resource, measure })
    }
}

impl Quota {
    pub fn new(spec: &Value) -> Quota {
        Quota::limiting(spec, &spec["hard"])
    }

    /// A ResourceQuota as admission sees it: a limit holds once the controller has copied it to the status.
    pub fn enforced(tree: &Value) -> Quota {
        Quota::limiting(&tree["spec"], &tree["status"]["hard"])
    }

    fn limiting(spec: &Value, hard: &Value) -> Quota {
        let plain = spec["scopes"].items().iter().map(|scope| value!({"key": scope, "operator": "Exists"}));
        let selected = spec["scopeSelector"]["matchExpressions"]
            .items()
            .iter()
            .map(|term| value!({"key": &term["scopeName"], "operator": &term["operator"], "values": &term["values"]}));
        Quota {
            lines: hard.entries().keys().filter_map(Line::read).collect(),
            scopes: plain.chain(selected).filter_map(|term| Requirement::from_expression(&term)).collect(),
        }
    }

    /// Each name that measures something, with the resource whose objects it measures.
    pub fn lines(&self) -> impl Iterator<Item = (&Str, &Resource)> {
        self.lines.iter().map(|line| (&line.name, &line.resource))
    }

    pub fn covers(&self, resource: &Resource, tree: &Value) -> bool {
        self.scopes.iter().all(|scope| is_in_scope(scope, resource, tree))
    }

    /// What an object of the quota's namespace uses at `now`, by the names of `spec.hard`.
    pub fn usage(&self, resource: &Resource, tree: &Value, now: Timestamp) -> Vec<(&Str, Quantity)> {
        if !self.covers(resource, tree) {
            return Vec::new();
        }
        let (pod, claim, one) = (Pod(tree), Claim(tree), Quantity::from_units(1));
        let is_active = LazyCell::new(|| !pod.is_terminal() && stops_counting_at(pod).is_none_or(|end| now < end));
        let requests = LazyCell::new(|| sum_requests(pod, pod.spec().requests(), &[]));
        let is_of = |class: &Option<Str>| class.as_ref().is_none_or(|class| class == claim.class());
        let amount = |measure: &Measure| match measure {
            Measure::Count => Some(one),
            Measure::ActivePods | Measure::Request(_) | Measure::Limit(_) if !*is_active => None,
            Measure::ActivePods => Some(one),
            Measure::Request(name) => requests.get(name.as_str()).copied(),
            Measure::Limit(name) => pod_limit(pod, name),
            Measure::Claims(class) => is_of(class).then_some(one),
            Measure::Storage(class) => is_of(class).then(|| storage(claim)),
            Measure::NodePorts => Some(Quantity::from_units(node_ports(&tree["spec"]))),
            Measure::LoadBalancers => (tree["spec"]["type"] == "LoadBalancer").then_some(one),
        };
        let lines = self.lines.iter().filter(|line| line.resource == *resource);
        lines.filter_map(|line| Some((&line.name, amount(&line.measure)?))).collect()
    }
}

/// A deleted Pod that lingers, as on a lost Node, is let off one more grace period after its own.
pub fn stops_counting_at(pod: Pod) -> Option<Timestamp> {
    Some(time::after(pod.meta().deleted_at()?, Duration::from_secs(pod.meta().deletion_grace_seconds()?)))
}

fn is_in_scope(scope: &Requirement, resource: &Resource, tree: &Value) -> bool {
    let spec = &tree["spec"];
    match scope.key.as_str() {
        "VolumeAttributesClass" if *resource == Resource::PERSISTENT_VOLUME_CLAIMS => {
            let mut named = attributes_classes(tree).peekable();
            if named.peek().is_none() { scope.accepts(None) } else { named.any(|class| scope.accepts(Some(class))) }
        }
        _ if *resource != Resource::PODS => false,
        "Terminating" => !spec["activeDeadlineSeconds"].is_null(),
        "NotTerminating" => spec["activeDeadlineSeconds"].is_null(),
        "BestEffort" => quality_of_service(spec) == "BestEffort",
        "NotBestEffort" => quality_of_service(spec) != "BestEffort",
        "PriorityClass" => scope.accepts(spec["priorityClassName"].as_str()),
        "CrossNamespacePodAffinity" => crosses_namespaces(&spec["affinity"]),
        _ => false,
    }
}

fn crosses_namespaces(affinity: &Value) -> bool {
    [&affinity["podAffinity"], &affinity["podAntiAffinity"]].into_iter().any(|side| {
        let preferred = side["preferredDuringSchedulingIgnoredDuringExecution"].items().iter();
        let required = side["requiredDuringSchedulingIgnoredDuringExecution"].items().iter();
        let mut terms = required.chain(preferred.map(|weighted| &weighted["podAffinityTerm"]));
        terms.any(|term| !term["namespaces"].is_zero() || !term["namespaceSelector"].is_null())
    })
}

/// In whole bytes. A claim that has shrunk its request still pays for what it was given.
fn storage(claim: Claim) -> Quantity {
    let size = claim.size().max(Quantity::read(&claim.0["status"]["allocatedResources"]["storage"]));
    size + (Quantity::from_units(size.units()) - size)
}

fn node_ports(spec: &Value) -> i64 {
    let allocates = spec["allocateLoadBalancerNodePorts"].as_bool() != Some(false);
    let is_exposed = matches!(spec["type"].text(), "NodePort" | "LoadBalancer");
    spec["ports"].items().iter().map(|port| i64::from(is_exposed && (allocates || !port["nodePort"].is_zero()))).sum()
}
