//! CSINodes.

use rustc_hash::FxHashMap;
use towtank_model::{Timestamp, Value, names, value};

use super::check::{Field, Seen};
use super::{Column, Rules, pod, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::integer("Drivers"), Column::AGE];

const MOST_ID_BYTES: usize = 256;

pub(super) struct CsiNodes;

impl Rules for CsiNodes {
    fn check(&self, object: Field, old: &Value) {
        let (drivers, mut seen) = (object.down("spec.drivers"), Seen::default());
        for driver in drivers.each_item() {
            pod::storage_drivers::check_driver_name(driver.at("name"));
            let identifier = driver.at("nodeID").require();
            identifier.must(
                identifier.text().len() <= MOST_ID_BYTES,
                format_args!("must be {MOST_ID_BYTES} characters or less"),
            );
            driver.down("allocatable.count").not_negative();
            driver.at("name").unique_in(&mut seen);
            let mut keys = Seen::default();
            for key in driver["topologyKeys"].items().iter().map(|key| driver.holding(key)) {
                key.require();
                key.unique_in(&mut keys).must_be(names::qualified_name);
            }
        }
        let earlier: FxHashMap<&str, &Value> =
            old["spec"]["drivers"].items().iter().map(|driver| (driver["name"].text(), driver)).collect();
        for driver in drivers.items() {
            if let Some(earlier) = earlier.get(driver["name"].text()) {
                drivers.holding(driver).immutable(earlier);
            }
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
        value!({"cells": [table::name(tree), tree["spec"]["drivers"].items().len(), table::age(tree, now)]})
    }
}
