//! The forms that change much at once: a new object, an edited one, the scheduler's configuration, and snapshots.

use maud::{Markup, html};
use towtank_api::Target;
use towtank_model::Object;
use towtank_model::codec::yaml;
use towtank_views::{nothing, section};

use super::Titled;
use crate::page::editing::editable;
use crate::page::look::Look;
use crate::page::place::path_of;

/// Each begins with its `apiVersion` and its `kind`. `NAME` stands for a name that is free.
const TEMPLATES: &str = include_str!("templates.yaml");
/// Each begins with its name, as a comment.
const CONFIGURATIONS: &str = include_str!("configurations.yaml");

/// Each with its `apiVersion` and its `kind`.
fn templates() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    TEMPLATES.split("---\n").filter_map(|text| {
        let mut values = text.lines().filter_map(|line| Some(line.split_once(": ")?.1));
        Some((values.next()?, values.next()?, text))
    })
}

pub fn has_template(kind: &str) -> bool {
    templates().any(|(_, own, _)| own == kind)
}

/// The fields that tell an action its object.
pub fn about(target: &Target) -> Markup {
    html! {
        input type="hidden" name="resource" value=(target.served.resource.as_str());
        input type="hidden" name="namespace" value=(target.key.namespace.as_str());
        input type="hidden" name="name" value=(target.key.name.as_str());
    }
}

/// Updates leave it alone.
fn editor(action: &str, text: &str, button: &str, more: Markup) -> Markup {
    html! {
        form #editor data-kept method="post" action={ "do/" (action) } {
            div.editor {
                ol.lines aria-hidden="true" {}
                textarea name="text" aria-label="YAML" wrap="off" spellcheck="false" autocapitalize="off" rows=(text.lines().count() + 1) { (text) }
            }
            div.submit {
                div.problems role="alert" { ul {} }
                div.row { button.primary { (button) } (more) span.faint { "or Ctrl+Enter" } }
            }
        }
    }
}

pub fn create(look: &Look) -> Result<Titled, String> {
    let kind = Some(look.place.get("kind")).filter(|kind| !kind.is_empty()).unwrap_or("Pod");
    let (api_version, _, text) =
        templates().find(|(_, own, _)| *own == kind).ok_or_else(|| format!("There is no template for {kind:?}."))?;
    let served = look.page.api.catalog().by_kind(api_version, kind).cloned();
    let is_taken = |name: &String| {
        served.iter().any(|served| look.page.api.store().get(&Target::new(served, "default", name).key).is_some())
    };
    let name = (1..).map(|number| format!("{}-{number}", kind.to_lowercase())).find(|name| !is_taken(name));
    let content = html! {
        h1 { "Create an object" }
        nav.tabs aria-label="Templates" {
            @for (_, own, _) in templates() { a href={ "new?kind=" (own) } aria-current=[(own == kind).then_some("true")] { (own) } }
        }
        section {
            p.faint { "Start from a template, or paste an object of any kind." }
            (editor("create", &text.replace("NAME", &name.unwrap_or_default()), "Create", html! {}))
        }
    };
    Ok((format!("New {kind}"), content))
}

pub fn edit(target: &Target, object: &Object) -> Titled {
    let (title, text) = (format!("Edit {} {}", target.served.kind, object.name()), yaml::to_text(&editable(object)));
    let more = html! {
        (about(target))
        input type="hidden" name="original" value=(text);
        a.button href=(path_of(object.key())) { "Cancel" }
    };
    let content = html! { h1 { (title) } section { (editor("save", &text, "Save", more)) } };
    (title, content)
}

pub fn scheduler(look: &Look) -> Titled {
    let examples =
        || CONFIGURATIONS.split("---\n").filter_map(|text| text.strip_prefix("# ")?.split_once('\n')).zip(1..);
    let chosen = examples().find(|(_, number): &(_, usize)| look.place.get("example") == number.to_string());
    let content = html! {
        h1 { "The scheduler's configuration" }
        @match look.page.simulator.configuration() {
            Err(error) => section { (nothing(error.message)) },
            Ok(config) => {
                nav.tabs aria-label="Starting points" {
                    a href="scheduler" aria-current=[chosen.is_none().then_some("true")] { "In use" }
                    @for example @ ((name, _), number) in examples() {
                        a href={ "scheduler?example=" (number) } aria-current=[(chosen == Some(example)).then_some("true")] { (name) }
                    }
                }
                section {
                    p.faint { "Applying it starts the components again: placed Pods stay, and their recorded attempts are dropped." }
                    (editor("configure", &chosen.map_or_else(|| yaml::to_text(&config), |((_, text), _)| text.into()), "Apply", html! {}))
                }
            }
        }
    };
    ("Scheduler".into(), content)
}

pub fn snapshot() -> Titled {
    let content = html! {
        h1 { "Snapshot" }
        p.faint {
            "A snapshot is kube-scheduler-simulator's: Pods, Nodes, volumes and their claims, storage and priority classes, "
            "Namespaces, and the scheduler's configuration. It holds no workloads or Services."
        }
        (section("export", "Export", html! { p { a.button href="export.json" download="export.json" { "Download a snapshot" } } }))
        (section("import", "Import", html! {
            p.faint { "JSON or YAML. It adds and replaces objects, and deletes none." }
            form.row method="post" action="do/import" {
                input type="file" name="file" aria-label="Snapshot to import" accept=".json,.yaml,.yml" required;
                button { "Import" }
            }
        }))
        (section("reset", "Reset", html! {
            p.faint { "Every object and the scheduler's configuration return to how they were when towtank started." }
            form method="post" action="do/reset" data-confirm="Discard every change since towtank started?" { button.danger { "Reset" } }
        }))
    };
    ("Snapshot".into(), content)
}
