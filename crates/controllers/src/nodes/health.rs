//! The answer to `towtank why node/NAME`.

use std::fmt;

use serde::Serialize;
use towtank_model::time;
use towtank_model::views::Node;

use super::failure::{failed_at, has_failed, is_left_as_exported, noticed_at, readiness, zone_of};
use super::taints::{eviction_key, is_evicting};
use super::zones::{LARGEST_SMALL_ZONE, Zone, ZoneState, Zones, zone_key};
use crate::Explanation;

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(skip)]
    name: &'a str,
    health: Health<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Health<'a> {
    ready: &'a str,
    failed_at: Option<String>,
    unknown_at: Option<String>,
    eviction: Eviction,
    zone: Option<&'a str>,
    zone_state: ZoneState,
    zone_nodes: usize,
    zone_unready_nodes: usize,
    seconds_between_taints: Option<i64>,
}

#[derive(Clone, Copy, Serialize)]
enum Eviction {
    NotNeeded,
    LeftAsExported,
    Tainted,
    Queued,
    HaltedInZone,
    HaltedEverywhere,
}

impl Eviction {
    fn of(node: Node, zone: &Zone, zones: &Zones) -> Eviction {
        match eviction_key(node) {
            None => Eviction::NotNeeded,
            _ if is_left_as_exported(node) => Eviction::LeftAsExported,
            _ if is_evicting(node) => Eviction::Tainted,
            _ if zones.are_all_down() => Eviction::HaltedEverywhere,
            _ if zone.interval().is_none() => Eviction::HaltedInZone,
            _ => Eviction::Queued,
        }
    }
}

pub fn explain(node: Node, zones: &Zones) -> Option<Explanation> {
    let zone = zones.get(&zone_key(node))?;
    let failure = failed_at(node).filter(|_| has_failed(node));
    let health = Health {
        ready: readiness(node).unwrap_or("Unknown"),
        failed_at: failure.map(time::format),
        unknown_at: failure.map(noticed_at).map(time::format),
        eviction: Eviction::of(node, zone, zones),
        zone: zone_of(node),
        zone_state: zone.state(),
        zone_nodes: zone.ready + zone.unready,
        zone_unready_nodes: zone.unready,
        seconds_between_taints: zone.interval().filter(|_| !zones.are_all_down()).map(|interval| interval.as_secs()),
    };
    Some(Explanation::of(&Answer { name: node.meta().name(), health }))
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Health { ready, zone_nodes, zone_unready_nodes, .. } = self.health;
        writeln!(formatter, "Node {} is {}.", self.name, if ready == "True" { "Ready" } else { "not Ready" })?;
        if let (Some(failed), Some(unknown)) = (&self.health.failed_at, &self.health.unknown_at) {
            writeln!(formatter, "It failed at {failed}, which makes its conditions Unknown from {unknown}.")?;
        }
        let fate = match self.health.eviction {
            Eviction::NotNeeded => return Ok(()),
            Eviction::LeftAsExported => "It was exported so, and keeps its taints and its Pods.".to_owned(),
            Eviction::Tainted => {
                "It has its NoExecute taint: Pods are evicted as their tolerations run out.".to_owned()
            }
            Eviction::Queued => {
                let seconds = self.health.seconds_between_taints.unwrap_or_default();
                format!("It waits for its NoExecute taint, which one Node of its zone gets every {seconds}s.")
            }
            Eviction::HaltedInZone => format!(
                "Nothing is evicted, as most of its zone is down and the zone has no more than {LARGEST_SMALL_ZONE} Nodes."
            ),
            Eviction::HaltedEverywhere => "Nothing is evicted, as no Node of the cluster is Ready.".to_owned(),
        };
        let place = self.health.zone.map_or_else(|| "without a zone".to_owned(), |zone| format!("in zone {zone}"));
        writeln!(formatter, "Nodes {place} that are not Ready: {zone_unready_nodes} of {zone_nodes}.\n{fate}")
    }
}
