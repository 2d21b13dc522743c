//! A Service: its hints, and where each zone's requests go.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use serde_json::Value as Json;
use towtank_engine::Explanation;
use towtank_model::views::SERVICE_NAME_LABEL;
use towtank_model::{Object, Resource};
use towtank_store::Snapshot;
use towtank_views::{Tone, badge, meter, number, section, table, tile};

use crate::page::look::Look;

const MOST_ROUTES: usize = 30;
const MOST_ZONES: usize = 12;

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn percent(share: Option<f64>) -> String {
    share.map_or("unknown".into(), |share| format!("{:.0}%", share * 100.0))
}

/// By the name that a route gives an endpoint: its Pod's, or else its address.
fn zones_of_endpoints<'a>(slices: &'a Snapshot, service: &'a Object) -> BTreeMap<&'a str, &'a str> {
    let is_own = |slice: &&Object| slice.meta().labels().text(SERVICE_NAME_LABEL) == Some(service.name());
    let endpoints = slices.list(service.namespace()).filter(is_own).flat_map(|slice| slice.tree()["endpoints"].items());
    let names = endpoints.flat_map(|endpoint| {
        let names = endpoint["addresses"].items().iter().chain([&endpoint["targetRef"]["name"]]);
        names.map(|name| (name.text(), endpoint["zone"].text()))
    });
    names.collect()
}

pub fn parts(look: &Look, service: &Object, why: &Explanation) -> Markup {
    let field = |name| why.fields.get(name).unwrap_or(&Json::Null);
    let (traffic, routes, slices) = (field("traffic"), items(field("routes")), look.all(&Resource::ENDPOINT_SLICES));
    let zone_of = zones_of_endpoints(&slices, service);
    let zones: Vec<&str> = BTreeSet::from_iter(zone_of.values().copied()).into_iter().take(MOST_ZONES).collect();
    let label = |zone: &str| if zone.is_empty() { "no zone".into() } else { format!("zone {zone}") };
    let row = |route: &Json| {
        let (from, endpoints) = (route["zone"].as_str().unwrap_or_default(), items(&route["endpoints"]));
        let reached: Vec<_> = endpoints.iter().filter_map(|name| zone_of.get(name.as_str()?)).collect();
        html! {
            tr {
                th scope="row" { "From " (label(from)) @if let Some(node) = route["node"].as_str() { ", Node " (node) } }
                @for zone in &zones {
                    @let share = reached.iter().filter(|own| **own == zone).count() as f64 / endpoints.len().max(1) as f64;
                    td.number.bar {
                        @if share > 0.0 && *zone != from { span.faint { "crosses · " } }
                        (percent(Some(share))) (meter(share))
                    }
                }
                td.number { @if endpoints.is_empty() { (badge(Tone::Bad, "none")) } @else { (endpoints.len()) } }
            }
        }
    };
    let head =
        html! { th { "Requests" } @for zone in &zones { th.number { "To " (label(zone)) } } th.number { "Endpoints" } };
    let matrix = html! {
        p.faint { "If each Ready Node outside the control plane sends in proportion to its CPU." }
        (table("Traffic between zones", head, html! { @for route in routes.iter().take(MOST_ROUTES) { (row(route)) } }))
        @if routes.len() > MOST_ROUTES { p.faint { "And " (routes.len() - MOST_ROUTES) " more Nodes or zones." } }
    };
    html! {
        @if !traffic.is_null() {
            dl #traffic.tiles {
                (tile("Hints", if traffic["hints"] == true { "On" } else { "Off" }, "as kube-proxy sees them"))
                (tile("Ready endpoints", number(traffic["readyEndpoints"].as_f64().unwrap_or(0.0)), ""))
                (tile("Crosses zones", percent(traffic["crossZoneShare"].as_f64()), "of the requests"))
                (tile("Dropped", percent(traffic["droppedShare"].as_f64()), "of the requests"))
            }
        }
        @if !routes.is_empty() && !zones.is_empty() { (section("routes", "Traffic between zones", matrix)) }
    }
}
