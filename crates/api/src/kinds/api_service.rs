//! APIServices. They are stored, and change nothing about what is served.

use towtank_model::views::Condition;
use towtank_model::{ApiError, Resource, Timestamp, Value, names, value};

use super::check::Field;
use super::{Column, Defaults, FollowUp, Rules, Surroundings, table};

/// The built-in versions, each with its group's priority and its own.
const BUILT_IN: [(&str, i64, i64); 21] = [
    ("v1.", 18_000, 1),
    ("v1.admissionregistration.k8s.io", 16_700, 15),
    ("v1.apiextensions.k8s.io", 16_700, 15),
    ("v1.apps", 17_800, 15),
    ("v1.authentication.k8s.io", 17_700, 15),
    ("v1.authorization.k8s.io", 17_600, 15),
    ("v1.autoscaling", 17_500, 15),
    ("v2.autoscaling", 17_500, 30),
    ("v1.batch", 17_400, 15),
    ("v1.certificates.k8s.io", 17_300, 15),
    ("v1.coordination.k8s.io", 16_500, 15),
    ("v1.discovery.k8s.io", 16_200, 15),
    ("v1.events.k8s.io", 17_750, 15),
    ("v1.flowcontrol.apiserver.k8s.io", 16_100, 21),
    ("v1.networking.k8s.io", 17_200, 15),
    ("v1.node.k8s.io", 16_300, 15),
    ("v1.policy", 17_100, 15),
    ("v1.rbac.authorization.k8s.io", 17_000, 15),
    ("v1.resource.k8s.io", 16_200, 21),
    ("v1.scheduling.k8s.io", 16_600, 15),
    ("v1.storage.k8s.io", 16_800, 15),
];

const NOT_PROXIED: &str = "towtank proxies no request to an aggregated API server, so this API is not served";

/// In their stored form.
pub(crate) fn built_in_services(now: Timestamp) -> Vec<(Resource, Value)> {
    let mut common = value!({
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": {"creationTimestamp": now, "labels": {"kube-aggregator.kubernetes.io/automanaged": "onstart"}},
    });
    Condition::set(&mut common, local_availability(), now);
    common.share();
    let service = |(name, group_priority, priority): (&str, i64, i64)| {
        let ((version, group), mut tree) = (name.split_once('.')?, common.clone());
        tree["metadata"].set("name", name);
        tree.set(
            "spec",
            value!({"version": version, "groupPriorityMinimum": group_priority, "versionPriority": priority}),
        );
        tree["spec"].set("group", Some(group).filter(|group| !group.is_empty()));
        Some((Resource::API_SERVICES, tree))
    };
    BUILT_IN.into_iter().filter_map(service).collect()
}

pub(super) struct ApiServices;

impl Rules for ApiServices {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit_at(&["spec", "service"], |service| service.fill("port", 443));
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        if tree["spec"]["service"].is_null() {
            let condition = availability(tree, surroundings);
            Condition::set(tree, condition, surroundings.now);
        }
        Ok(())
    }

    fn keeps_metadata_on_status_update(&self) -> bool {
        true
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::path_segment(name)
    }

    fn check(&self, object: Field, _: &Value) {
        let spec = object.at("spec");
        let (group, version) = (spec.at("group"), spec.at("version").or_empty());
        let expected = format!("{}.{}", version.text(), group.text());
        for name in [object.down("metadata.generateName"), object.down("metadata.name")] {
            let is_reported = !self.check_name(name.text()).is_empty();
            let rule = format_args!("must be `spec.version+\".\"+spec.group`: {expected:?}");
            name.must(is_reported || name.text() == expected, rule);
        }
        if *version != "v1" {
            group.require_because("only v1 may have an empty group and it better be legacy kube");
        }
        group.must_be(names::dns_subdomain);
        version.must_be(names::dns_1035_label);
        for (name, most) in [("groupPriorityMinimum", 20_000), ("versionPriority", 1_000)] {
            let priority = spec.at(name).or_zero();
            priority
                .must((1..=most).contains(&priority.number()), format_args!("must be positive and less than {most}"));
        }
        check_connection(spec);
    }

    fn check_status(&self, object: Field, _: &Value) {
        for condition in object.down("status.conditions").each_item() {
            condition.at("status").or_empty().one_of(&["True", "False", "Unknown"]);
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        if !object["spec"]["service"].is_null() {
            object.warn(NOT_PROXIED);
        }
    }

    fn follow_ups(&self, tree: &Value, surroundings: &Surroundings) -> Vec<FollowUp> {
        let key = Resource::API_SERVICES.key_of(tree);
        vec![FollowUp {
            key,
            manager: "kube-apiserver",
            is_applied: false,
            condition: availability(tree, surroundings),
        }]
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Service"), Column::text("Available"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let service = match &tree["spec"]["service"] {
            Value::Null => "Local".into(),
            service => format!("{}/{}", service["namespace"].text(), service["name"].text()),
        };
        let available = Condition::of(tree, "Available").map_or("Unknown".into(), |Condition(condition)| {
            match (condition["status"].text(), condition["reason"].text()) {
                (status @ "True", _) | (status, "") => status.into(),
                (status, reason) => format!("{status} ({reason})"),
            }
        });
        value!({"cells": [table::name(tree), service, available, table::age(tree, now)]})
    }
}

fn check_connection(spec: Field) {
    let (bundle, is_insecure) = (spec.at("caBundle"), spec.at("insecureSkipTLSVerify"));
    match spec.given("service") {
        Some(service) => {
            service.require_all(&["namespace", "name"]).at("port").service_port();
            is_insecure.must(bundle.is_null(), "may not be true if caBundle is present");
        }
        None => {
            let size = format!("{} bytes", bundle.text().trim_end_matches('=').len() * 3 / 4).into();
            bundle.holding(&size).must(bundle.is_null(), "local APIServices may not have a caBundle");
            is_insecure.must(false, "local APIServices may not have insecureSkipTLSVerify");
        }
    }
}

fn availability(tree: &Value, surroundings: &Surroundings) -> Value {
    let service = &tree["spec"]["service"];
    let (namespace, name) = (service["namespace"].text(), service["name"].text());
    let (reason, message) = if service.is_null() {
        return local_availability();
    } else if surroundings.store.get(&Resource::SERVICES.key(namespace, name)).is_none() {
        ("ServiceNotFound", format!("service/{name} in {namespace:?} is not present"))
    } else {
        ("FailedDiscoveryCheck", NOT_PROXIED.into())
    };
    value!({"type": "Available", "status": "False", "reason": reason, "message": message})
}

fn local_availability() -> Value {
    value!({"type": "Available", "status": "True", "reason": "Local", "message": "Local APIServices are always available"})
}
