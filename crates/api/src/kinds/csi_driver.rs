//! CSIDrivers.

use towtank_model::{ApiError, Part, Timestamp, Value, value};

use super::check::{Field, Seen};
use super::defaults::Defaults;
use super::{Column, Rules, Surroundings, table};
use crate::pipeline::raise_generation;

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::boolean("AttachRequired"),
    Column::boolean("PodInfoOnMount"),
    Column::boolean("StorageCapacity"),
    Column::text("TokenRequests"),
    Column::boolean("RequiresRepublish"),
    Column::text("Modes"),
    Column::AGE,
];

pub(super) struct CsiDrivers;

impl Rules for CsiDrivers {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| {
            spec.fill("attachRequired", true);
            for flag in ["podInfoOnMount", "storageCapacity", "requiresRepublish", "seLinuxMount"] {
                spec.fill(flag, false);
            }
            spec.fill("fsGroupPolicy", "ReadWriteOnceWithFSType");
            spec.fill("volumeLifecycleModes", value!(["Persistent"]));
        });
    }

    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        const PERIOD: &str = "nodeAllocatableUpdatePeriodSeconds";
        if old["spec"][PERIOD].is_null() {
            tree.edit("spec", |spec| spec.set(PERIOD, Value::Null));
        }
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        // It is created without a generation, and still counts its changes.
        if tree["spec"] != old["spec"] {
            raise_generation(&mut tree["metadata"]);
        }
        Ok(())
    }

    fn check(&self, object: Field, old: &Value) {
        let (spec, mut audiences) = (object.at("spec"), Seen::default());
        spec.at("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
        spec.each("tokenRequests", |request| {
            if !audiences.insert(request.at("audience").text()) {
                return request.at("audience").duplicate("");
            }
            request.at("expirationSeconds").token_lifetime();
        });
        let modes = spec.at("volumeLifecycleModes");
        modes.items().iter().for_each(|mode| _ = modes.holding(mode).one_of(&["Persistent", "Ephemeral"]));
        if !old.is_null() {
            spec.at("attachedRequired").holding(&spec["attachRequired"]).immutable(&old["spec"]["attachRequired"]);
            modes.immutable(&old["spec"]["volumeLifecycleModes"]);
        }
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let spec = &tree["spec"];
        let audiences = spec.get("tokenRequests").map_or("<unset>".into(), |requests| {
            table::joined(requests.items().iter().map(|request| request["audience"].text()))
        });
        let modes = table::joined(spec["volumeLifecycleModes"].items().iter().map(Value::text));
        value!({"cells": [
            table::name(tree), &spec["attachRequired"], &spec["podInfoOnMount"], &spec["storageCapacity"], audiences,
            &spec["requiresRepublish"], modes, table::age(tree, now),
        ]})
    }
}
