//! Windows' own options, and the fields that belong to one operating system.

use towtank_model::names;

use super::each_container;
use crate::kinds::check::{Field, formats};

/// From the Pod's spec.
const LINUX_POD_FIELDS: &[&str] = &[
    "securityContext.appArmorProfile",
    "securityContext.seLinuxOptions",
    "hostUsers",
    "hostPID",
    "hostIPC",
    "securityContext.seccompProfile",
    "securityContext.fsGroup",
    "securityContext.fsGroupChangePolicy",
    "securityContext.sysctls",
    "shareProcessNamespace",
    "securityContext.runAsUser",
    "securityContext.runAsGroup",
    "securityContext.supplementalGroups",
    "securityContext.supplementalGroupsPolicy",
    "securityContext.seLinuxChangePolicy",
];

/// From a container's security context.
const LINUX_CONTAINER_FIELDS: &[&str] = &[
    "appArmorProfile",
    "seLinuxOptions",
    "seccompProfile",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
    "runAsUser",
    "runAsGroup",
];

pub(super) fn check_operating_system(spec: Field) {
    let Some(system) = spec.given("os") else { return };
    let (of_pod, of_container, rule): (&[&str], &[&str], _) = match system.at("name").require().text() {
        "" => return,
        "linux" => {
            (&["securityContext.windowsOptions"], &["windowsOptions"], "windows options cannot be set for a linux pod")
        }
        "windows" => (LINUX_POD_FIELDS, LINUX_CONTAINER_FIELDS, "cannot be set for a windows pod"),
        _ => return system.holding(&system["name"]).unsupported(&["linux", "windows"]),
    };
    of_pod.iter().for_each(|path| spec.down(path).forbid(rule));
    each_container(spec, |container| {
        of_container.iter().for_each(|name| container.at("securityContext").at(name).forbid(rule));
    });
}

pub(super) fn check_host_process(spec: Field) {
    let inherited = spec["securityContext"]["windowsOptions"]["hostProcess"].as_bool();
    let (mut any, mut all) = (false, true);
    each_container(spec, |container| {
        let own = container["securityContext"]["windowsOptions"]["hostProcess"].as_bool();
        if let Some(inherited) = inherited.filter(|inherited| own == Some(!inherited)) {
            let rule = format_args!("pod hostProcess value must be identical if both are specified, was {inherited}");
            container.down("securityContext.windowsOptions.hostProcess").invalid(rule);
        }
        let is_on_host = own.or(inherited).unwrap_or(false);
        (any, all) = (any || is_on_host, all && is_on_host);
    });
    if any {
        let rule = "If pod contains any hostProcess containers then all containers must be HostProcess containers";
        spec.holding(&"".into()).must(all, rule);
        let rule = "hostNetwork must be true if pod contains any hostProcess containers";
        spec.at("hostNetwork").holding(&false.into()).must(!spec["hostNetwork"].is_zero(), rule);
    }
}

pub(super) fn check_options(options: Field) {
    options.at("gmsaCredentialSpecName").must_be(names::dns_subdomain);
    let credentials = options.at("gmsaCredentialSpec");
    credentials.must(!credentials.is_zero(), "gmsaCredentialSpec cannot be an empty string");
    credentials.must(credentials.text().len() <= 64 << 10, "gmsaCredentialSpec size must be under 64 KiB");
    options
        .at("runAsUserName")
        .must_be(|name| user_name(name).iter().map(|fault| format!("runAsUserName{fault}")).collect());
}

fn user_name(name: &str) -> Vec<String> {
    let (domain, user) = name.split_once('\\').map_or((None, name), |(domain, user)| (Some(domain), user));
    let mut unreadable = formats::broken([
        (name.is_empty(), " cannot be an empty string"),
        (name.contains(|letter: char| letter.is_ascii_control()), " cannot contain control characters"),
        (user.contains('\\'), " cannot contain more than one backslash"),
    ]);
    if !unreadable.is_empty() {
        unreadable.truncate(1);
        return unreadable;
    }
    formats::broken([
        (domain.is_some_and(|domain| domain.len() >= 256), "'s Domain length must be under 256 characters"),
        (!domain.is_none_or(is_domain), "'s Domain doesn't match the NetBios nor the DNS format"),
        (user.is_empty(), "'s User cannot be empty"),
        (user.len() > 104, "'s User length must not be longer than 104 characters"),
        (!user.is_empty() && user.trim_matches(['.', ' ']).is_empty(), "'s User cannot contain only periods or spaces"),
        (
            user.contains(|letter| r#""/\:;|=,+*?<>@[]"#.contains(letter)),
            r#"'s User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ])
}

fn is_domain(domain: &str) -> bool {
    let is_net_bios = (1..=15).contains(&domain.chars().count())
        && !domain.starts_with('.')
        && !domain.contains(|letter| r#"/:*?"<>|"#.contains(letter));
    is_net_bios || domain.split('.').all(|label| names::dns_label(&label.to_ascii_lowercase()).is_empty())
}
