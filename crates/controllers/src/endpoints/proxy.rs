//! Which endpoints kube-proxy would use from where, and the traffic that follows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use towtank_model::{Key, Object, Resource, Str, Value};
use towtank_store::Mirror;

use super::service::Service;
use super::shares::{counted_cpu, zone_of};
use super::slice::{Endpoint, endpoints_of, service_of};

/// Where requests come from: each Ready Node outside the control plane, in proportion to its allocatable CPU.
pub struct Clients {
    /// The zone is empty for a Node without one.
    nodes: FxHashMap<Str, (Str, f64)>,
    cpu_by_zone: BTreeMap<Str, f64>,
}

/// What becomes of the requests that Nodes send to a Service's first port at its cluster IP. Shares are from 0 to 1.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traffic {
    pub namespace: String,
    pub name: String,
    pub ready_endpoints: usize,
    /// Whether kube-proxy finds hints on every ready endpoint.
    pub hints: bool,
    /// `None` if a Node or an endpoint that takes part has no zone, or if nothing is delivered.
    pub cross_zone_share: Option<f64>,
    /// Requests that find no endpoint.
    pub dropped_share: f64,
    pub most_loaded: Option<Load>,
    #[serde(skip)]
    pub(super) routes: Vec<Route>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Load {
    /// The Pod, or else the address.
    pub endpoint: String,
    pub share: f64,
    /// How many times its even part that is.
    pub times_even: f64,
}

/// The endpoints that some of one zone's Nodes use.
#[derive(Debug, Serialize)]
pub struct Route {
    pub zone: Option<String>,
    /// Set for a Node that has endpoints of its own; the zone's route then covers its other Nodes.
    pub node: Option<String>,
    pub rule: Rule,
    pub endpoints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    NodeHints,
    ZoneHints,
    AllReady,
    Terminating,
    Local,
}

/// Every slice of a namespace, or of all if it is empty, whoever manages it.
pub(super) fn slices_by_service<'a>(namespace: &str, cluster: &'a Mirror) -> FxHashMap<Key, Vec<&'a Object>> {
    let mut by_service = FxHashMap::<Key, Vec<_>>::default();
    for slice in cluster.list(&Resource::ENDPOINT_SLICES, namespace) {
        service_of(slice).into_iter().for_each(|service| by_service.entry(service).or_default().push(slice));
    }
    by_service
}

impl Clients {
    pub fn of(cluster: &Mirror) -> Clients {
        let mut clients = Clients { nodes: FxHashMap::default(), cpu_by_zone: BTreeMap::new() };
        for node in cluster.list(&Resource::NODES, "") {
            let Some(cpu) = counted_cpu(node).filter(|cpu| *cpu > 0) else { continue };
            let zone = zone_of(node).unwrap_or_default();
            *clients.cpu_by_zone.entry(zone.clone()).or_default() += cpu as f64;
            clients.nodes.insert(node.name().clone(), (zone, cpu as f64));
        }
        clients
    }

    /// Each Service that selects Pods and that kube-proxy serves, in key order.
    pub fn traffic(&self, cluster: &Mirror) -> Vec<Traffic> {
        let slices = slices_by_service("", cluster);
        let services = cluster.list(&Resource::SERVICES, "").filter(|service| service.view::<Service>().selects_pods());
        services
            .filter_map(|service| self.send(service, slices.get(service.key()).map_or(&[], Vec::as_slice)))
            .collect()
    }

    /// `None` for a Service without a cluster IP.
    pub(super) fn send(&self, object: &Object, slices: &[&Object]) -> Option<Traffic> {
        let service = Some(object.view::<Service>()).filter(|service| !service.is_headless())?;
        let port = service.ports().first()?["name"].text();
        let serves = |slice: &&&Object| {
            let has_port = slice.tree()["ports"].items().iter().any(|served| served["name"].text() == port);
            has_port && slice.tree()["addressType"] == service.first_family()
        };
        let mut endpoints: Vec<_> = slices.iter().filter(serves).flat_map(|slice| endpoints_of(slice)).collect();
        endpoints.sort_by_key(|endpoint| label(*endpoint));
        let choices = Choices::among(&endpoints, service.internal_traffic_policy() == "Local");
        let mut flow = Flow { endpoints: &endpoints, loads: vec![0.0; endpoints.len()], ..Flow::default() };
        let mut remaining = self.cpu_by_zone.clone();
        for (node, chosen) in &choices.by_node {
            let Some((zone, cpu)) = self.nodes.get(*node) else { continue };
            *remaining.entry(zone.clone()).or_default() -= cpu;
            flow.add(zone, Some(node), *cpu, if choices.is_local { Rule::Local } else { Rule::NodeHints }, chosen);
        }
        for (zone, cpu) in remaining.iter().filter(|(_, cpu)| **cpu > 0.0) {
            let (rule, chosen) = choices.for_zone(zone);
            flow.add(zone, None, *cpu, rule, chosen);
        }
        Some(flow.sum_up(object, &choices))
    }
}

fn label(endpoint: Endpoint<'_>) -> &str {
    endpoint.pod().or_else(|| endpoint.addresses().next()).unwrap_or_default()
}

/// Places in the list of endpoints, by the name of a Node or a zone.
type Places<'a> = BTreeMap<&'a str, Vec<usize>>;

struct Choices<'a> {
    is_local: bool,
    ready: Vec<usize>,
    draining: Vec<usize>,
    by_node: Places<'a>,
    by_zone: Places<'a>,
}

impl<'a> Choices<'a> {
    fn among(endpoints: &[Endpoint<'a>], is_local: bool) -> Choices<'a> {
        let (ready, mut draining): (Vec<_>, Vec<_>) = (0..endpoints.len()).partition(|at| endpoints[*at].is_ready());
        draining.retain(|at| endpoints[*at].is_serving() && endpoints[*at].is_terminating());
        let group = |places: &[usize], names: &dyn Fn(Endpoint<'a>) -> Vec<&'a str>| {
            let mut groups = Places::new();
            for at in places {
                names(endpoints[*at]).into_iter().for_each(|name| groups.entry(name).or_default().push(*at));
            }
            groups
        };
        let hinted = |hints: fn(Endpoint<'a>) -> &'a [Value]| {
            let is_complete = !is_local && ready.iter().all(|at| !hints(endpoints[*at]).is_empty());
            let names = |endpoint| hints(endpoint).iter().map(|hint| hint["name"].text()).collect();
            if is_complete { group(&ready, &names) } else { Places::new() }
        };
        let (mut by_node, by_zone) = (hinted(Endpoint::node_hints), hinted(Endpoint::zone_hints));
        if is_local {
            // A Node's ready endpoints come second, and so replace its draining ones.
            for places in [&draining, &ready] {
                by_node.extend(group(places, &|endpoint| endpoint.node().into_iter().collect()));
            }
        }
        Choices { is_local, ready, draining, by_node, by_zone }
    }

    /// The choice of a Node that has no endpoints of its own.
    fn for_zone(&self, zone: &str) -> (Rule, &[usize]) {
        match self.by_zone.get(zone) {
            _ if self.is_local => (Rule::Local, &[]),
            Some(hinted) => (Rule::ZoneHints, hinted),
            None if self.ready.is_empty() => (Rule::Terminating, &self.draining),
            None => (Rule::AllReady, &self.ready),
        }
    }
}

/// Traffic so far, in the millicores that send it.
#[derive(Default)]
struct Flow<'a> {
    endpoints: &'a [Endpoint<'a>],
    loads: Vec<f64>,
    sent: f64,
    dropped: f64,
    crossing: f64,
    lacks_zone: bool,
    routes: Vec<Route>,
}

impl Flow<'_> {
    fn add(&mut self, zone: &str, node: Option<&str>, cpu: f64, rule: Rule, chosen: &[usize]) {
        self.sent += cpu;
        self.dropped += if chosen.is_empty() { cpu } else { 0.0 };
        for at in chosen {
            let (part, destination) = (cpu / chosen.len() as f64, self.endpoints[*at].zone());
            self.loads[*at] += part;
            self.crossing += if destination == Some(zone) { 0.0 } else { part };
            self.lacks_zone |= zone.is_empty() || destination.is_none();
        }
        let endpoints = chosen.iter().map(|at| label(self.endpoints[*at]).to_owned()).collect();
        let zone = Some(zone.to_owned()).filter(|zone| !zone.is_empty());
        self.routes.push(Route { zone, node: node.map(str::to_owned), rule, endpoints });
    }

    fn sum_up(self, service: &Object, choices: &Choices) -> Traffic {
        // Rounded, so that the order of additions decides no tie and leaves no noise in a report.
        let part = |amount: f64, whole: f64| (amount / whole.max(1.0) * 1e6).round() / 1e6;
        let delivered = self.sent - self.dropped;
        let usable = if choices.ready.is_empty() { &choices.draining } else { &choices.ready };
        let loads = self.loads.iter().enumerate().rev().filter(|(_, load)| **load > 0.0);
        let most_loaded = loads.max_by(|left, right| part(*left.1, self.sent).total_cmp(&part(*right.1, self.sent)));
        Traffic {
            namespace: service.namespace().to_string(),
            name: service.name().to_string(),
            ready_endpoints: choices.ready.len(),
            hints: !choices.is_local && (choices.by_zone.len() + choices.by_node.len() > 0),
            cross_zone_share: (delivered > 0.0 && !self.lacks_zone).then(|| part(self.crossing, self.sent)),
            dropped_share: part(self.dropped, self.sent),
            most_loaded: most_loaded.map(|(at, load)| Load {
                endpoint: label(self.endpoints[at]).to_owned(),
                share: part(*load, self.sent),
                times_even: part(load * usable.len() as f64, delivered),
            }),
            routes: self.routes,
        }
    }
}
