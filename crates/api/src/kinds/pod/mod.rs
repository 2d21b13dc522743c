//! Pods, and the Pod templates of other kinds.

mod defaults;
mod prepare;
mod resources;

pub(super) use defaults::{default_template, drop_gated_fields};
use towtank_model::views::Pod;
use towtank_model::{ApiError, Part, Value};

use super::defaults::Defaults;
use super::{Rules, Surroundings};

/// Marks the copy that a kubelet makes of a Pod that it runs on its own.
pub(crate) const MIRROR_POD_ANNOTATION: &str = "kubernetes.io/config.mirror";

pub(super) struct Pods;

impl Rules for Pods {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        if !old.is_some_and(|old| old["spec"].is_same(&tree["spec"])) {
            tree.edit("spec", defaults::default_pod_spec);
        }
        tree.edit("status", |status| status.pair_with_list("podIP", "podIPs", Some("ip")));
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        prepare::prepare_new(tree, surroundings.now);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        if part == Part::Status {
            prepare::prepare_status(tree, old);
        } else if tree["spec"] != old["spec"] {
            tree.edit("spec", drop_gated_fields);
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
}
