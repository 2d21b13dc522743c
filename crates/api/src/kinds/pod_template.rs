//! PodTemplates.

use towtank_model::{Timestamp, Value, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, pod, table};

const COLUMNS: &[Column] =
    &[Column::NAME, Column::text("Containers"), Column::text("Images"), Column::text("Pod Labels")];

pub(super) struct PodTemplates;

impl Rules for PodTemplates {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("template", pod::default_template);
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        tree.edit_at(&["template", "spec"], |spec| pod::drop_gated_fields(spec, &old["template"]["spec"]));
    }

    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        tree["template"] != old["template"]
    }

    fn check(&self, object: Field, old: &Value) {
        if self.is_new_generation(&object, old) {
            pod::check_template(object.at("template"));
        }
    }

    fn warn(&self, object: Field, old: &Value) {
        if self.is_new_generation(&object, old) {
            pod::warn_of_template(object.at("template"));
        }
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, _: Timestamp) -> Value {
        let [names, images] = table::containers(&tree["template"]);
        value!({"cells": [table::name(tree), names, images, table::labels(&tree["template"]["metadata"]["labels"])]})
    }
}
