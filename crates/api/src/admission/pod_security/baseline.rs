//! The controls of the level `baseline`, which keep out known ways to gain privileges.

use std::collections::BTreeSet;

use towtank_model::Value;

use super::subject::{Subject, Violation, containers, joined, named, plural, quoted, setting, uses};
use crate::kinds::{APP_ARMOR_PREFIX, PROBES, SECCOMP_CONTAINER_PREFIX, SECCOMP_POD};

const DEFAULT_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the release that first allowed it.
const SAFE_SYSCTLS: &[(&str, u64)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.tcp_wmem", 32),
];
const SAFE_SE_LINUX_TYPES: &[(&str, u64)] =
    &[("", 0), ("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];

fn is_safe(name: &str, safe: &[(&str, u64)], pod: &Subject) -> bool {
    safe.iter().any(|(known, since)| *known == name && *since <= pod.release)
}

fn is_unconfined(profile_type: &Value) -> bool {
    !matches!(profile_type.text(), "RuntimeDefault" | "Localhost")
}

fn names_profile(annotation: &Value) -> bool {
    *annotation == "runtime/default" || annotation.text().starts_with("localhost/")
}

pub(super) fn app_armor(pod: &Subject) -> Option<Violation> {
    let fields = pod.anyone_setting(&["appArmorProfile", "type"], is_unconfined);
    let annotations: BTreeSet<String> = (pod.annotations.iter())
        .filter(|(key, profile)| key.starts_with(APP_ARMOR_PREFIX) && !profile.is_zero() && !names_profile(profile))
        .map(|(key, profile)| format!("{key}={profile}"))
        .collect();
    let values: Vec<&String> = fields.iter().flat_map(|culprits| &culprits.values).chain(&annotations).collect();
    let reason = match values.len() {
        0 => return None,
        1 => "forbidden AppArmor profile",
        _ => "forbidden AppArmor profiles",
    };
    let annotated = (!annotations.is_empty()).then(|| plural("annotation", annotations.len()));
    let culprits: Vec<String> = fields.iter().map(ToString::to_string).chain(annotated).collect();
    Some((reason, format!("{} must not set AppArmor profile type to {}", culprits.join(" and "), quoted(values))))
}

pub(super) fn added_capabilities(pod: &Subject, allowed: &[&str]) -> Option<String> {
    let culprits = pod.containers_with(|container| {
        setting(container, &["capabilities", "add"]).items().iter().filter(|name| !allowed.contains(&name.text()))
    })?;
    Some(format!("{culprits} must not include {} in securityContext.capabilities.add", quoted(&culprits.values)))
}

pub(super) fn capabilities(pod: &Subject) -> Option<Violation> {
    Some(("non-default capabilities", added_capabilities(pod, DEFAULT_CAPABILITIES)?))
}

pub(super) fn host_namespaces(pod: &Subject) -> Option<Violation> {
    let shared = ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|name| !pod.spec[*name].is_zero());
    let shared = joined(shared.map(|name| format!("{name}=true")));
    (!shared.is_empty()).then_some(("host namespaces", shared))
}

pub(super) fn host_paths(pod: &Subject) -> Option<Violation> {
    let volumes = pod.spec["volumes"].items().iter().filter(|volume| !volume["hostPath"].is_null());
    let names: Vec<&str> = volumes.map(|volume| volume["name"].text()).collect();
    (!names.is_empty()).then(|| ("hostPath volumes", named("volume", names)))
}

pub(super) fn host_ports(pod: &Subject) -> Option<Violation> {
    let culprits =
        pod.containers_with(|container| container["ports"].items().iter().filter_map(|port| port.get("hostPort")))?;
    let (verb, noun) = (uses(culprits.containers.len()), plural("hostPort", culprits.values.len()));
    Some(("hostPort", format!("{culprits} {verb} {noun} {}", joined(&culprits.values))))
}

pub(super) fn probe_hosts(pod: &Subject) -> Option<Violation> {
    const REASON: &str = "probe or lifecycle host";
    let mut culprits = pod.containers_with(|container| {
        let hooks = ["postStart", "preStop"].map(|name| &container["lifecycle"][name]);
        let handlers = PROBES.map(|name| &container[name]).into_iter().chain(hooks);
        handlers.flat_map(|handler| [&handler["httpGet"], &handler["tcpSocket"]]).filter_map(|call| call.get("host"))
    })?;
    culprits.containers.sort_unstable();
    Some((REASON, format!("{culprits} {} {}", uses(culprits.containers.len()), named(REASON, &culprits.values))))
}

pub(super) fn privileged(pod: &Subject) -> Option<Violation> {
    let culprits = pod.containers_setting(&["privileged"], |flag| !flag.is_zero())?;
    Some(("privileged", format!("{culprits} must not set securityContext.privileged=true")))
}

pub(super) fn proc_mount(pod: &Subject) -> Option<Violation> {
    let culprits = pod.containers_setting(&["procMount"], |mount| !mount.is_null() && *mount != "Default")?;
    Some(("procMount", format!("{culprits} must not set securityContext.procMount to {}", quoted(&culprits.values))))
}

pub(super) fn se_linux(pod: &Subject) -> Option<Violation> {
    const OPTIONS: &str = "seLinuxOptions";
    let is_unsafe = |label: &Value| !is_safe(label.text(), SAFE_SE_LINUX_TYPES, pod);
    let culprits = pod.anyone_setting(&[OPTIONS], |options| {
        is_unsafe(&options["type"]) || !options["user"].is_zero() || !options["role"].is_zero()
    })?;
    let types = pod.anyone_setting(&[OPTIONS, "type"], is_unsafe).map(|found| named("type", &found.values));
    let others = ["user", "role"].into_iter().filter(|name| pod.anyone_setting(&[OPTIONS, name], |_| true).is_some());
    let faults: Vec<String> = types.into_iter().chain(others.map(|name| format!("{name} may not be set"))).collect();
    Some((OPTIONS, format!("{culprits} set forbidden securityContext.{OPTIONS}: {}", faults.join("; "))))
}

pub(super) fn seccomp_annotations(pod: &Subject) -> Option<Violation> {
    let keys = containers(pod.spec).map(|container| format!("{SECCOMP_CONTAINER_PREFIX}{}", container["name"].text()));
    let forbidden = keys.chain([SECCOMP_POD.into()]).filter_map(|key| {
        let profile = pod.annotations.get(&key)?;
        (!names_profile(profile) && *profile != "docker/default").then(|| format!("{key}={profile}"))
    });
    let forbidden: BTreeSet<String> = forbidden.collect();
    let detail = || format!("forbidden {} {}", plural("annotation", forbidden.len()), joined(&forbidden));
    (!forbidden.is_empty()).then(|| ("seccompProfile", detail()))
}

pub(super) fn seccomp(pod: &Subject) -> Option<Violation> {
    let culprits = pod.anyone_setting(&["seccompProfile", "type"], is_unconfined)?;
    let types = quoted(&culprits.values);
    Some(("seccompProfile", format!("{culprits} must not set securityContext.seccompProfile.type to {types}")))
}

pub(super) fn sysctls(pod: &Subject) -> Option<Violation> {
    let names = setting(pod.spec, &["sysctls"]).items().iter().map(|sysctl| sysctl["name"].text());
    let forbidden = joined(names.filter(|name| !is_safe(name, SAFE_SYSCTLS, pod)));
    (!forbidden.is_empty()).then_some(("forbidden sysctls", forbidden))
}

pub(super) fn host_process(pod: &Subject) -> Option<Violation> {
    let culprits = pod.anyone_setting(&["windowsOptions", "hostProcess"], |flag| !flag.is_zero())?;
    Some(("hostProcess", format!("{culprits} must not set securityContext.windowsOptions.hostProcess=true")))
}
