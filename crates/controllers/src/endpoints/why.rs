//! `towtank why service/NAME`: why hints are on or off, and where kube-proxy sends requests.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::Serialize;
use towtank_model::Object;
use towtank_store::Mirror;

use super::hints::{self, Mode, Refusal};
use super::proxy::{Clients, Route, Rule, Traffic, slices_by_service};
use super::service::Service;
use super::shares::Shares;
use super::slice::{Endpoint, count_hints, endpoints_of};
use crate::Explanation;

const MOST_NAMES: usize = 4;
const MOST_ROUTES: usize = 10;

#[derive(Serialize)]
struct Why {
    service: String,
    families: Vec<Family>,
    notes: Vec<String>,
    routes: Vec<Route>,
    traffic: Option<Traffic>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Family {
    address_type: String,
    endpoints: usize,
    ready: usize,
    hints: bool,
    reason: String,
    /// Empty unless hints follow from shares.
    zones: Vec<Zone>,
}

#[derive(Serialize)]
struct Zone {
    zone: String,
    share: f64,
    ready: usize,
    ideal: f64,
    minimum: usize,
    hinted: usize,
}

/// `shares` are those that a sync would use, and `fresh` those that the Nodes would give now.
pub fn explain(object: &Object, shares: &Shares, fresh: &Shares, cluster: &Mirror) -> Explanation {
    let service: Service = object.view();
    let slices = slices_by_service(object.namespace(), cluster).remove(object.key()).unwrap_or_default();
    let family = |family: &str| {
        let slices = slices.iter().filter(|slice| slice.tree()["addressType"] == family);
        Family::of(service, family, &slices.flat_map(|slice| endpoints_of(slice)).collect::<Vec<_>>(), shares)
    };
    let mut traffic = Clients::of(cluster).send(object, &slices);
    let notes = [
        (service.is_external_name(), "It is an ExternalName, which DNS answers: it has no endpoints."),
        (service.cluster_ip() == "None", "It is headless, so kube-proxy takes no part and hints have no effect."),
        (
            Mode::of(service) == Mode::Auto && shares != fresh,
            "A Node's CPU or role has changed. That counts once a Node comes, goes, or changes readiness or zone.",
        ),
    ];
    Explanation::of(&Why {
        service: format!("{}/{}", object.namespace(), object.name()),
        families: service.families().map(family).collect(),
        notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect(),
        routes: traffic.as_mut().map(|traffic| std::mem::take(&mut traffic.routes)).unwrap_or_default(),
        traffic,
    })
}

impl Family {
    fn of(service: Service, family: &str, endpoints: &[Endpoint], shares: &Shares) -> Family {
        let ready: Vec<_> = endpoints.iter().copied().filter(|endpoint| endpoint.is_ready()).collect();
        let is_on_all = |has: fn(&Endpoint) -> bool| !ready.is_empty() && ready.iter().all(has);
        let hints = is_on_all(|it| !it.zone_hints().is_empty()) || is_on_all(|it| !it.node_hints().is_empty());
        let is_auto = service.selects_pods() && Mode::of(service) == Mode::Auto;
        Family {
            address_type: family.to_owned(),
            endpoints: endpoints.len(),
            ready: ready.len(),
            hints,
            reason: if is_auto { auto_reason(&ready, hints, shares) } else { plain_reason(service, &ready, hints) },
            zones: if is_auto { zones(&ready, shares) } else { Vec::new() },
        }
    }
}

fn zones(ready: &[Endpoint], shares: &Shares) -> Vec<Zone> {
    let (quotas, hinted) = (shares.quotas(ready.len()), count_hints(ready.iter().copied()));
    let homes = ready.iter().filter_map(|endpoint| endpoint.zone()).filter(|_| !quotas.is_empty());
    let names: BTreeSet<&str> = quotas.keys().map(|zone| zone.as_str()).chain(homes).collect();
    let zone = |name: &str| Zone {
        zone: name.to_owned(),
        share: quotas.get(name).map_or(0.0, |quota| quota.share),
        ready: ready.iter().filter(|endpoint| endpoint.zone() == Some(name)).count(),
        ideal: quotas.get(name).map_or(0.0, |quota| quota.ideal),
        minimum: quotas.get(name).map_or(0, |quota| quota.minimum),
        hinted: hinted.get(name).copied().unwrap_or_default(),
    };
    names.into_iter().map(zone).collect()
}

fn auto_reason(ready: &[Endpoint], has_hints: bool, shares: &Shares) -> String {
    let quotas = shares.quotas(ready.len());
    let minimums = hints::minimums(&quotas);
    match (Refusal::of(&quotas, ready.len()), shares) {
        _ if has_hints => {
            format!("the zones need at least {minimums} endpoints to keep each within 20% of an even load")
        }
        (_, Shares::IncompleteNode(node)) => format!("Node {node} has no zone or no allocatable CPU"),
        (_, Shares::TooFewZones) => "fewer than two zones have Ready Nodes outside the control plane".to_owned(),
        (Some(Refusal::FewerThanZones { zones, .. }), _) => format!("each of the {zones} zones needs a ready endpoint"),
        (Some(_), _) => format!("the zones need at least {minimums} endpoints to keep each within 20% of an even load"),
        (None, _) => match ready.iter().find(|endpoint| endpoint.zone().is_none()).and_then(|it| it.pod()) {
            Some(pod) => {
                format!("{pod} had no zone at the last sync; the next comes when the Service or a Pod changes")
            }
            None => {
                "the Nodes now allow them, but no sync comes until the Service or one of its Pods changes".to_owned()
            }
        },
    }
}

fn plain_reason(service: Service, ready: &[Endpoint], has_hints: bool) -> String {
    match (service.traffic_distribution(), hints::annotation(service)) {
        _ if !service.selects_pods() => "it selects no Pods, so hints are up to whoever writes its slices".to_owned(),
        (Some(distribution), _) if has_hints => {
            format!("trafficDistribution {distribution} hints each endpoint for where it is, whatever the load")
        }
        (Some(_), _) if ready.is_empty() => "only ready endpoints get them".to_owned(),
        (Some(distribution), _) => format!("trafficDistribution is {distribution}, but an endpoint has no zone"),
        (None, Some((name, value))) => format!("{name} is {value:?}, and only \"Auto\" or \"auto\" turns them on"),
        (None, None) => "it sets neither trafficDistribution nor service.kubernetes.io/topology-mode".to_owned(),
    }
}

impl Display for Why {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for family in &self.families {
            write!(formatter, "Service {} {family}", self.service)?;
        }
        self.notes.iter().try_for_each(|note| writeln!(formatter, "{note}"))?;
        if !self.routes.is_empty() {
            writeln!(formatter, "kube-proxy sends requests:")?;
        }
        self.routes.iter().take(MOST_ROUTES).try_for_each(|route| writeln!(formatter, "  {route}"))?;
        if self.routes.len() > MOST_ROUTES {
            writeln!(formatter, "  and from {} more places", self.routes.len() - MOST_ROUTES)?;
        }
        let Some((traffic, load)) = self.traffic.as_ref().and_then(|it| Some((it, it.most_loaded.as_ref()?))) else {
            return Ok(());
        };
        let crossing = traffic.cross_zone_share.map(|share| format!("{:.0}% cross zones and ", share * 100.0));
        writeln!(
            formatter,
            "If Nodes send in proportion to their CPU, {}{} gets the most: {:.0}%, or {:.2} times an even load.",
            crossing.unwrap_or_default(),
            load.endpoint,
            load.share * 100.0,
            load.times_even
        )
    }
}

impl Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Family { address_type, endpoints, ready, reason, .. } = self;
        writeln!(formatter, "has {ready} of {endpoints} {address_type} endpoints ready.")?;
        writeln!(formatter, "Hints are {}: {reason}.", if self.hints { "on" } else { "off" })?;
        let Some(width) = self.zones.iter().map(|zone| zone.zone.len().max("ZONE".len())).max() else { return Ok(()) };
        writeln!(formatter, "  {:width$}  CPU SHARE  READY  IDEAL  MINIMUM  HINTED", "ZONE")?;
        self.zones.iter().try_for_each(|Zone { zone, share, ready, ideal, minimum, hinted }| {
            let percent = share * 100.0;
            writeln!(formatter, "  {zone:width$}  {percent:8.1}%  {ready:5}  {ideal:5.2}  {minimum:7}  {hinted:6}")
        })
    }
}

impl Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.node, &self.zone) {
            (Some(node), _) => write!(formatter, "from Node {node} ")?,
            (None, Some(zone)) => write!(formatter, "from zone {zone} ")?,
            (None, None) => write!(formatter, "from Nodes without a zone ")?,
        }
        let which = match self.rule {
            Rule::Local if self.endpoints.is_empty() => {
                return write!(formatter, "nowhere, on Nodes with no endpoint: internalTrafficPolicy is Local");
            }
            _ if self.endpoints.is_empty() => return write!(formatter, "nowhere: no endpoint is ready"),
            Rule::NodeHints | Rule::ZoneHints => "hinted for it",
            Rule::AllReady => "ready",
            Rule::Terminating => "terminating but still serving",
            Rule::Local => "on it",
        };
        let (named, others) = self.endpoints.split_at(self.endpoints.len().min(MOST_NAMES));
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        write!(formatter, "to the {} {which}: {}{more}", self.endpoints.len(), named.join(", "))
    }
}
