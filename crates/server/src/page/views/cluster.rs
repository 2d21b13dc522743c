//! The cluster at a glance.

use std::collections::BTreeSet;

use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::resources::is_extended;
use towtank_model::{Object, Resource, Str};
use towtank_scheduler::{Amounts, NodeInfo, ResourceName, format_amount};
use towtank_views::{Health, Tone, badge, count, meter, nothing, number, section, tile};

use super::controls::{Search, choice};
use super::node_map::{self, Filled, Load, MOST_CARDS, health, share, zone};
use super::{Titled, events, pending};
use crate::page::look::Look;
use crate::page::place::Place;
use crate::page::sizes::group_of;

const LATEST_EVENTS: usize = 8;

/// Every Node's load, with the Pods of the Nodes that get a card.
async fn loads(look: &Look<'_>, shown: &[&Object]) -> FxHashMap<Str, Load> {
    let carded = if shown.len() <= MOST_CARDS { shown } else { &[] };
    let carded: FxHashSet<Str> = carded.iter().map(|node| node.name().clone()).collect();
    let load = move |node: &NodeInfo| (node.name.clone(), Load::of(node, carded.contains(&node.name)));
    look.with_nodes(move |nodes| nodes.iter().map(&load).collect()).await
}

fn filled<'a>(nodes: &[&'a Object], loads: &'a FxHashMap<Str, Load>) -> Vec<Filled<'a>> {
    nodes.iter().filter_map(|node| Some(Filled { node, load: loads.get(node.name())? })).collect()
}

/// These Nodes by zone and group.
pub async fn map_of(look: &Look<'_>, nodes: &[&Object]) -> Markup {
    node_map::draw(filled(nodes, &loads(look, nodes).await), "")
}

pub async fn view(look: &Look<'_>) -> Titled {
    let (place, search, nodes) = (look.place, Search::of(look.place), look.all(&Resource::NODES));
    let (mut zones, mut groups, mut unwell) = (BTreeSet::new(), BTreeSet::new(), 0);
    let mut shown = Vec::new();
    for node in nodes.list("") {
        let (zone, group, health) = (zone(node), group_of(node), health(node));
        zones.insert(zone);
        groups.insert(group);
        unwell += usize::from(matches!(health, Health::Failed | Health::NotReady));
        let fits = |(name, own): (&str, &str)| place.get(name).is_empty() || place.get(name) == own;
        if search.finds(node) && [("zone", zone), ("group", group), ("state", health.label())].into_iter().all(fits) {
            shown.push(node);
        }
    }
    let loads = loads(look, &shown).await;
    let mut whole = Load::default();
    for load in nodes.list("").filter_map(|node| loads.get(node.name())) {
        whole.requested.add(&load.requested);
        whole.allocatable.add(&load.allocatable);
    }
    let offered: Vec<ResourceName> = whole.allocatable.iter().map(|(resource, _)| resource).collect();
    let (unplaced, now) = (look.unplaced_pods(), look.page.api.now());
    let filters = html! {
        (choice(place, ["zone", "Zone", "any"], zones))
        (choice(place, ["group", "Group", "any"], groups))
        (choice(place, ["state", "State", "any"], [Health::Ready, Health::Cordoned, Health::Failed, Health::NotReady].map(Health::label)))
        (choice(place, ["fill", "Filled by", "the fullest"], offered.iter().map(ResourceName::as_str)))
    };
    let map = html! {
        @if nodes.count() == 0 {
            (nothing(html! { "There are no Nodes yet. " a href="new?kind=Node" { "Add a Node" } ", or " a href="snapshot" { "import a snapshot" } "." }))
        } @else {
            (search.form(place, filters))
            @if shown.len() < nodes.count() {
                p #matches.faint {
                    (number(shown.len() as f64)) " of " (count(nodes.count(), "Node")) " match. "
                    @if !place.get("q").is_empty() {
                        a href=(Place::at("pods").with("q", place.get("q")).link()) { "Search the Pods for this" }
                    }
                }
            }
            (node_map::draw(filled(&shown, &loads), place.get("fill")))
        }
    };
    let events = look.page.census.lock().events(look.page.api.store());
    let content = html! {
        h1.unseen { "Cluster" }
        dl.tiles.glance {
            (tile("Nodes", number(nodes.count() as f64), html! {
                @if unwell > 0 { (badge(Tone::Bad, format!("{} down", number(unwell as f64)))) } @else if nodes.count() > 0 { "all ready" }
            }))
            (tile("Pods on Nodes", number(whole.requested.pods as f64), html! {
                @if unplaced.is_empty() { "none pending" } @else { (badge(Tone::Warning, format!("{} pending", number(unplaced.len() as f64)))) }
            }))
            @for resource in offered.iter().filter(|name| matches!(name.as_str(), "cpu" | "memory") || is_extended(name.as_str())).take(4) {
                (usage_tile(resource, &whole.requested, &whole.allocatable))
            }
        }
        @if unplaced.iter().any(|pod| pending::is_waiting(pod, now)) {
            (section("pending", "Pending Pods, by cause", pending::by_cause(look, &unplaced).await))
        }
        (section("nodes", "Nodes", map))
        (section("events", "Latest Events", events::list(look, &events[..events.len().min(LATEST_EVENTS)], true)))
    };
    ("Cluster".into(), content)
}

pub fn usage_tile(resource: &ResourceName, requested: &Amounts, allocatable: &Amounts) -> Markup {
    let (name, share) = (resource.as_str(), share(requested, allocatable, resource));
    let label = match resource {
        ResourceName::Cpu => "CPU",
        ResourceName::Memory => "Memory",
        ResourceName::Pods => "Places for Pods",
        _ => name,
    };
    let show = |amounts: &Amounts| match amounts.get(resource) {
        millicores @ 100_000.. if *resource == ResourceName::Cpu => number(millicores as f64 / 1000.0),
        amount => format_amount(name, amount),
    };
    let (requested, allocatable) = (show(requested), show(allocatable));
    let verb = if *resource == ResourceName::Pods { "taken" } else { "requested" };
    let value = html! { ((share * 100.0) as usize) "% " small { (verb) } };
    tile(label, value, html! { (meter(share)) (requested) " of " (allocatable) })
}
