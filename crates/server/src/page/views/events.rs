//! Events: the cluster's latest, and those of one object.

use maud::{Markup, html};
use towtank_model::{Object, Resource, Value, time};
use towtank_views::{Tone, badge, nothing, section, table};

use super::Titled;
use super::controls::{choice, clock, filters, shortened};
use crate::page::census::{MOST_EVENTS, latest};
use crate::page::look::Look;
use crate::page::place::path;

/// Of more Events than this, an object's are found by the names that Kubernetes' recorders give them.
const MOST_SEARCHED: usize = 5000;

pub fn view(look: &Look) -> Titled {
    let (text, kind) = (look.place.get("q"), look.place.get("type"));
    let is_wanted = |event: &&Object| {
        let event = event.tree();
        let fields = [&event["involvedObject"]["name"], &event["reason"], &event["message"]];
        (kind.is_empty() || event["type"] == kind) && fields.iter().any(|field| field.text().contains(text))
    };
    let events = if text.is_empty() && kind.is_empty() {
        look.page.census.lock().events(look.page.api.store())
    } else {
        latest(look.all(&Resource::EVENTS).list("").filter(is_wanted))
    };
    let content = html! {
        h1 { "Events" }
        section {
            (filters(look.place, "Object, reason or message", choice(look.place, ["type", "Type", "any"], ["Normal", "Warning"])))
            (list(look, &events, true))
            @if events.len() == MOST_EVENTS { p.faint { "These are the latest " (MOST_EVENTS) ". Search to find older ones." } }
        }
    };
    ("Events".into(), content)
}

pub fn about(look: &Look, object: &Object) -> Markup {
    let (all, prefix) = (look.all(&Resource::EVENTS), format!("{}.", object.name()));
    let namespace = if object.namespace().is_empty() { "default" } else { object.namespace() };
    let is_about = |event: &&Object| {
        let subject = &event.tree()["involvedObject"];
        subject["name"] == object.name().as_str()
            && subject["kind"] == object.tree()["kind"]
            && ["", object.uid(), object.name()].contains(&subject["uid"].text())
    };
    let events = if all.count() <= MOST_SEARCHED {
        latest(all.list(object.namespace()).filter(is_about))
    } else {
        let named = all.list_after(namespace, Some(Resource::EVENTS.key(namespace, &prefix)));
        latest(named.take_while(|event| event.name().starts_with(&prefix)).filter(is_about))
    };
    section("events", "Events", list(look, &events, false))
}

/// `subject` has an `apiVersion`, a `kind` and a `name`, like an owner's reference.
pub fn subject_link(look: &Look, subject: &Value, namespace: &str) -> Markup {
    let (catalog, kind, name) = (look.page.api.catalog(), subject["kind"].text(), subject["name"].text());
    let served = catalog.by_kind(subject["apiVersion"].text(), kind).or_else(|| catalog.by_name(&kind.to_lowercase()));
    html! {
        span.faint { (shortened(kind)) " " }
        @match served.filter(|_| !matches!(name, "" | "." | "..")) {
            Some(served) => a href=(path(&[served.resource.as_str(), if served.is_namespaced { namespace } else { "" }, name])) { (name) },
            None => (shortened(name)),
        }
    }
}

pub fn list(look: &Look, events: &[Object], names_objects: bool) -> Markup {
    if events.is_empty() {
        return nothing("No Events.");
    }
    let row = |object: &Object| {
        let event = object.tree();
        let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
        let time = times.iter().find_map(|time| time::parse(time.text())).unwrap_or(object.meta().created_at());
        let repeats = event["series"]["count"].as_int().or(event["count"].as_int()).filter(|count| *count > 1);
        let (subject, reason) = (&event["involvedObject"], shortened(event["reason"].text()));
        html! {
            tr id=(object.uid()) {
                td.short.faint.narrow { (clock(time)) }
                td.name-cell { @if event["type"] == "Warning" { (badge(Tone::Warning, reason)) } @else { (reason) } }
                @if names_objects { td.name-cell { (subject_link(look, subject, subject["namespace"].text())) } }
                td.prose { (shortened(event["message"].text())) @if let Some(repeats) = repeats { span.faint { " (" (repeats) " times)" } } }
            }
        }
    };
    let head = html! { th { "UTC" } th { "Reason" } @if names_objects { th { "Object" } } th { "Message" } };
    html! { div.events { (table("Events", head, html! { @for event in events { (row(event)) } })) } }
}
