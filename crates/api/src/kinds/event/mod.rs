//! Events, in core/v1 and in events.k8s.io/v1.

mod spelling;
mod validation;

use std::borrow::Cow;

pub(super) use spelling::Events;
use towtank_model::views::Read;
use towtank_model::{Timestamp, Value, names, value};

use super::check::Field;
use super::table::{self, since, text_or};
use super::{Column, Rules};

const COLUMNS: &[Column] = &[
    Column::text("Last Seen"),
    Column::text("Type"),
    Column::text("Reason"),
    Column::text("Object"),
    Column::wide("Subobject"),
    Column::wide("Source"),
    Column::text("Message"),
    Column::wide("First Seen"),
    Column::wide("Count"),
    Column { priority: 1, ..Column::NAME },
];

const SELECTABLE: &[&str] = &[
    "involvedObject.apiVersion",
    "involvedObject.fieldPath",
    "involvedObject.kind",
    "involvedObject.name",
    "involvedObject.namespace",
    "involvedObject.resourceVersion",
    "involvedObject.uid",
    "reason",
    "reportingComponent",
    "type",
];

impl Rules for Events {
    fn storage_version(&self) -> Option<&'static str> {
        Some("v1")
    }

    fn convert(&self, tree: &Value, api_version: &str) -> Value {
        if api_version == "v1" { Events::Core } else { Events::Newer }.respell(tree)
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        match self {
            Events::Core => names::path_segment(name),
            Events::Newer => names::dns_subdomain(name),
        }
    }

    fn check(&self, object: Field, old: &Value) {
        self.check_event(object, old);
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn can_have_dependents(&self) -> bool {
        false
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        let (head, tail) = field.split_at(field.find('.').unwrap_or(field.len()));
        match Events::Core.spell(head) {
            _ if self.spell(head) != head => None,
            _ if field == "source" => Some(component(tree).into()),
            stored => table::select(tree, &[stored, tail].concat(), SELECTABLE),
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let tree = &Events::Core.respell(tree);
        let times =
            [&tree["series"]["lastObservedTime"], &tree["lastTimestamp"], &tree["firstTimestamp"], &tree["eventTime"]];
        let seen = |times: &[&Value]| since(times.iter().find(|time| !time.is_null()).unwrap_or(&&Value::Null), now);
        let count = tree
            .get("series")
            .map_or_else(|| tree["count"].as_int().unwrap_or(1), |series| i64::read(&series["count"]));
        let object = &tree["involvedObject"];
        let host = text_or(tree["source"]["host"].text(), tree["reportingInstance"].text());
        value!({"cells": [
            seen(if tree["series"].is_null() { &times } else { &times[..1] }),
            tree["type"].text(),
            tree["reason"].text(),
            followed_by(&object["kind"].text().to_lowercase(), "/", object["name"].text()),
            object["fieldPath"].text(),
            followed_by(component(tree), ", ", host),
            tree["message"].text().trim(),
            seen(&times[2..]),
            count,
            table::name(tree),
        ]})
    }
}

fn component(event: &Value) -> &str {
    text_or(event["source"]["component"].text(), event["reportingComponent"].text())
}

fn followed_by(first: &str, separator: &str, second: &str) -> String {
    if second.is_empty() { first.into() } else { [first, second].join(separator) }
}
