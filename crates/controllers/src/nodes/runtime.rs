//! What a container runtime would report about a container, made up from its spec.

use std::fmt::Write;

use towtank_model::views::{Container, Pod, Read};
use towtank_model::{Seed, Value, value};

use crate::edit::set_or_omit;

/// The status of a container that the kubelet has only just seen.
pub fn unstarted(container: Container) -> Value {
    let mut status = value!({
        "name": container.name(), "image": container.image(), "imageID": "", "restartCount": 0, "lastState": {},
        "ready": false, "started": false,
    });
    let mounted = |mount: &Value| {
        let mut mounted = value!({"name": &mount["name"], "mountPath": &mount["mountPath"]});
        if bool::read(&mount["readOnly"]) {
            let is_recursive = matches!(mount["recursiveReadOnly"].text(), "Enabled" | "IfPossible");
            mounted.set("readOnly", true);
            mounted.set("recursiveReadOnly", if is_recursive { "Enabled" } else { "Disabled" });
        }
        mounted
    };
    set_or_omit(&mut status, "volumeMounts", container.volume_mounts().iter().map(mounted).collect::<Value>());
    status
}

pub fn image_id(image: &str) -> String {
    if image.contains('@') {
        return image.into();
    }
    // A colon before the last slash belongs to the registry's port.
    let repository = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name);
    digest(&format!("{repository}@sha256:"), Seed::default().with(image))
}

/// `prefix` and 64 hexadecimal digits.
pub fn digest(prefix: &str, seed: Seed) -> String {
    (0..4).fold(prefix.to_owned(), |mut text, part| {
        write!(text, "{:016x}", seed.with_number(part).0).expect("a string takes any text");
        text
    })
}

pub fn user(pod: Pod, container: Container) -> Value {
    let contexts = [&container.0["securityContext"], &pod.0["spec"]["securityContext"]];
    let id = |field: &str| contexts.iter().find_map(|context| context[field].as_int());
    let group = id("runAsGroup").unwrap_or_default();
    let more = contexts[1]["supplementalGroups"].items().iter().filter_map(Value::as_int);
    let groups: Value =
        [group].into_iter().chain(id("fsGroup").into_iter().chain(more).filter(|id| *id != group)).collect();
    value!({"linux": {"uid": id("runAsUser").unwrap_or_default(), "gid": group, "supplementalGroups": groups}})
}
