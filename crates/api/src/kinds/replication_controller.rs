//! ReplicationControllers: ReplicaSets with a plain selector, which may change.

use std::borrow::Cow;

use towtank_model::selector::LabelSelector;
use towtank_model::views::Read;
use towtank_model::{Propagation, Timestamp, Value, value};

use super::check::Field;
use super::replica_set::ReplicaSets;
use super::{Column, Rules, pod};

pub(super) struct ReplicationControllers;

impl Rules for ReplicationControllers {
    fn set_defaults(&self, tree: &mut Value, old: Option<&Value>) {
        ReplicaSets.set_defaults(tree, old);
        let labels = tree["spec"]["template"]["metadata"]["labels"].clone();
        for (part, field) in [("spec", "selector"), ("metadata", "labels")] {
            if tree[part][field].is_zero() && !labels.is_zero() {
                tree[part].set(field, &labels);
            }
        }
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        ReplicaSets.drop_gated_fields(tree, old);
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        spec.at("minReadySeconds").not_negative();
        spec.at("selector").require();
        spec.at("replicas").not_negative();
        if ["selector", "template"].iter().any(|field| spec[*field] != old["spec"][*field]) || old.is_null() {
            spec.require_all(&["template"]).with("template", |template| check_template(template, &spec["selector"]));
        }
    }

    fn check_status(&self, object: Field, old: &Value) {
        ReplicaSets.check_status(object, old);
    }

    fn warn(&self, object: Field, old: &Value) {
        if old.is_null() {
            ReplicaSets.warn(object, old);
        } else if self.is_new_generation(&object, old) {
            // For this kind alone, Kubernetes warns about the template that is being replaced.
            pod::warn_of_template(object.holding(old).down("spec.template"));
        }
    }

    fn default_propagation(&self) -> Propagation {
        Propagation::Orphan
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        (field == "status.replicas").then(|| i64::read(&tree["status"]["replicas"]).to_string().into())
    }

    fn columns(&self) -> &'static [Column] {
        ReplicaSets.columns()
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let mut as_set = tree.clone();
        as_set["spec"].set("selector", value!({"matchLabels": &tree["spec"]["selector"]}));
        ReplicaSets.row(&as_set, now)
    }
}

fn check_template(template: Field, selector: &Value) {
    let labels = template.down("metadata.labels");
    if !LabelSelector::from_labels(selector.entries()).matches(labels.entries()) {
        labels.invalid("`selector` does not match template `labels`");
    }
    pod::check_template(template);
    template.down("spec.restartPolicy").one_of(&["Always"]);
    template
        .down("spec.activeDeadlineSeconds")
        .forbid("activeDeadlineSeconds in ReplicationController is not Supported");
}
