//! SubjectAccessReviews, with their local and their self forms.

use towtank_model::selector::{FieldSelector, LabelSelector, Requirement};
use towtank_model::{Cause, Value, names, value};

use super::check::{Field, faults_of};

pub(crate) fn review_faults(review: &Value) -> Vec<Cause> {
    faults_of(review, |object| {
        let (kind, spec) = (review["kind"].text(), object.at("spec"));
        let (resource, path) = (spec.at("resourceAttributes"), spec.at("nonResourceAttributes"));
        if !resource.is_null() {
            refuse_path(path, "cannot be specified in combination with resourceAttributes");
        }
        if resource.is_null() && path.is_null() {
            resource.invalid("exactly one of nonResourceAttributes or resourceAttributes must be specified");
        }
        if kind != "SelfSubjectAccessReview" && spec["user"].is_zero() && spec["groups"].is_zero() {
            spec.at("user").or_empty().invalid("at least one of user or group must be specified");
        }
        resource.with("fieldSelector", |selector| check_selector(selector, check_field_requirement));
        resource.with("labelSelector", |selector| check_selector(selector, check_label_requirement));

        let is_local = kind == "LocalSubjectAccessReview";
        let is_empty =
            review["metadata"].entries().keys().all(|field| field == "managedFields" || field == "namespace");
        object
            .at("metadata")
            .must(is_empty, if is_local { "must be empty except for namespace" } else { "must be empty" });
        if is_local {
            let is_here = resource.is_null() || resource["namespace"] == review["metadata"]["namespace"];
            if !is_here {
                resource.at("namespace").or_empty().invalid("must match metadata.namespace");
            }
            refuse_path(path, "disallowed on this kind of request");
        }
    })
}

/// The message shows Go's names for the fields.
fn refuse_path(path: Field, rule: &str) {
    if !path.is_null() {
        path.invalid_shown_as(value!({"Path": path["path"].text(), "Verb": path["verb"].text()}), rule);
    }
}

fn check_field_requirement(requirement: Field) {
    requirement.at("key").require_because("must be specified");
    check_operator(requirement);
}

fn check_label_requirement(requirement: Field) {
    check_operator(requirement);
    requirement.at("key").must_be(names::qualified_name);
    requirement.at("values").label_values();
}

/// A client may be newer than the server, so an unknown operator passes.
fn check_operator(requirement: Field) {
    if matches!(requirement["operator"].text(), "In" | "NotIn" | "Exists" | "DoesNotExist") {
        requirement.set_operator();
    }
}

fn check_selector(selector: Field, check_requirement: fn(Field)) {
    let (raw, requirements) = (selector.at("rawSelector"), selector.at("requirements"));
    raw.must(raw.is_zero() || requirements.is_zero(), "may not specified at the same time as requirements");
    if raw.is_zero() && requirements.is_zero() {
        requirements.required(format_args!("when {selector} is specified, requirements or rawSelector is required"));
    }
    selector.each("requirements", check_requirement);
}

/// No mode looks at selectors, but the answer says which of them could not be read.
pub(crate) fn unreadable_selectors(attributes: &Value) -> Option<String> {
    let is_on_field =
        |term: &Value| matches!(term["operator"].text(), "In" | "NotIn") && term["values"].items().len() == 1;
    let is_on_label = |term: &Value| Requirement::from_expression(term).is_some();
    let complaints = [
        complaint::<FieldSelector>(attributes, "fieldSelector", is_on_field),
        complaint::<LabelSelector>(attributes, "labelSelector", is_on_label),
    ];
    complaints.into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
}

fn complaint<Selector: std::str::FromStr>(
    attributes: &Value,
    field: &str,
    is_readable: fn(&Value) -> bool,
) -> Option<String> {
    let (raw, terms) = (attributes[field]["rawSelector"].text(), attributes[field]["requirements"].items());
    if raw.parse::<Selector>().is_ok() && terms.iter().all(is_readable) {
        return None;
    }
    let extent = if terms.iter().any(is_readable) { "partially ignored" } else { "ignored" };
    Some(format!("spec.resourceAttributes.{field} {extent} due to parse error"))
}
