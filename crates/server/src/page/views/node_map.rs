//! Nodes by zone and group: a card for each of a few, and a square for each of many.

use std::collections::BTreeMap;

use maud::{Markup, html};
use towtank_controllers::{has_failed, zone_of};
use towtank_model::resources::is_extended;
use towtank_model::views::Node;
use towtank_model::{Key, Object, Resource};
use towtank_scheduler::{Amounts, NodeInfo, ResourceName};
use towtank_views::{Cell, Health, Tone, badge, count, meter, node_map};

use super::controls::link;
use crate::page::place::path;
use crate::page::sizes::group_of;

pub const MOST_CARDS: usize = 36;
const MOST_PODS_ON_A_CARD: usize = 6;
const MOST_ZONES: usize = 30;
const MOST_GROUPS_IN_A_ZONE: usize = 40;

#[derive(Default)]
pub struct Load {
    pub requested: Amounts,
    pub allocatable: Amounts,
    /// The largest few.
    pods: Vec<Key>,
}

pub struct Filled<'a> {
    pub node: &'a Object,
    pub load: &'a Load,
}

impl Load {
    pub fn of(node: &NodeInfo, with_pods: bool) -> Load {
        let mut pods = if with_pods { node.pods().to_vec() } else { Vec::new() };
        pods.sort_by_cached_key(|pod| (-pod.requests.cpu, pod.view().meta().name().to_owned()));
        let pods = pods.iter().take(MOST_PODS_ON_A_CARD).map(|pod| Resource::PODS.key_of(pod.view().0)).collect();
        Load { requested: node.requested().clone(), allocatable: node.allocatable.clone(), pods }
    }

    fn share(&self, resource: &ResourceName) -> f64 {
        share(&self.requested, &self.allocatable, resource)
    }
}

pub fn share(requested: &Amounts, allocatable: &Amounts, resource: &ResourceName) -> f64 {
    match allocatable.get(resource) {
        0 => requested.get(resource).min(1) as f64,
        whole => requested.get(resource) as f64 / whole as f64,
    }
}

pub fn zone(node: &Object) -> &str {
    zone_of(node.view()).unwrap_or_default()
}

pub fn health(node: &Object) -> Health {
    match node.view::<Node>() {
        node if !node.is_ready() => Health::NotReady,
        node if has_failed(node) => Health::Failed,
        node if node.is_cordoned() => Health::Cordoned,
        _ => Health::Ready,
    }
}

pub fn health_badge(health: Health) -> Markup {
    badge([Tone::Good, Tone::Warning, Tone::Bad, Tone::Bad][health as usize], health.label())
}

/// Squares are filled by `resource`, or by each Node's fullest if that is empty.
pub fn draw(nodes: Vec<Filled>, resource: &str) -> Markup {
    let (total, resource) = (nodes.len(), (!resource.is_empty()).then(|| ResourceName::new(resource)));
    let mut zones = BTreeMap::<&str, BTreeMap<&str, Vec<Filled>>>::new();
    for filled in nodes {
        zones.entry(zone(filled.node)).or_default().entry(group_of(filled.node)).or_default().push(filled);
    }
    // Shorter names first, so that node-2 comes before node-10.
    zones
        .values_mut()
        .flat_map(BTreeMap::values_mut)
        .for_each(|nodes| nodes.sort_by_key(|filled| filled.node.name().len()));
    let columns = (if total > 600 { 40 } else { 20 }) * (3 / zones.len().clamp(1, 3));
    let is_cut = zones.len() > MOST_ZONES || zones.values().any(|groups| groups.len() > MOST_GROUPS_IN_A_ZONE);
    html! {
        div #zones.zones {
            @for (zone, groups) in zones.iter().take(MOST_ZONES) {
                div id={ "in-" (path(&[zone])) } {
                    h3 {
                        @if zone.is_empty() { "No zone" } @else { "Zone " (zone) }
                        span.faint { " · " (count(groups.values().map(Vec::len).sum(), "Node")) }
                    }
                    @for (group, nodes) in groups.iter().take(MOST_GROUPS_IN_A_ZONE) {
                        div.block id={ "in-" (path(&[zone])) "/" (path(&[group])) } {
                            h4 {
                                @if group.is_empty() { "No group" } @else { "Group " a href=(path(&["groups", group])) { (group) } }
                                span.faint { " · " (count(nodes.iter().map(|filled| filled.load.requested.pods as usize).sum(), "Pod")) }
                            }
                            @if total <= MOST_CARDS {
                                div.cards { @for filled in nodes { (card(filled, resource.as_ref())) } }
                            } @else {
                                (node_map(&nodes.iter().map(|filled| cell(filled, resource.as_ref())).collect::<Vec<_>>(), columns))
                            }
                        }
                    }
                }
            }
        }
        @if total > MOST_CARDS {
            p.faint {
                "A square is a Node, filled by what its Pods request. " span.bad { "✕" } " is down and " span.bad { "–" } " cordoned. "
                "Filter to " (MOST_CARDS) " Nodes or fewer to see their Pods."
                @if is_cut { " There are more zones or groups than are drawn." }
            }
        }
    }
}

fn cell<'a>(Filled { node, load }: &Filled<'a>, resource: Option<&ResourceName>) -> Cell<'a> {
    let fullest = || load.requested.iter().map(|(resource, _)| load.share(&resource)).fold(0.0, f64::max);
    let share = resource.map_or_else(fullest, |resource| load.share(resource));
    Cell { name: node.name(), percent_full: (share * 100.0) as usize, health: health(node) }
}

fn card(Filled { node, load }: &Filled, resource: Option<&ResourceName>) -> Markup {
    let extended = load.allocatable.iter().map(|(name, _)| name).filter(|name| is_extended(name.as_str())).take(2);
    let usual = [ResourceName::Cpu, ResourceName::Memory].into_iter().chain(extended);
    let resources: Vec<ResourceName> = resource.map_or_else(|| usual.collect(), |chosen| vec![chosen.clone()]);
    let others = (load.requested.pods as usize).saturating_sub(load.pods.len());
    html! {
        div.card id={ "node-" (node.name().as_str()) } {
            div.row.spread { b { (link(node.key())) } @if health(node) != Health::Ready { (health_badge(health(node))) } }
            @for resource in &resources {
                div.fill {
                    span title=(resource.as_str()) { (resource.as_str().rsplit('/').next().unwrap_or_default()) }
                    (meter(load.share(resource)))
                    span.number { ((load.share(resource) * 100.0) as usize) "%" }
                }
            }
            ul.chips {
                @for pod in &load.pods { li { (link(pod)) } }
                @if others > 0 { li.faint { "and " (others) " more" } }
            }
        }
    }
}
