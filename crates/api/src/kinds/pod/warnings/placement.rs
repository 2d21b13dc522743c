//! Selectors that use labels which Nodes no longer have, or that match nothing.

use towtank_model::names;

use crate::kinds::check::Field;
use crate::kinds::pod::prepare::{PREFERRED, REQUIRED};

pub(crate) fn label_deprecation(label: &str) -> Option<&'static str> {
    Some(match label {
        "beta.kubernetes.io/arch" => r#"deprecated since v1.14; use "kubernetes.io/arch" instead"#,
        "beta.kubernetes.io/os" => r#"deprecated since v1.14; use "kubernetes.io/os" instead"#,
        "beta.kubernetes.io/instance-type" => {
            r#"deprecated since v1.17; use "node.kubernetes.io/instance-type" instead"#
        }
        "failure-domain.beta.kubernetes.io/region" => {
            r#"deprecated since v1.17; use "topology.kubernetes.io/region" instead"#
        }
        "failure-domain.beta.kubernetes.io/zone" => {
            r#"deprecated since v1.17; use "topology.kubernetes.io/zone" instead"#
        }
        "app.kubernetes.io/created-by" => "deprecated since v1.9",
        "scheduler.alpha.kubernetes.io/preferAvoidPods" => "deprecated since v1.22; use Taints and Tolerations instead",
        "node-role.kubernetes.io/master" => r#"use "node-role.kubernetes.io/control-plane" instead"#,
        _ => return None,
    })
}

pub(super) fn warn_of_node_labels(spec: Field) {
    for (key, label) in spec.at("nodeSelector").each_entry() {
        if let Some(advice) = label_deprecation(key) {
            label.warn(advice);
        }
    }
    let affinity = spec.down("affinity.nodeAffinity");
    affinity.at(REQUIRED).each("nodeSelectorTerms", warn_of_node_term);
    affinity.each(PREFERRED, |weighted| warn_of_node_term(weighted.at("preference")));
    spec.each("topologySpreadConstraints", |constraint| {
        warn_of_key(constraint.at("topologyKey"));
        warn_of_missing_selector(constraint);
    });
}

pub(super) fn warn_of_pod_affinity(affinity: Field) {
    for side in ["podAffinity", "podAntiAffinity"] {
        affinity.at(side).each(REQUIRED, warn_of_missing_selector);
        affinity.at(side).each(PREFERRED, |weighted| warn_of_missing_selector(weighted.at("podAffinityTerm")));
    }
}

pub(crate) fn warn_of_node_term(term: Field) {
    term.each("matchExpressions", |requirement| {
        warn_of_key(requirement.at("key"));
        requirement.each("values", |value| {
            for complaint in names::label_value(value.text()) {
                value.warn(format_args!("{} is invalid, {complaint}", value.text()));
            }
        });
    });
}

pub(crate) fn warn_of_key(key: Field) {
    if let Some(advice) = label_deprecation(key.text()) {
        key.warn(format_args!("{} is {advice}", key.text()));
    }
}

fn warn_of_missing_selector(term: Field) {
    if term["labelSelector"].is_null() {
        term.at("labelSelector").warn("a null labelSelector results in matching no pod");
    }
}
