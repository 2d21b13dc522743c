//! Topology hints: which zone, or Node, each endpoint is to serve.

use std::collections::BTreeMap;
use std::fmt;

use towtank_model::views::{TOPOLOGY_HINTS_ANNOTATION, TOPOLOGY_MODE_ANNOTATION};
use towtank_model::{Str, Value, value};

use super::packing::Draft;
use super::service::Service;
use super::shares::{CountsByZone, Quota, Shares};
use super::slice::Endpoint;

/// The first that is present decides.
const ANNOTATIONS: [&str; 2] = [TOPOLOGY_HINTS_ANNOTATION, TOPOLOGY_MODE_ANNOTATION];

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Off,
    Auto,
    SameZone,
    SameNode,
}

impl Mode {
    pub fn of(service: Service) -> Mode {
        match (annotation(service), service.traffic_distribution()) {
            (Some((_, "Auto" | "auto")), _) => Mode::Auto,
            (_, Some("PreferClose" | "PreferSameZone")) => Mode::SameZone,
            (_, Some("PreferSameNode")) => Mode::SameNode,
            _ => Mode::Off,
        }
    }
}

pub fn annotation(service: Service<'_>) -> Option<(&'static str, &str)> {
    ANNOTATIONS.into_iter().find_map(|name| Some((name, service.meta().annotations().text(name)?)))
}

/// Why `Auto` gives no hints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NoShares,
    FewerThanZones { endpoints: usize, zones: usize },
    Overload { endpoints: usize, zones: usize },
    EndpointWithoutZone,
}

impl Refusal {
    /// The refusal, if any, that numbers alone decide.
    pub fn of(quotas: &BTreeMap<Str, Quota>, endpoints: usize) -> Option<Refusal> {
        match quotas.len() {
            0 => Some(Refusal::NoShares),
            zones if endpoints < zones => Some(Refusal::FewerThanZones { endpoints, zones }),
            zones => (minimums(quotas) > endpoints).then_some(Refusal::Overload { endpoints, zones }),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::NoShares => formatter
                .write_str("Insufficient Node information: allocatable CPU or zone not specified on one or more nodes"),
            Refusal::FewerThanZones { endpoints, zones } => {
                write!(formatter, "Insufficient number of endpoints ({endpoints} endpoints, {zones} zones)")
            }
            Refusal::Overload { endpoints, zones } => write!(
                formatter,
                "Unable to allocate minimum required endpoints to each zone without exceeding overload threshold \
                 ({endpoints} endpoints, {zones} zones)"
            ),
            Refusal::EndpointWithoutZone => formatter.write_str("One or more endpoints do not have a zone specified"),
        }
    }
}

pub fn minimums(quotas: &BTreeMap<Str, Quota>) -> usize {
    quotas.values().map(|quota| quota.minimum).sum()
}

fn hint(endpoint: &mut Value, zone: Option<&Value>, node: Option<&Value>) {
    let mut hints = Value::Null;
    for (field, name) in [("forZones", zone), ("forNodes", node)] {
        if let Some(name) = name {
            hints.set(field, value!([{"name": name}]));
        }
    }
    if *endpoint.get("hints").unwrap_or(&Value::Null) != hints {
        endpoint.set("hints", hints);
    }
}

pub fn remove(drafts: &mut [Draft]) {
    let hinted = drafts.iter_mut().filter(|draft| draft.untouched().is_none_or(|slice| slice.has_hints));
    hinted.flat_map(Draft::rewrite).for_each(|endpoint| hint(endpoint, None, None));
}

/// Hints each ready endpoint for where it is.
pub fn keep_close(draft: &mut Draft, mode: Mode) {
    for endpoint in draft.rewrite() {
        let place = |field| endpoint.get(field).filter(|_| Endpoint(endpoint).is_ready()).cloned();
        let (zone, node) = (place("zone"), place("nodeName").filter(|_| mode == Mode::SameNode));
        hint(endpoint, zone.as_ref(), node.as_ref());
    }
}

/// Shares one family's ready endpoints out among the zones. After a refusal the hints have yet to be removed.
pub fn allocate(drafts: &mut [Draft], shares: &Shares) -> Result<CountsByZone, Refusal> {
    let is_ready = |endpoint: &Value| Endpoint(endpoint).is_ready();
    let count = |draft: &Draft| draft.endpoints().iter().filter(|endpoint| is_ready(endpoint)).count();
    let ready = drafts.iter().map(|draft| draft.untouched().map_or_else(|| count(draft), |slice| slice.ready)).sum();
    let quotas = shares.quotas(ready);
    if let Some(refusal) = Refusal::of(&quotas, ready) {
        return Err(refusal);
    }
    let mut hinted = keep_what_fits(drafts, &quotas, ready - minimums(&quotas));
    let mut open = Vec::new();
    for endpoint in drafts.iter_mut().filter_map(|draft| draft.rewritten.as_mut()).flatten() {
        if is_ready(endpoint) {
            let zone = endpoint.get("zone").ok_or(Refusal::EndpointWithoutZone)?.to_str();
            *hinted.entry(zone.clone()).or_default() += 1;
            open.push((zone, endpoint));
        } else {
            hint(endpoint, None, None);
        }
    }
    let (mut giving, mut receiving) = moves(&quotas, &hinted);
    for (mut zone, endpoint) in open {
        if let Some(left) = giving.get_mut(&zone).filter(|left| **left > 0)
            && let Some(receiver) = receiving.pop()
        {
            *left -= 1;
            *hinted.entry(zone).or_default() -= 1;
            *hinted.entry(receiver.clone()).or_default() += 1;
            zone = receiver;
        }
        hint(endpoint, Some(&zone.into()), None);
    }
    Ok(hinted)
}

/// Counts the hints of the untouched slices that may keep theirs, and opens the others for rewriting.
fn keep_what_fits(drafts: &mut [Draft], quotas: &BTreeMap<Str, Quota>, spare: usize) -> CountsByZone {
    let mut kept = CountsByZone::new();
    for draft in drafts {
        let fits = |(zone, count): (&Str, &usize)| {
            quotas.get(zone).is_some_and(|quota| kept.get(zone).unwrap_or(&0) + count <= quota.minimum + spare)
        };
        match draft.untouched().and_then(|slice| slice.hinted.as_ref()).filter(|hinted| hinted.iter().all(fits)) {
            Some(hinted) => hinted.iter().for_each(|(zone, count)| *kept.entry(zone.clone()).or_default() += count),
            None => drop(draft.rewrite()),
        }
    }
    kept
}

/// How many hints each zone gives up, and the zone that gets each of them.
fn moves(quotas: &BTreeMap<Str, Quota>, hinted: &CountsByZone) -> (CountsByZone, Vec<Str>) {
    let surplus =
        |(zone, quota): (&Str, &Quota)| (zone.clone(), *hinted.get(zone).unwrap_or(&0) as f64 - quota.target());
    let (mut over, mut under): (Vec<_>, Vec<_>) = quotas.iter().map(surplus).partition(|(_, surplus)| *surplus > 0.0);
    let (mut giving, mut receiving) = (CountsByZone::new(), Vec::new());
    while let Some((giver, most)) = over.iter_mut().max_by(|left, right| left.1.total_cmp(&right.1))
        && let Some((receiver, least)) = under.iter_mut().min_by(|left, right| left.1.total_cmp(&right.1))
        && most.min(-*least) >= 0.5
        && most.max(-*least) >= 1.0
    {
        *most -= 1.0;
        *least += 1.0;
        *giving.entry(giver.clone()).or_default() += 1;
        receiving.push(receiver.clone());
    }
    (giving, receiving)
}
