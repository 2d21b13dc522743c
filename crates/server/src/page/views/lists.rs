//! The objects of any kind, in the columns that `kubectl get` shows.

use std::collections::BTreeSet;
use std::sync::Arc;

use maud::{Markup, html};
use towtank_api::Target;
use towtank_api::catalog::Served;
use towtank_model::{Object, Resource, Value};
use towtank_views::{Tone, badge, nothing, number, table};

use super::Titled;
use super::controls::{Search, choice, link, node_link, paged, shortened};
use super::editors::has_template;
use crate::page::look::Look;
use crate::page::place::{Place, path};

/// Beside Pods and Nodes. Custom kinds follow them, and any other kind has its list at its resource's name.
const OFFERED: [Resource; 13] = [
    Resource::DEPLOYMENTS,
    Resource::REPLICA_SETS,
    Resource::STATEFUL_SETS,
    Resource::DAEMON_SETS,
    Resource::JOBS,
    Resource::CRON_JOBS,
    Resource::SERVICES,
    Resource::POD_DISRUPTION_BUDGETS,
    Resource::PERSISTENT_VOLUME_CLAIMS,
    Resource::PERSISTENT_VOLUMES,
    Resource::STORAGE_CLASSES,
    Resource::PRIORITY_CLASSES,
    Resource::NAMESPACES,
];
const MOST_CUSTOM_KINDS: usize = 20;

pub fn plural(served: &Served) -> String {
    let (kind, plural) = (served.kind.as_str(), served.resource.plural());
    let shared = kind.chars().zip(plural.chars()).take_while(|(own, other)| own.eq_ignore_ascii_case(other)).count();
    kind.chars().take(shared).chain(plural.chars().skip(shared)).collect()
}

/// The columns after the name, each with the object's cell.
pub fn cells(look: &Look, target: &Target, object: &Object) -> Vec<(String, Markup)> {
    let (columns, row) = (target.column_definitions(), target.row(object.tree(), look.page.api.now()));
    let is_pod = target.key.resource == Resource::PODS;
    let cell = |(column, cell): (&Value, &Value)| {
        let (name, text) = (column["name"].text(), cell.to_unquoted());
        let content = match (name, text.as_str()) {
            ("Name", _) => return None,
            _ if column["priority"].as_int() > Some(0) && !(is_pod && name == "Node") => return None,
            (_, "<none>" | "<unset>" | "null" | "") => html! { span.faint { "–" } },
            ("Node", node) if is_pod => node_link(node),
            ("Status", "Running" | "Ready" | "Bound" | "Active" | "Completed" | "Complete") => badge(Tone::Good, &text),
            ("Status", "Pending" | "SchedulingGated" | "Terminating") => badge(Tone::Warning, &text),
            ("Status", "Error" | "Failed" | "NotReady" | "CrashLoopBackOff" | "Lost") => badge(Tone::Bad, &text),
            _ => html! { (shortened(&text)) },
        };
        Some((name.to_owned(), content))
    };
    columns.items().iter().zip(row["cells"].items()).filter_map(cell).collect()
}

fn kinds(look: &Look, current: &Resource) -> Markup {
    let (catalog, definitions) = (look.page.api.catalog(), look.all(&Resource::CUSTOM_RESOURCE_DEFINITIONS));
    let custom =
        definitions.list("").take(MOST_CUSTOM_KINDS).filter_map(|definition| catalog.by_name(definition.name()));
    html! {
        nav.tabs aria-label="Kinds" {
            @for served in OFFERED.iter().filter_map(|resource| catalog.preferred(resource)).chain(custom) {
                a href=(path(&[served.resource.as_str()])) aria-current=[(served.resource == *current).then_some("true")] {
                    (plural(served)) " " (number(look.all(served.stored_as()).count() as f64))
                }
            }
        }
    }
}

pub fn view(look: &Look, served: &Arc<Served>) -> Titled {
    let (place, search, title) = (look.place, Search::of(look.place), plural(served));
    let (target, is_pods) = (Target::new(served, place.get("namespace"), ""), served.resource == Resource::PODS);
    let (all, namespace) = (look.all(&target.key.resource), target.key.namespace.as_str());
    let unplaced = (is_pods && place.get("state") == "pending").then(|| look.unplaced_pods());
    let found = || -> Box<dyn Iterator<Item = &Object>> {
        match &unplaced {
            Some(pods) => Box::new(pods.iter().filter(|pod| namespace.is_empty() || pod.namespace() == namespace)),
            None => Box::new(all.list(namespace)),
        }
    };
    let is_whole = matches!(search, Search::Everything) && namespace.is_empty() && unplaced.is_none();
    let total = if is_whole { all.count() } else { found().filter(|object| search.finds(object)).count() };
    let (range, pager) = paged(place, total);
    let shown = found().filter(|object| search.finds(object)).take(range.end).skip(range.start);
    let rows: Vec<_> = shown.map(|object| (object, cells(look, &target, object))).collect();
    let namespaces = look.all(&Resource::NAMESPACES);
    let namespaces: BTreeSet<&str> = namespaces.list("").map(|namespace| namespace.name().as_str()).collect();
    let filters = html! {
        @if served.is_namespaced { (choice(place, ["namespace", "Namespace", "all"], namespaces)) }
        @if is_pods { (choice(place, ["state", "State", "any"], ["pending"])) }
    };
    let head = html! {
        th { "Name" }
        @if served.is_namespaced { th { "Namespace" } }
        @for (name, _) in rows.iter().take(1).flat_map(|(_, cells)| cells) { th { (name) } }
    };
    let body = html! {
        @for (object, cells) in &rows {
            tr id=(object.uid()) {
                th.name-cell scope="row" { (link(object.key())) }
                @if served.is_namespaced { td { (object.namespace().as_str()) } }
                @for (_, cell) in cells { td.cell { (cell) } }
            }
        }
    };
    let content = html! {
        div.row.spread {
            h1 { (title) }
            @if has_template(&served.kind) {
                a.button.primary href=(Place::at("new").with("kind", &served.kind).link()) { "New " (served.kind.as_str()) }
            }
        }
        @if !is_pods && served.resource != Resource::NODES { (kinds(look, &served.resource)) }
        section {
            (search.form(place, filters))
            @if rows.is_empty() {
                (nothing(format!("No {title}{}.", if all.count() > 0 { " match" } else { "" })))
            } @else {
                (table(&title, head, body))
            }
            (pager)
        }
    };
    (title, content)
}
