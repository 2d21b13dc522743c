//! The controls that the level `restricted` adds.

use std::collections::BTreeSet;

use super::baseline;
use super::subject::{Subject, Violation, named, uses};

const SAFE_VOLUMES: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// Windows has none of these settings, which the standards have allowed for since 1.25.
fn unless_windows(pod: &Subject) -> Option<()> {
    (pod.release < 25 || pod.spec["os"]["name"] != "windows").then_some(())
}

pub(super) fn privilege_escalation(pod: &Subject) -> Option<Violation> {
    unless_windows(pod)?;
    let culprits = pod.containers_setting(&["allowPrivilegeEscalation"], |flag| flag.as_bool() != Some(false))?;
    let detail = format!("{culprits} must set securityContext.allowPrivilegeEscalation=false");
    Some(("allowPrivilegeEscalation != false", detail))
}

pub(super) fn capabilities(pod: &Subject) -> Option<Violation> {
    unless_windows(pod)?;
    let keepers =
        pod.containers_setting(&["capabilities", "drop"], |drop| drop.items().iter().all(|name| *name != "ALL"));
    let kept = keepers.map(|culprits| format!(r#"{culprits} must set securityContext.capabilities.drop=["ALL"]"#));
    let faults: Vec<String> =
        kept.into_iter().chain(baseline::added_capabilities(pod, &["NET_BIND_SERVICE"])).collect();
    (!faults.is_empty()).then(|| ("unrestricted capabilities", faults.join("; ")))
}

pub(super) fn volumes(pod: &Subject) -> Option<Violation> {
    let typed = pod.spec["volumes"].items().iter().map(|volume| {
        let source = volume.entries().keys().find(|key| *key != "name");
        (volume["name"].text(), source.map_or("unknown", |source| source.as_str()))
    });
    let (names, types): (Vec<&str>, BTreeSet<&str>) = typed.filter(|(_, ty)| !SAFE_VOLUMES.contains(ty)).unzip();
    let detail =
        || format!("{} {} {}", named("volume", &names), uses(names.len()), named("restricted volume type", &types));
    (!names.is_empty()).then(|| ("restricted volume types", detail()))
}

pub(super) fn non_root(pod: &Subject) -> Option<Violation> {
    let detail = match pod.anyone_setting(&["runAsNonRoot"], |flag| flag.is_zero()) {
        Some(culprits) => format!("{culprits} must not set securityContext.runAsNonRoot=false"),
        None => {
            format!("pod or {} must set securityContext.runAsNonRoot=true", pod.containers_lacking(&["runAsNonRoot"])?)
        }
    };
    Some(("runAsNonRoot != true", detail))
}

pub(super) fn root_user(pod: &Subject) -> Option<Violation> {
    let culprits = pod.anyone_setting(&["runAsUser"], |user| user.is_zero())?;
    Some(("runAsUser=0", format!("{culprits} must not set runAsUser=0")))
}

pub(super) fn seccomp(pod: &Subject) -> Option<Violation> {
    unless_windows(pod)?;
    baseline::seccomp(pod).or_else(|| {
        let culprits = pod.containers_lacking(&["seccompProfile"])?;
        let rule = r#"must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost""#;
        Some(("seccompProfile", format!("pod or {culprits} {rule}")))
    })
}
