//! Pods, and the Pod templates of other kinds.

mod defaults;
mod gated;
mod prepare;
mod resources;
mod row;
mod subresources;
mod validation;
mod warnings;

use std::borrow::Cow;

pub(crate) use defaults::{CONTAINER_LISTS, PROBES};
pub(super) use defaults::{default_claim_spec, default_template, default_volume_source};
pub(super) use gated::drop_gated_fields;
pub(crate) use prepare::APP_ARMOR_PREFIX;
use towtank_model::views::Pod;
use towtank_model::{ApiError, Part, Timestamp, Value};
pub(crate) use validation::{SECCOMP_CONTAINER_PREFIX, SECCOMP_POD};
pub(super) use validation::{
    check_node_selector, check_overhead, check_template, check_toleration, storage_drivers, volume_source_check,
};
pub(super) use warnings::{
    label_deprecation, warn_of_claim_spec, warn_of_key, warn_of_name, warn_of_node_term, warn_of_retired_sources,
    warn_of_template,
};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, table};

const STATUS_LISTS: [&str; 3] = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"];

const SELECTABLE: &[&str] = &[
    "spec.restartPolicy",
    "spec.schedulerName",
    "spec.serviceAccountName",
    "status.nominatedNodeName",
    "status.phase",
    "status.podIP",
    "status.podIPs",
];

pub(super) struct Pods;

impl Rules for Pods {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        match old {
            None => tree.edit("spec", defaults::default_new_pod_spec),
            Some(old) if old["spec"].is_same(&tree["spec"]) => {}
            Some(_) => tree.edit("spec", defaults::default_pod_spec),
        }
        tree.edit("status", |status| status.pair_with_list("podIP", "podIPs", Some("ip")));
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        prepare::prepare_new(tree, surroundings.now);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        if matches!(part, Part::Resize | Part::EphemeralContainers) {
            subresources::narrow(tree, old, part);
        }
        if part == Part::Status {
            prepare::prepare_status(tree, old);
        } else if tree["spec"] != old["spec"] {
            tree.edit("spec", |spec| drop_gated_fields(spec, &old["spec"]));
        }
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn grace_seconds(&self, tree: &Value, requested: Option<i64>) -> Option<i64> {
        let pod = Pod(tree);
        let seconds = requested.or(pod.spec().grace_seconds()).unwrap_or(0);
        let has_nothing_to_stop = pod.node_name().is_empty() || pod.is_terminal();
        Some(match seconds {
            _ if has_nothing_to_stop => 0,
            ..0 => 1,
            seconds => seconds,
        })
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        validation::check_pod(object, old);
    }

    fn check_status(&self, object: Field, old: &Value) {
        validation::check_status(object, old);
    }

    fn check_part(&self, object: Field, old: &Value, part: Part) {
        subresources::check(object, old, part);
    }

    fn warn(&self, object: Field, old: &Value) {
        if old.is_null() {
            warnings::warn_of_pod(object);
        }
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        match field {
            "spec.nodeName" | "spec.host" => Some(Pod(tree).node_name().into()),
            "spec.hostNetwork" => Some(table::flag(&tree["spec"]["hostNetwork"])),
            _ => table::select(tree, field, SELECTABLE),
        }
    }

    fn columns(&self) -> &'static [Column] {
        row::COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        row::row(Pod(tree), now)
    }
}
