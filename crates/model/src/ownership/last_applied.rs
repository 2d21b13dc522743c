//! kubectl's move from client-side apply, whose record of ownership is an annotation.

use super::Writer;
use super::check::check;
use super::compare::{compare, stated_fields};
use super::field_set::FieldSet;
use super::shape::Shape;
use crate::Value;
use crate::codec::json;
use crate::patch::go_text;
use crate::views::LAST_APPLIED_ANNOTATION;

const MANAGER: &str = "kubectl";
const MOST_ANNOTATION_BYTES: usize = 256 << 10;

fn annotation<'a>(object: &'a Value, writer: &Writer) -> Option<&'a str> {
    let text = object["metadata"]["annotations"][LAST_APPLIED_ANNOTATION].text();
    (writer.manager == MANAGER && !text.is_empty()).then_some(text)
}

/// The fields that kubectl takes without a conflict: those it applied from the client, and nobody changed since.
pub fn inherited_fields(live: &Value, writer: &Writer) -> FieldSet {
    let shape = Shape::of(writer.ty);
    annotation(live, writer)
        .and_then(|text| Some(json::decode(text.as_bytes()).ok()?.value))
        .filter(|last| last["apiVersion"] == writer.api_version && check(last, writer.ty).is_ok())
        .map_or(FieldSet::EMPTY, |last| stated_fields(&last, shape).difference(&compare(&last, live, shape).touched()))
}

/// Keeps the annotation current where there is one, so that a user can go back to client-side apply.
pub fn refresh(object: &mut Value, config: &Value, writer: &Writer) {
    if annotation(object, writer).is_none() {
        return;
    }
    let mut config = config.clone();
    config.edit("metadata", |metadata| metadata.edit("annotations", |all| drop(all.remove(LAST_APPLIED_ANNOTATION))));
    let annotations = &mut object["metadata"]["annotations"];
    annotations.set(LAST_APPLIED_ANNOTATION, go_text::json(&config) + "\n");
    let bytes: usize = annotations.entries().iter().map(|(key, value)| key.len() + value.text().len()).sum();
    if bytes > MOST_ANNOTATION_BYTES {
        annotations.remove(LAST_APPLIED_ANNOTATION);
    }
}
