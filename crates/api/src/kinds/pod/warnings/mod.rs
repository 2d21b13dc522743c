//! What is allowed in a Pod and probably not meant.

mod containers;
mod placement;
mod volumes;

pub(crate) use placement::{label_deprecation, warn_of_key, warn_of_node_term};
use towtank_model::{Memo, Value, names, value};
pub(crate) use volumes::{warn_of_claim_spec, warn_of_retired_sources};

use super::prepare::{APP_ARMOR_PREFIX, app_armor_profile};
use super::validation::{SECCOMP_CONTAINER_PREFIX, SECCOMP_POD, each_container};
use crate::kinds::check::{Field, Seen};
use crate::kinds::resource_names::is_whole;

/// An item is compared with at most this many before it, so that a huge list does not cost its square.
const MOST_COMPARED: usize = 128;

const DEAD_ANNOTATIONS: [(&str, &str, &str); 3] = [
    ("scheduler.alpha.kubernetes.io/critical-pod", "1.16", "priorityClassName"),
    ("security.alpha.kubernetes.io/sysctls", "1.11", "sysctls"),
    ("security.alpha.kubernetes.io/unsafe-sysctls", "1.11", "sysctls"),
];

pub(super) fn warn_of_pod(pod: Field) {
    thread_local!(static PASSED: Memo<Value, bool> = Memo::default());
    each_container(pod.at("spec"), |container| warn_of_app_armor(pod, container, false));
    warn_of_name(pod, "the Pod's hostname");
    let template = value!({"metadata": {"annotations": &pod["metadata"]["annotations"]}, "spec": &pod["spec"]});
    pod.holding(&template).unless_passed(&PASSED, |pod| warn(pod, false));
}

pub(crate) fn warn_of_template(template: Field) {
    warn(template, true);
}

pub(crate) fn warn_of_name(object: Field, used_in: &str) {
    let name = object.down("metadata.name");
    let complaints = names::dns_label(name.text());
    if !complaints.is_empty() {
        name.warn(format_args!(
            "this is used in {used_in}, which can result in surprising behavior; a DNS label is recommended: [{}]",
            complaints.join(" ")
        ));
    }
}

fn warn(pod: Field, is_template: bool) {
    let spec = pod.at("spec");
    placement::warn_of_node_labels(spec);
    for (key, release, field) in DEAD_ANNOTATIONS {
        warn_of_dead_annotation(pod, key, release, field);
    }
    volumes::warn(spec.at("volumes"));
    warn_of_repeats(spec.at("hostAliases"), "ip");
    warn_of_repeats(spec.at("imagePullSecrets"), "name");
    for secret in spec.at("imagePullSecrets").each_item().filter(|secret| secret.is_zero()) {
        secret.at("name").warn("invalid empty name \"\"");
    }
    for resource in containers::BYTE_RESOURCES {
        warn_of_fraction(spec.at("overhead").key(resource));
    }
    warn_of_seccomp(pod, spec, || SECCOMP_POD.into());
    each_container(spec, |container| {
        warn_of_seccomp(pod, container, || format!("{SECCOMP_CONTAINER_PREFIX}{}", container["name"].text()));
        if is_template {
            warn_of_app_armor(pod, container, true);
        }
        containers::warn(container);
    });
    containers::warn_of_ports(spec);
    let grace = spec.at("terminationGracePeriodSeconds");
    if grace.number() < 0 {
        grace.warn("must be >= 0; negative values are invalid and will be treated as 1");
    }
    placement::warn_of_pod_affinity(spec.at("affinity"));
    spec.at("dnsConfig").each("nameservers", |server| server.warn_of_odd_address());
    spec.each("hostAliases", |alias| alias.at("ip").warn_of_odd_address());
}

fn warn_of_dead_annotation(pod: Field, key: &str, release: &str, field: &str) {
    if !pod["metadata"]["annotations"][key].is_null() {
        let advice = format_args!("non-functional in v{release}+; use the \"{field}\" field instead");
        pod.down("metadata.annotations").key(key).warn(advice);
    }
}

fn warn_of_seccomp(pod: Field, holder: Field, key: impl FnOnce() -> String) {
    if !pod["metadata"]["annotations"].is_null() && holder["securityContext"]["seccompProfile"].is_null() {
        warn_of_dead_annotation(pod, &key(), "1.27", "seccompProfile");
    }
}

/// A Pod's containers have been given the field by now, so there the annotation alone decides.
fn warn_of_app_armor(pod: Field, container: Field, is_template: bool) {
    let annotations = pod.down("metadata.annotations");
    if annotations.is_null() || is_template && !container["securityContext"]["appArmorProfile"].is_null() {
        return;
    }
    let key = format!("{APP_ARMOR_PREFIX}{}", container["name"].text());
    let inherited = &pod["spec"]["securityContext"]["appArmorProfile"];
    if annotations[key.as_str()].as_str().is_some_and(|profile| app_armor_profile(profile).as_ref() != Some(inherited))
    {
        annotations.key(&key).warn("deprecated since v1.30; use the \"appArmorProfile\" field instead");
    }
}

fn warn_of_repeats(list: Field, name: &str) {
    let mut seen = Seen::default();
    for item in list.each_item().filter(|item| !seen.insert(item.value[name].text())) {
        item.at(name).warn(format_args!("duplicate {name} {:?}", item[name].text()));
    }
}

fn warn_of_fraction(bytes: Field) {
    if !bytes.is_null() && !is_whole(bytes) {
        bytes.warn(format_args!("fractional byte value {} is invalid, must be an integer", bytes.value));
    }
}
