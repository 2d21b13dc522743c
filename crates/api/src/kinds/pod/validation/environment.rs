//! A container's variables, and the references to a Pod's own fields that volumes use too.

use towtank_model::names;

use crate::kinds::check::{Alternative, Field, formats};

const ONLY_ONE: &str = "may not have more than one field specified at a time";

const FIELDS_FOR_VARIABLES: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
pub(super) const FIELDS_FOR_FILES: &[&str] =
    &["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];
/// Known to Kubernetes, which words its refusal differently for them, and allowed nowhere.
const OTHER_FIELDS: &[&str] = &["spec.restartPolicy", "spec.schedulerName", "status.phase"];

const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];
const BYTE_DIVISORS: &[&str] = &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

const VALUE_SOURCES: &[Alternative] = &[
    ("fieldRef", |reference| check_field_reference(reference, FIELDS_FOR_VARIABLES)),
    ("resourceFieldRef", check_resource_reference),
    ("configMapKeyRef", check_key_reference),
    ("secretKeyRef", check_key_reference),
    ("fileKeyRef", |_| ()),
];

pub(super) fn check(container: Field) {
    container.each("env", |variable| {
        variable.at("name").require().must_be(formats::variable_name);
        variable.with("valueFrom", |source| {
            let complaint = match source.any_of(VALUE_SOURCES) {
                0 => "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
                _ if !variable["value"].is_null() => "may not be specified when `value` is not empty",
                1 => return,
                _ => ONLY_ONE,
            };
            source.holding(&"".into()).invalid(complaint);
        });
    });
    let sources = container.at("envFrom");
    for source in sources.each_item() {
        source.at("prefix").must_be(formats::variable_name);
        match source.any_of(&[("configMapRef", check_whole_reference), ("secretRef", check_whole_reference)]) {
            0 => sources.holding(&"".into()).invalid("must specify one of: `configMapRef` or `secretRef`"),
            1 => {}
            _ => sources.holding(&"".into()).invalid(ONLY_ONE),
        }
    }
}

fn check_whole_reference(reference: Field) {
    reference.at("name").require().must_be(|name| names::prefix(name, names::dns_subdomain));
}

fn check_key_reference(reference: Field) {
    reference.at("name").or_empty().must_be(names::dns_subdomain);
    reference.at("key").require().must_be(formats::data_key);
}

pub(super) fn check_field_reference(reference: Field, allowed: &[&str]) {
    let field = reference.at("fieldPath").require();
    let Some(path) = field.as_str().map(|path| if path == "spec.host" { "spec.nodeName" } else { path }) else {
        return;
    };
    let subscripted = path.strip_suffix("']").and_then(|rest| rest.split_once("['")).filter(|(map, _)| !map.is_empty());
    let is_known = || [FIELDS_FOR_VARIABLES, FIELDS_FOR_FILES, OTHER_FIELDS].iter().any(|known| known.contains(&path));
    let refuse =
        |cause: &str, culprit: &str| field.invalid(format_args!("error converting fieldPath: {cause}: {culprit}"));
    match subscripted {
        _ if reference["apiVersion"] != "v1" => refuse("unsupported pod version", reference["apiVersion"].text()),
        Some(("metadata.annotations", key)) => {
            _ = reference.holding(&key.to_lowercase().into()).must_be(names::qualified_name)
        }
        Some(("metadata.labels", key)) => _ = reference.holding(&key.into()).must_be(names::qualified_name),
        Some(_) => refuse("field label does not support subscript", path),
        None if allowed.contains(&path) => {}
        None if is_known() => field.holding(&path.into()).unsupported(allowed),
        None => refuse("field label not supported", path),
    }
}

pub(super) fn check_resource_reference(reference: Field) {
    let resource = reference.at("resource").require();
    let side_and_name = resource.text().split_once('.').filter(|(side, _)| matches!(*side, "limits" | "requests"));
    let (described, divisors) = match side_and_name.unwrap_or_default().1 {
        "cpu" => ("cpu", &["1m", "1"][..]),
        "memory" => ("memory", BYTE_DIVISORS),
        "ephemeral-storage" => ("local ephemeral storage", BYTE_DIVISORS),
        name if crate::kinds::resource_names::is_huge_pages(name) => ("hugepages", BYTE_DIVISORS),
        _ if resource.is_null() => return,
        _ => return resource.unsupported(RESOURCES),
    };
    let divisor = reference.at("divisor");
    if !divisor.quantity().is_zero() && !divisors.contains(&divisor.text()) {
        let listed = divisors.join(if divisors.len() == 2 { " and " } else { ", " });
        divisor
            .holding(&resource)
            .invalid(format_args!("only divisor's values {listed} are supported with the {described} resource"));
    }
}
