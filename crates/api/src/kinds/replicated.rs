//! What the kinds with replicas, a selector and a Pod template have in common.

use towtank_model::Value;

use super::defaults::Defaults;
use super::pod;

pub(super) fn set_defaults(tree: &mut Value, old: Option<&Value>) {
    tree.edit("spec", |spec| {
        spec.fill("replicas", 1);
        if !old.is_some_and(|old| old["spec"]["template"].is_same(&spec["template"])) {
            spec.edit("template", pod::default_template);
        }
    });
}

pub(super) fn drop_gated_fields(tree: &mut Value, old: &Value) {
    tree.edit("status", |status| status.set("terminatingReplicas", Value::Null));
    if tree["spec"]["template"] != old["spec"]["template"] {
        tree.edit_at(&["spec", "template", "spec"], pod::drop_gated_fields);
    }
}
