//! Which controls make up each standard.

use std::ops::Range;

use towtank_model::Value;

use super::policy::{Level, Standard};
use super::subject::{Subject, Violation};
use super::{baseline, restricted};

/// The releases in which a control is part of a level.
type Releases = Range<u64>;

const ALWAYS: Releases = since(0);
const NEVER: Releases = 0..0;

const fn since(release: u64) -> Releases {
    release..u64::MAX
}

/// A check, when `baseline` has it, and when `restricted` does, where a stricter one may take its place.
struct Control(fn(&Subject) -> Option<Violation>, Releases, Releases);

/// In the order in which violations are listed.
const CONTROLS: &[Control] = &[
    Control(baseline::app_armor, ALWAYS, ALWAYS),
    Control(baseline::capabilities, ALWAYS, 0..22),
    Control(baseline::host_namespaces, ALWAYS, ALWAYS),
    Control(baseline::host_paths, ALWAYS, NEVER),
    Control(baseline::host_ports, ALWAYS, ALWAYS),
    Control(baseline::probe_hosts, since(34), since(34)),
    Control(baseline::privileged, ALWAYS, ALWAYS),
    Control(baseline::proc_mount, ALWAYS, ALWAYS),
    Control(baseline::se_linux, ALWAYS, ALWAYS),
    Control(baseline::seccomp_annotations, 0..19, 0..19),
    Control(baseline::seccomp, since(19), NEVER),
    Control(baseline::sysctls, ALWAYS, ALWAYS),
    Control(baseline::host_process, ALWAYS, ALWAYS),
    Control(restricted::privilege_escalation, NEVER, since(8)),
    Control(restricted::capabilities, NEVER, since(22)),
    Control(restricted::volumes, NEVER, ALWAYS),
    Control(restricted::non_root, NEVER, ALWAYS),
    Control(restricted::root_user, NEVER, since(23)),
    Control(restricted::seccomp, NEVER, since(19)),
];

const THIS_RELEASE: u64 = 34;

/// `pod` may be a template.
pub(super) fn violations(standard: Standard, pod: &Value) -> Vec<Violation> {
    if standard.level == Level::Privileged {
        return Vec::new();
    }
    let release = standard.release.min(THIS_RELEASE);
    let subject = Subject { annotations: pod["metadata"]["annotations"].entries(), spec: &pod["spec"], release };
    let applies = |Control(_, baseline, restricted): &&Control| {
        if standard.level == Level::Baseline { baseline } else { restricted }.contains(&release)
    };
    CONTROLS.iter().filter(applies).filter_map(|Control(check, ..)| check(&subject)).collect()
}
