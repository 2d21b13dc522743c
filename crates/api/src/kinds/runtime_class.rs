//! RuntimeClasses.

use rustc_hash::FxHashSet;
use towtank_model::{Timestamp, Value, names, value};

use super::check::Field;
use super::{Column, Rules, pod, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("Handler"), Column::AGE];

pub(super) struct RuntimeClasses;

impl Rules for RuntimeClasses {
    fn check(&self, object: Field, old: &Value) {
        let handler = object.at("handler").must_be(names::dns_label);
        pod::check_overhead(object.at("overhead").holding(&object["overhead"]["podFixed"]));
        object.down("scheduling.nodeSelector").labels();
        check_tolerations(object.down("scheduling.tolerations"));
        if !old.is_null() {
            handler.immutable(&old["handler"]);
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        let selector = object.down("scheduling.nodeSelector");
        selector
            .entries()
            .keys()
            .filter_map(|key| pod::label_deprecation(key))
            .for_each(|advice| selector.warn(advice));
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        value!({"cells": [table::name(tree), &tree["handler"], table::age(tree, now)]})
    }
}

fn check_tolerations(tolerations: Field) {
    // Kubernetes names the list twice in these paths.
    tolerations.at("tolerations").holding(&tolerations).each_item().for_each(pod::check_toleration);
    let mut seen = FxHashSet::default();
    for toleration in tolerations.each_item() {
        if !seen.insert(["key", "operator", "value", "effect"].map(|field| toleration.value[field].text())) {
            toleration.duplicate("");
        }
    }
}
