//! One object of any kind: what can be done to it, why it is as it is, and its Events.

use maud::{Markup, html};
use towtank_api::Target;
use towtank_model::codec::yaml;
use towtank_model::{Object, Resource};
use towtank_views::section;

use super::controls::shortened;
use super::editors::about;
use super::{Titled, attempts, events, lists, node, service};
use crate::page::look::Look;
use crate::page::place::{Place, path, path_of};

const MOST_LABELS: usize = 60;

/// What `towtank why` prints, with its first line as the headline.
pub fn explanation(text: &str) -> Markup {
    let (headline, rest) = text.trim().split_once('\n').unwrap_or((text, ""));
    let indentation = rest.lines().map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    html! {
        p.lead { (headline) }
        @if !rest.is_empty() { pre.why { @for line in rest.lines() { (line[indentation..]) "\n" } } }
    }
}

pub async fn view(look: &Look<'_>, target: &Target, object: &Object) -> Titled {
    let (resource, kind, name) = (object.resource(), target.served.kind.as_str(), object.name().as_str());
    let (own_actions, own) = if *resource == Resource::NODES {
        node::parts(look, target, object).await
    } else {
        let why = look.why(object.key()).await.filter(|why| !why.text.is_empty());
        let content = html! {
            @if let Some(why) = &why { (section("why", "Why", explanation(&why.text))) }
            @if *resource == Resource::PODS { (attempts::of(look, object).await) }
            @if let Some(why) = why.filter(|_| *resource == Resource::SERVICES) { (service::parts(look, object, &why)) }
        };
        (scale_form(target, object), content)
    };
    let mut tree = object.to_value();
    tree["metadata"].remove("managedFields");
    let content = html! {
        p.crumbs {
            a href=(path(&[resource.as_str()])) { (lists::plural(&target.served)) }
            @if !object.namespace().is_empty() { " in " (object.namespace().as_str()) }
        }
        div.row.spread {
            h1 { (name) }
            div.row {
                (own_actions)
                a.button href={ "edit/" (path_of(object.key())) } { "Edit" }
                form #delete method="post" action="do/delete" data-confirm={ "Delete " (kind) " " (name) "?" } {
                    (about(target))
                    input type="hidden" name="uid" value=(object.uid());
                    button.danger { "Delete" }
                }
            }
        }
        (own)
        (section("details", "Details", html! { (facts(look, target, object)) details { summary { "YAML" } pre { (yaml::to_text(&tree)) } } }))
        (events::about(look, object))
    };
    (format!("{kind} {name}"), content)
}

fn scale_form(target: &Target, object: &Object) -> Markup {
    html! {
        @if target.served.subresource("scale").is_some() {
            form #scale.row method="post" action="do/scale" {
                (about(target))
                label {
                    "Replicas "
                    input type="number" name="replicas" min="0" required value=[object.tree()["spec"]["replicas"].as_int()];
                }
                button { "Scale" }
            }
        }
    }
}

/// The list of the Pods that it selects, if it does so by labels alone.
fn its_pods(object: &Object) -> Option<Place> {
    let selector = &object.tree()["spec"]["selector"];
    let labels = selector.get("matchLabels").filter(|_| selector["matchExpressions"].is_null()).unwrap_or(selector);
    let terms = labels.entries().iter().map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let terms = terms.collect::<Option<Vec<_>>>().filter(|terms| !terms.is_empty())?;
    let selects_pods = *object.resource() != Resource::PERSISTENT_VOLUME_CLAIMS && !object.namespace().is_empty();
    selects_pods.then(|| Place::at("pods").with("namespace", object.namespace()).with("q", terms.join(",")))
}

fn facts(look: &Look, target: &Target, object: &Object) -> Markup {
    let labels = object.meta().labels();
    html! {
        dl.facts {
            @for (name, cell) in lists::cells(look, target, object) { dt { (name) } dd { (cell) } }
            @if let Some(owner) = object.meta().controller() {
                dt { "Controlled by" } dd { (events::subject_link(look, owner.0, object.namespace())) }
            }
            @if let Some(pods) = its_pods(object) { dt { "Selects" } dd { a href=(pods.link()) { "Pods with " (shortened(pods.get("q"))) } } }
            @if !labels.is_empty() {
                dt { "Labels" }
                dd {
                    ul.chips {
                        @for (key, value) in labels.iter().take(MOST_LABELS) { li { (key.as_str()) "=" (value.text()) } }
                        @if labels.len() > MOST_LABELS { li { "and " (labels.len() - MOST_LABELS) " more" } }
                    }
                }
            }
        }
    }
}
