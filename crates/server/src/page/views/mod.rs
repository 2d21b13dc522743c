//! Finds the view for a place, and puts the page's frame around it.

mod attempts;
mod cluster;
mod controls;
mod editors;
mod events;
mod groups;
mod lists;
mod node;
mod node_map;
mod object;
mod pending;
mod service;

use maud::{Markup, html};
use towtank_api::Target;
use towtank_views::{LIVE, nothing};

use super::look::Look;
use super::place::Place;
use super::{Page, pace};

const TABS: [(&str, &str); 9] = [
    ("", "Cluster"),
    ("pods", "Pods"),
    ("nodes", "Nodes"),
    ("deployments.apps", "Objects"),
    ("groups", "Node groups"),
    ("events", "Events"),
    ("new", "Create"),
    ("scheduler", "Scheduler"),
    ("snapshot", "Snapshot"),
];

/// A title, and what goes into `main`.
type Titled = (String, Markup);

pub struct View {
    pub code: u16,
    title: String,
    pub main: Markup,
}

pub async fn render(page: &Page, place: &Place) -> View {
    let (revision, look) = (page.api.store().revision(), Look::new(page, place));
    let (code, (title, content)) = match choose(&look).await {
        Ok(view) => (200, view),
        Err(absence) => (404, ("Not found".into(), html! { h1 { "Not found" } (nothing(absence)) })),
    };
    let pause = pace::pause_after(look.work()).as_millis();
    View { code, title, main: html! { main #main data-revision=(revision) data-pause=(pause) { (content) } } }
}

async fn choose(look: &Look<'_>) -> Result<Titled, String> {
    let segments: Vec<&str> = look.place.segments.iter().map(String::as_str).collect();
    let served = |resource: &str| {
        let served = look.page.api.catalog().by_name(resource).filter(|served| served.is_stored()).cloned();
        served.ok_or_else(|| format!("No view or kind is named {resource:?}."))
    };
    let find = |resource, names: &[&str]| {
        let served = served(resource)?;
        let target = match (names, served.is_namespaced) {
            ([namespace, name], true) => Target::new(&served, namespace, name),
            ([name], false) => Target::new(&served, "", name),
            _ => return Err("No view has this address.".to_owned()),
        };
        let object = look.page.api.store().get(&target.key);
        let object = object.ok_or_else(|| format!("There is no {} {}, or no longer.", served.kind, names.join("/")))?;
        Ok((target, object))
    };
    Ok(match segments[..] {
        [] => cluster::view(look).await,
        ["events"] => events::view(look),
        ["groups"] => groups::list(look).await,
        ["groups", name] => groups::view(look, name).await?,
        ["new"] => editors::create(look)?,
        ["scheduler"] => editors::scheduler(look),
        ["snapshot"] => editors::snapshot(),
        ["edit", resource, ref names @ ..] => {
            find(resource, names).map(|(target, object)| editors::edit(&target, &object))?
        }
        [resource] => lists::view(look, &served(resource)?),
        [resource, ref names @ ..] => {
            let (target, object) = find(resource, names)?;
            object::view(look, &target, &object).await
        }
    })
}

impl View {
    pub fn document(self, place: &Place, base: &str) -> String {
        let first = place.segments.iter().find(|segment| *segment != "edit").map_or("", String::as_str);
        let current = TABS.iter().find(|(path, _)| *path == first).unwrap_or(&TABS[3]).0;
        let body = html! {
            header {
                nav aria-label="Views" {
                    a.skip href={ (place.link()) "#main" } { "Skip to the content" }
                    span.brand { "towtank" }
                    @for (path, label) in TABS {
                        a href={ "./" (path) } aria-current=[(path == current).then_some("true")] { (label) }
                    }
                }
            }
            aside.banners aria-label="Messages" { div #connection.warning role="alert" {} div #notice role="status" {} }
            (self.main)
        };
        LIVE.document(&self.title, Some(base), body)
    }
}
