//! A Node: what fills it, what keeps it, and when it can go.

use std::cmp::Reverse;

use maud::{Markup, html};
use towtank_api::Target;
use towtank_controllers::has_failed;
use towtank_model::resources::is_extended;
use towtank_model::views::Node;
use towtank_model::{Object, Resource};
use towtank_scheduler::explain::NodeExplanation;
use towtank_scheduler::{NodeInfo, ResourceName, format_amount};
use towtank_views::{meter, nothing, section, table};

use super::cluster::usage_tile;
use super::controls::{link, paged};
use super::editors::about;
use super::node_map::{health, health_badge, share, zone};
use super::object::explanation;
use crate::page::look::Look;
use crate::page::place::path;
use crate::page::sizes::group_of;

/// Its own buttons, and its own sections.
pub async fn parts(look: &Look<'_>, target: &Target, object: &Object) -> (Markup, Markup) {
    let (name, key, node) = (object.name().clone(), object.key().clone(), object.view::<Node>());
    let filled = look.with_nodes(move |nodes| nodes.iter().find(|node| node.name == name).cloned()).await;
    let filled = filled.unwrap_or_else(|| NodeInfo::new(object.tree()));
    let why = look.ask(move |engine| {
        let node = engine.mirror().get(&key)?;
        let mut why = engine.why(node)?;
        // What fills it has a table here.
        why.text = why.text.replacen(NodeExplanation::of(node, engine.mirror()).to_string().trim_end(), "", 1);
        Some(why)
    });
    let why = why.await;
    let knows = |topic| why.as_ref().is_some_and(|why| why.fields.contains_key(topic));
    let buttons = html! {
        @if knows("health") {
            form #outage method="post" action=(if has_failed(node) { "do/restore" } else { "do/fail" }) {
                (about(target))
                button { (if has_failed(node) { "Restore" } else { "Fail" }) }
            }
        }
    };
    let offered = filled.allocatable.iter().map(|(resource, _)| resource);
    let is_shown = |name: &ResourceName| filled.requested().get(name) > 0 || is_extended(name.as_str());
    let basic = [ResourceName::Cpu, ResourceName::Memory, ResourceName::Pods];
    let resources: Vec<_> =
        basic.iter().cloned().chain(offered.filter(|name| !basic.contains(name) && is_shown(name))).take(8).collect();
    let keeping = html! {
        @if let Some(why) = why.as_ref().filter(|why| !why.text.trim().is_empty()) {
            @for statement in statements(&why.text) { (explanation(&statement)) }
        }
        @if why.is_none() {
            (nothing("The components that decide this do not run here."))
        } @else if !knows("autoscaler") {
            (nothing("No autoscaler manages it, so it stays until it is deleted."))
        }
    };
    let sections = html! {
        p {
            (health_badge(health(object)))
            @if !zone(object).is_empty() { " · zone " (zone(object)) }
            @if !group_of(object).is_empty() { " · group " a href=(path(&["groups", group_of(object)])) { (group_of(object)) } }
            @for taint in node.taints() { " · taint " code { (taint.to_string()) } }
        }
        dl.tiles { @for resource in &resources { (usage_tile(resource, filled.requested(), &filled.allocatable)) } }
        (section("keeps", "What keeps it, and when it can go", keeping))
        (section("fills", "What fills it", pods(look, &filled, &resources)))
    };
    (buttons, sections)
}

/// Each component's part begins with a line that is not indented.
fn statements(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.trim().lines().collect();
    lines.chunk_by(|_, next| next.starts_with(' ')).map(|lines| lines.join("\n")).collect()
}

fn pods(look: &Look, node: &NodeInfo, resources: &[ResourceName]) -> Markup {
    let resources: Vec<_> = resources.iter().filter(|resource| **resource != ResourceName::Pods).collect();
    let mut pods: Vec<_> = node.pods().iter().map(|pod| (Resource::PODS.key_of(pod.view().0), &pod.requests)).collect();
    if pods.is_empty() {
        return nothing("It holds no Pods.");
    }
    pods.sort_by_cached_key(|(key, requests)| {
        let shares = resources.iter().map(|resource| (share(requests, &node.allocatable, resource) * 1e6) as u64);
        (Reverse(shares.max()), key.clone())
    });
    let (range, pager) = paged(look.place, pods.len());
    let head =
        html! { th { "Pod" } th { "Namespace" } @for resource in &resources { th.number { (resource.as_str()) } } };
    let rows = html! {
        @for (key, requests) in &pods[range] {
            tr {
                th.name-cell scope="row" { (link(key)) }
                td { (key.namespace.as_str()) }
                @for resource in &resources {
                    td.number.bar { (format_amount(resource.as_str(), requests.get(resource))) (meter(share(requests, &node.allocatable, resource))) }
                }
            }
        }
    };
    html! { (table("Pods on this Node", head, rows)) (pager) }
}
