//! The annotations that Kubernetes itself reads on a Pod.

use towtank_model::Value;
use towtank_model::views::{DELETION_COST_ANNOTATION, MIRROR_POD_ANNOTATION};

use super::each_container;
use crate::kinds::check::{Field, Seen, formats};
use crate::kinds::pod::defaults::CONTAINER_LISTS;
use crate::kinds::pod::prepare::APP_ARMOR_PREFIX;

pub(crate) const SECCOMP_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub(crate) const SECCOMP_CONTAINER_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";

pub(super) fn check(annotations: Field, spec: &Value) {
    let is_bound = !spec["nodeName"].is_null();
    annotations.key(MIRROR_POD_ANNOTATION).must(is_bound, "must set spec.nodeName if mirror pod annotation is set");
    let cost = annotations.key(DELETION_COST_ANNOTATION);
    let is_padded = cost.text() != "0" && cost.text().starts_with(['+', '0']);
    cost.must(!is_padded && cost.text().parse::<i32>().is_ok(), "must be a 32bit integer");
    let mut containers: Option<Seen> = None;
    for (key, profile) in annotations.each_entry() {
        if key == SECCOMP_POD || key.starts_with(SECCOMP_CONTAINER_PREFIX) {
            check_seccomp(annotations.at(key).holding(&profile));
        } else if let Some(name) = key.strip_prefix(APP_ARMOR_PREFIX) {
            let all = CONTAINER_LISTS.iter().flat_map(|list| spec[*list].items()).map(|each| each["name"].text());
            profile
                .holding(&name.into())
                .must(containers.get_or_insert_with(|| all.collect()).contains(name), "container not found");
            let is_known = matches!(profile.text(), "" | "runtime/default" | "unconfined")
                || profile.text().starts_with("localhost/");
            profile.must(is_known, format_args!("invalid AppArmor profile name: {}", profile.value));
        }
    }
}

fn check_seccomp(profile: Field) {
    if let Some(file) = profile.text().strip_prefix("localhost/") {
        profile.holding(&file.into()).must_be(formats::descending_path);
    } else {
        let is_known = matches!(profile.text(), "runtime/default" | "docker/default" | "unconfined");
        profile.must(is_known, "must be a valid seccomp profile");
    }
}

pub(super) fn check_update(annotations: Field, old: &Value) {
    if *annotations == *old {
        return;
    }
    let changed = old.entries().iter().filter(|(key, value)| annotations[key.as_str()] != **value);
    let added = annotations.entries().keys().filter(|key| !old.entries().contains(key));
    for (key, deed) in changed.map(|(key, _)| (key, "remove or update")).chain(added.map(|key| (key, "add"))) {
        if key.starts_with(APP_ARMOR_PREFIX) {
            annotations.key(key).forbidden(format_args!("may not {deed} AppArmor annotations"));
        } else if key == MIRROR_POD_ANNOTATION {
            annotations.key(key).forbidden(format_args!("may not {deed} mirror pod annotation"));
        }
    }
}

/// A profile that is given both by a field and by its old annotation is the same in both.
pub(super) fn check_fields_agree(annotations: &Value, spec: Field) {
    if annotations.is_null() {
        return;
    }
    let annotation_of =
        |prefix: &str, container: &Value| &annotations[format!("{prefix}{}", container["name"].text()).as_str()];
    check_agreement("seccomp", spec.down("securityContext.seccompProfile"), &annotations[SECCOMP_POD]);
    each_container(spec, |container| {
        let annotation = annotation_of(SECCOMP_CONTAINER_PREFIX, &container);
        check_agreement("seccomp", container.down("securityContext.seccompProfile"), annotation);
    });
    each_container(spec.only_if(spec["os"]["name"] != "windows"), |container| {
        let own = container.down("securityContext.appArmorProfile");
        let profile = if own.is_null() { own.holding(&spec["securityContext"]["appArmorProfile"]) } else { own };
        check_agreement("apparmor", profile, annotation_of(APP_ARMOR_PREFIX, &container));
    });
}

fn check_agreement(system: &str, profile: Field, annotation: &Value) {
    let Some(annotation) = annotation.as_str() else { return };
    let (field, called) = match (profile["type"].text(), annotation.strip_prefix("localhost/")) {
        ("Localhost", Some(file)) if profile["localhostProfile"] != file => ("localhostProfile", "profile"),
        ("Localhost", None) => ("type", "type"),
        ("Unconfined", _) if annotation != "unconfined" => ("type", "type"),
        ("RuntimeDefault", _) if !matches!(annotation, "runtime/default" | "docker/default") => ("type", "type"),
        _ => return,
    };
    profile.at(field).forbidden(format_args!("{system} {called} in annotation and field must match"));
}
