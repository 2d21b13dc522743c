//! Ingresses.

use towtank_model::{Timestamp, Value, names, value};

use super::check::{Field, formats};
use super::{Column, Rules, service, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Class"),
    Column::text("Hosts"),
    Column::text("Address"),
    Column::text("Ports"),
    Column::AGE,
];

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";
const MOST_HOSTS_SHOWN: usize = 3;

pub(super) struct Ingresses;

impl Rules for Ingresses {
    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        if *spec != old["spec"] {
            check_spec(spec);
        }
        if old.is_null()
            && let Some(class) = spec.get("ingressClassName")
        {
            let annotations = object.at("annotations").holding(&object["metadata"]["annotations"]);
            let annotation = annotations.at(CLASS_ANNOTATION);
            annotation.must(*annotation == *class, "must match `ingressClassName` when both are specified");
        }
    }

    fn check_status(&self, object: Field, _: &Value) {
        object.down("status.loadBalancer").each("ingress", |point| {
            point.at("ip").ip_address();
            point.at("hostname").must_be(names::dns_subdomain).not_an_address();
        });
    }

    fn warn(&self, object: Field, old: &Value) {
        let is_annotated = object["metadata"]["annotations"].entries().contains(CLASS_ANNOTATION);
        if old.is_null() && is_annotated && object["spec"]["ingressClassName"].is_null() {
            object.warn(format_args!(
                "annotation {CLASS_ANNOTATION:?} is deprecated, please use 'spec.ingressClassName' instead"
            ));
        }
    }

    fn warn_of_status(&self, object: Field, _: &Value) {
        service::warn_of_balancer(object);
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let spec = &tree["spec"];
        let (class, hosts) = (table::or_none(spec["ingressClassName"].text()), shown_hosts(spec["rules"].items()));
        let address = table::joined(table::balancer_addresses(tree));
        let ports = if spec["tls"].is_zero() { "80" } else { "80, 443" };
        value!({"cells": [table::name(tree), class, hosts, address, ports, table::age(tree, now)]})
    }
}

fn shown_hosts(rules: &[Value]) -> String {
    let hosts = rules.iter().enumerate().filter_map(|(index, rule)| Some((index, rule["host"].as_str()?)));
    let (places, shown): (Vec<_>, Vec<_>) = hosts.take(MOST_HOSTS_SHOWN).unzip();
    let shown = table::joined(shown);
    match places.get(MOST_HOSTS_SHOWN - 1) {
        Some(last) if last + 1 < rules.len() => format!("{shown} + {} more...", rules.len() - MOST_HOSTS_SHOWN),
        _ => table::text_or(&shown, "*").into(),
    }
}

fn check_spec(spec: Field) {
    if spec["rules"].is_null() && spec["defaultBackend"].is_null() {
        spec.holding(&Value::Null).invalid("either `defaultBackend` or `rules` must be specified");
    }
    spec.with("defaultBackend", check_backend);
    spec.each("rules", |rule| {
        rule.at("host").not_an_address().must_be(host_name);
        rule.with("http", |http| http.at("paths").require().each_item().for_each(check_path));
    });
    spec.each("tls", |certificate| {
        certificate.each("hosts", |host| _ = host.must_be(host_name));
        certificate.at("secretName").must_be(names::dns_subdomain);
    });
    spec.at("ingressClassName").must_be(names::dns_subdomain);
}

fn host_name(text: &str) -> Vec<String> {
    const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    if !text.contains('*') {
        return names::dns_subdomain(text);
    }
    let is_label = |label: &str| formats::is_plain_word(label) && !label.contains('_');
    let mut complaints = names::too_long(text, 253);
    if !text.strip_prefix("*.").is_some_and(|domain| domain.split('.').all(is_label)) {
        let rule = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must \
            consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character";
        complaints.push(names::pattern_complaint(rule, &format!(r"\*\.{LABEL}(\.{LABEL})*"), &["*.example.com"]));
    }
    complaints
}

fn check_path(route: Field) {
    let (path, match_type) = (route.at("path"), route.at("pathType"));
    let check_absolute = |path: Field| _ = path.must(path.text().starts_with('/'), "must be an absolute path");
    match match_type.as_str() {
        None => return match_type.required("pathType must be specified"),
        Some("Exact" | "Prefix") => {
            check_absolute(path.or_empty());
            for sequence in ["//", "/./", "/../", "%2f", "%2F"] {
                path.must(!path.text().contains(sequence), format_args!("must not contain '{sequence}'"));
            }
            for suffix in ["/..", "/."] {
                path.must(!path.text().ends_with(suffix), format_args!("cannot end with '{suffix}'"));
            }
        }
        Some("ImplementationSpecific") => check_absolute(path),
        Some(_) => match_type.unsupported(&["Exact", "ImplementationSpecific", "Prefix"]),
    }
    check_backend(route.at("backend"));
}

fn check_backend(backend: Field) {
    let whole = backend.holding(&Value::Null).or_empty();
    match (backend.given("resource"), backend.given("service")) {
        (Some(_), Some(_)) => whole.invalid("cannot set both resource and service backends"),
        (None, None) => whole.invalid("resource or service backend is required"),
        (Some(resource), None) => check_reference(resource),
        (None, Some(service)) => {
            service.at("name").require().must_be(names::dns_1035_label);
            let port = service.at("port");
            match (port.given("name"), port.given("number")) {
                (Some(_), Some(_)) => whole.invalid("cannot set both port name & port number"),
                (None, None) => whole.required("port name or number is required"),
                (Some(given), None) | (None, Some(given)) => _ = given.port_number_or_name(),
            }
        }
    }
}

pub(super) fn check_reference(reference: Field) {
    reference.at("apiGroup").must_be(names::dns_subdomain);
    for field in ["kind", "name"] {
        reference.at(field).require().must_be(names::path_segment);
    }
}
