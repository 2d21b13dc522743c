//! Node groups: their sizes over time, their cool-downs, and what the autoscaler did to them.

use std::collections::BTreeMap;

use maud::{Markup, html};
use towtank_autoscaler::{Account, Happening, Milestone, NodeGroup};
use towtank_model::{Object, Resource, Timestamp};
use towtank_views::{
    Chart, Mark, MarkKind, STEPS, Series, Shape, TimeAxis, Tone, badge, nothing, number, section, table, tile,
};

use super::controls::{clock, paged};
use super::{Titled, cluster};
use crate::page::look::Look;
use crate::page::place::path;
use crate::page::sizes::group_of;

const MOST_MILESTONES: usize = 20;

fn declared<'a>(look: &Look<'a>, name: &str) -> Option<&'a NodeGroup> {
    look.page.door.groups.iter().find(|group| group.name == name)
}

async fn account(look: &Look<'_>) -> Account {
    look.ask(|engine| engine.autoscaler_account()).await.unwrap_or_default()
}

/// Its own, and those of the whole cluster.
fn milestones<'a>(account: &'a Account, group: &'a str) -> impl DoubleEndedIterator<Item = &'a Milestone> {
    account.milestones.iter().filter(move |milestone| milestone.group.is_empty() || milestone.group == group)
}

/// The one that ends last, if it still holds.
fn cool_down(account: &Account, group: &str, now: Timestamp) -> Option<Markup> {
    let ends = milestones(account, group).filter_map(|milestone| match milestone.what {
        Happening::CoolingDown { after, until } if until > now => Some((until, after, milestone.group.is_empty())),
        _ => None,
    });
    let (until, after, is_global) = ends.max_by_key(|(until, ..)| *until)?;
    let scope = if is_global { "all groups" } else { "this group" };
    Some(
        html! { (badge(Tone::Warning, html! { "until " (clock(until)) " UTC" })) " · " (after.to_string()) ", for " (scope) },
    )
}

fn limits(group: Option<&NodeGroup>) -> String {
    match group {
        Some(NodeGroup { min, max, .. }) if min < max => format!("{min} to {max}"),
        Some(_) => "fixed".into(),
        None => "not scaled".into(),
    }
}

pub async fn list(look: &Look<'_>) -> Titled {
    let (account, nodes, now) = (account(look).await, look.all(&Resource::NODES), look.page.api.now());
    let mut sizes: BTreeMap<&str, usize> = look.page.door.groups.iter().map(|group| (group.name.as_str(), 0)).collect();
    nodes
        .list("")
        .map(group_of)
        .filter(|group| !group.is_empty())
        .for_each(|group| *sizes.entry(group).or_default() += 1);
    let (range, pager) = paged(look.place, sizes.len());
    let head = html! { th { "Group" } th.number { "Nodes" } th { "Limits" } th.number { "Price per hour" } th { "Cool-down" } };
    let rows = html! {
        @for (name, size) in sizes.iter().take(range.end).skip(range.start) {
            @let group = declared(look, name);
            tr {
                th scope="row" { a href=(path(&["groups", name])) { (name) } }
                td.number { (number(*size as f64)) }
                td.short { (limits(group)) }
                td.number { (group.and_then(|group| group.price_per_hour).map_or("–".into(), number)) }
                td.name-cell { (cool_down(&account, name, now).unwrap_or(html! { span.faint { "none" } })) }
            }
        }
    };
    let content = html! {
        h1 { "Node groups" }
        section {
            @if sizes.is_empty() {
                (nothing(html! { "There are no node groups. " code { "towtank up --node-groups FILE" } " declares them." }))
            } @else {
                (table("Node groups", head, rows)) (pager)
            }
        }
    };
    ("Node groups".into(), content)
}

pub async fn view(look: &Look<'_>, name: &str) -> Result<Titled, String> {
    let (account, nodes, group) = (account(look).await, look.all(&Resource::NODES), declared(look, name));
    let members: Vec<&Object> = nodes.list("").filter(|node| group_of(node) == name).collect();
    if group.is_none() && members.is_empty() {
        return Err(format!("There is no node group {name}."));
    }
    let now = look.page.api.now();
    let (axis, values) = look.page.sizes.lock().of(name, now);
    let mut series = vec![Series { label: "Nodes".into(), values, shape: Shape::Area(0) }];
    let most = group
        .filter(|group| group.min < group.max && group.max <= 10 * members.len().max(1))
        .map(|group| group.max as f64);
    series.extend(most.map(|most| Series { label: "maximum".into(), values: vec![most; STEPS], shape: Shape::Line }));
    let chart = Chart { title: "Nodes".into(), series, counts: true };
    let marks = milestones(&account, name).filter_map(|milestone| Mark::of_milestone(milestone, &axis)).collect();
    let lanes = Mark::lanes(&Mark::thinned(marks, &axis), &[MarkKind::Failure, MarkKind::CoolDown], &axis);
    let over_time = html! {
        div.row.spread { p.faint { "Since towtank started, in UTC." } (TimeAxis::zoom_buttons()) }
        (axis.around(html! { (chart.draw(&axis, chart.peak())) (lanes) }))
    };
    let billed = account.groups.iter().find(|own| own.name == name);
    let holding = cool_down(&account, name, now);
    let content = html! {
        p.crumbs { a href="groups" { "Node groups" } }
        h1 { (name) }
        dl.tiles {
            (tile("Nodes", number(members.len() as f64), limits(group)))
            @if let Some(billed) = billed {
                (tile("On their way", billed.final_size.saturating_sub(members.len()), format!("{} added, {} removed", billed.added, billed.removed)))
                @if let Some(price) = group.and_then(|group| group.price_per_hour) {
                    (tile("Cost so far", format!("{:.2}", price * billed.node_seconds / 3600.0), format!("{} an hour for each Node", number(price))))
                }
            }
            (tile("Cool-down", if holding.is_some() { "Holds" } else { "None" }, holding.unwrap_or_default()))
        }
        (section("over-time", "Size over time", over_time))
        @if !members.is_empty() { (section("nodes", "Nodes", cluster::map_of(look, &members).await)) }
        (section("events", "What the autoscaler did", deeds(&account, name, &axis)))
    };
    Ok((format!("Node group {name}"), content))
}

fn deeds(account: &Account, group: &str, axis: &TimeAxis) -> Markup {
    let rows = html! {
        @for Milestone { time, what, group } in milestones(account, group).rev().take(MOST_MILESTONES) {
            tr {
                td.short.faint.narrow { (clock(*time)) }
                td { @if group.is_empty() { "all groups: " } (what.describe(|moment| axis.label(moment))) }
            }
        }
    };
    match milestones(account, group).next() {
        Some(_) => table("What the autoscaler did", html! { th { "UTC" } th { "What" } }, rows),
        None => nothing("Nothing yet."),
    }
}
