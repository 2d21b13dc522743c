//! The defaults of a Pod's spec, which a template shares, and those that only a Pod gets.

use towtank_model::views::DEFAULT_SCHEDULER;
use towtank_model::{Memo, Value, value};

use super::resources;
use crate::kinds::check::formats;
use crate::kinds::defaults::Defaults;

pub(crate) const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];
pub(crate) const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const READABLE_BY_ALL: i64 = 0o644;

pub(crate) fn default_template(template: &mut Value) {
    template.edit("spec", default_spec);
}

pub(super) fn default_new_pod_spec(spec: &mut Value) {
    thread_local!(static DEFAULTED: Memo<Value, Value> = Memo::default());
    *spec = Memo::recall(&DEFAULTED, spec, |spec| {
        let mut spec = spec.clone();
        default_pod_spec(&mut spec);
        // Now, so that the commit of each Pod need not.
        spec.share();
        spec
    });
}

pub(super) fn default_pod_spec(spec: &mut Value) {
    let uses_host_network = !spec["hostNetwork"].is_zero();
    for list in ["initContainers", "containers"] {
        spec.edit_each(list, |container| {
            container.edit("resources", resources::request_the_limits);
            if uses_host_network {
                container.edit_each("ports", open_on_host);
            }
        });
    }
    resources::default_pod_level(spec);
    spec.fill("enableServiceLinks", true);
    if spec["terminationGracePeriodSeconds"].as_int().is_some_and(i64::is_negative) {
        spec.set("terminationGracePeriodSeconds", 1);
    }
    default_spec(spec);
}

fn open_on_host(port: &mut Value) {
    if !port["containerPort"].is_zero() {
        port.fill("hostPort", port["containerPort"].clone());
    }
}

fn default_spec(spec: &mut Value) {
    spec.fill("dnsPolicy", "ClusterFirst");
    spec.fill("restartPolicy", "Always");
    spec.fill("schedulerName", DEFAULT_SCHEDULER);
    spec.fill("securityContext", value!({}));
    spec.fill("terminationGracePeriodSeconds", 30);
    spec.fill("serviceAccountName", spec["serviceAccount"].clone());
    spec.set("serviceAccount", spec["serviceAccountName"].clone());
    spec.round_quantities("overhead");
    spec.edit("resources", round_requirements);
    spec.edit_each("volumes", default_volume);
    for list in CONTAINER_LISTS {
        spec.edit_each(list, default_container);
    }
}

fn round_requirements(requirements: &mut Value) {
    requirements.round_quantities("limits");
    requirements.round_quantities("requests");
}

fn default_container(container: &mut Value) {
    if container["imagePullPolicy"].is_null() {
        let policy = if means_latest(container["image"].text()) { "Always" } else { "IfNotPresent" };
        container.set("imagePullPolicy", policy);
    }
    container.fill("terminationMessagePath", "/dev/termination-log");
    container.fill("terminationMessagePolicy", "File");
    container.edit_each("ports", |port| port.fill("protocol", "TCP"));
    container.edit_each("env", |variable| variable.edit("valueFrom", default_downward_source));
    container.edit("resources", round_requirements);
    for probe in PROBES {
        container.edit(probe, default_probe);
    }
    for hook in ["postStart", "preStop"] {
        container.edit_at(&["lifecycle", hook], default_handler);
    }
}

/// An image that cannot be read as a reference has no tag, not even the implied one.
fn means_latest(image: &str) -> bool {
    let (named, digest) = image.split_once('@').map_or((image, None), |(named, digest)| (named, Some(digest)));
    let tagged = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (repository, is_latest) = tagged.map_or((named, digest.is_none()), |(name, tag)| (name, tag == "latest"));
    let is_host = |first: &str| first.contains(['.', ':']) || first.contains(char::is_uppercase);
    let (host, path) = repository.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or(("", repository));
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_component = |part: &str| {
        part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.chars().all(|letter| is_plain(letter) || "._-".contains(letter))
    };
    let is_label = |label: &str| formats::is_made_of(label, b":-[]");
    is_latest && (host.is_empty() || host.split('.').all(is_label)) && path.split('/').all(is_component)
}

fn default_probe(probe: &mut Value) {
    probe.fill("timeoutSeconds", 1);
    probe.fill("periodSeconds", 10);
    probe.fill("successThreshold", 1);
    probe.fill("failureThreshold", 3);
    probe.edit("grpc", |grpc| grpc.fill("service", ""));
    default_handler(probe);
}

fn default_handler(handler: &mut Value) {
    handler.edit("httpGet", |request| {
        request.fill("path", "/");
        request.fill("scheme", "HTTP");
    });
}

fn default_downward_source(source: &mut Value) {
    source.edit("fieldRef", |reference| reference.fill("apiVersion", "v1"));
}

fn default_volume(volume: &mut Value) {
    if volume.entries().keys().all(|key| key == "name") {
        volume.set("emptyDir", value!({}));
    }
    for (kind, _) in volume.entries().clone().iter() {
        volume.edit(kind, |source| default_volume_source(kind, source));
    }
}

pub(crate) fn default_volume_source(kind: &str, source: &mut Value) {
    let texts: &[(&str, &str)] = match kind {
        "hostPath" => &[("type", "")],
        "iscsi" => &[("iscsiInterface", "default")],
        "rbd" => &[("pool", "rbd"), ("user", "admin"), ("keyring", "/etc/ceph/keyring")],
        "azureDisk" => &[("cachingMode", "ReadWrite"), ("fsType", "ext4"), ("kind", "Shared")],
        "scaleIO" => &[("storageMode", "ThinProvisioned"), ("fsType", "xfs")],
        _ => &[],
    };
    for (key, text) in texts {
        source.fill(key, *text);
    }
    if matches!(kind, "secret" | "configMap" | "downwardAPI" | "projected") {
        source.fill("defaultMode", READABLE_BY_ALL);
    }
    match kind {
        "azureDisk" => source.fill("readOnly", false),
        "downwardAPI" => source.edit_each("items", default_downward_source),
        "projected" => source.edit_each("sources", |projection| {
            projection.edit("downwardAPI", |files| files.edit_each("items", default_downward_source));
            projection.edit("serviceAccountToken", |token| token.fill("expirationSeconds", 3600));
        }),
        "ephemeral" => source.edit_at(&["volumeClaimTemplate", "spec"], default_claim_spec),
        _ => {}
    }
}

pub(crate) fn default_claim_spec(spec: &mut Value) {
    spec.fill("volumeMode", "Filesystem");
    spec.edit("resources", round_requirements);
}
