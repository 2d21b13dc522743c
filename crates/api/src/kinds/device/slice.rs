//! ResourceSlices.

use std::borrow::Cow;

use towtank_model::{Timestamp, Value, names, value};

use super::fields::{MOST_ITEMS, check_label, check_pool_name, check_property_name, check_set};
use super::remove_all;
use crate::kinds::check::Field;
use crate::kinds::pod::check_node_selector;
use crate::kinds::pod::storage_drivers::check_driver_name;
use crate::kinds::{Column, Defaults, Rules, table};

const REACHES: [&str; 4] = ["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"];
const ONE_REACH: &str = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";
const GATED_IN_A_DEVICE: &[&str] = &[
    "taints",
    "consumesCounters",
    "nodeName",
    "nodeSelector",
    "allNodes",
    "bindingConditions",
    "bindingFailureConditions",
    "bindsToNode",
    "allowMultipleAllocations",
];

pub(crate) struct Slices;

impl Rules for Slices {
    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        tree.drop_gated(old, |tree| tree.edit("spec", drop_from_spec));
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn counts_dropped_changes(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        check_driver_name(spec.at("driver").or_empty());
        let pool = spec.at("pool");
        check_pool_name(pool.at("name"));
        pool.at("resourceSliceCount").or_zero().positive();
        pool.at("generation").must(pool.at("generation").number() >= 0, "must be greater than or equal to zero");
        for name in ["pool.name", "driver", "nodeName"].into_iter().filter(|_| !old.is_null()) {
            spec.down(name).immutable(spec.holding(&old["spec"]).down(name).value);
        }
        check_reach(spec);
        check_set(spec.at("devices"), 128, Some("name"), check_device);
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        table::select(tree, field, &["spec.nodeName", "spec.driver"])
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Node"), Column::text("Driver"), Column::text("Pool"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let spec = &tree["spec"];
        let [node, driver, pool] = [&spec["nodeName"], &spec["driver"], &spec["pool"]["name"]].map(Value::text);
        value!({"cells": [table::name(tree), node, driver, pool, table::age(tree, now)]})
    }
}

fn drop_from_spec(spec: &mut Value) {
    remove_all(spec, &["sharedCounters", "perDeviceNodeSelection"]);
    spec.edit_each("devices", |device| {
        remove_all(device, GATED_IN_A_DEVICE);
        for name in device["capacity"].entries().clone().keys() {
            device.edit_at(&["capacity", name], |capacity| _ = capacity.remove("requestPolicy"));
        }
    });
}

/// Which Nodes can use the devices.
fn check_reach(spec: Field) {
    let node = spec.at("nodeName");
    node.must(!node.is_zero(), "must be either unset or set to a non-empty string");
    node.only_if(!node.is_zero()).must_be(names::dns_subdomain);
    spec.with("nodeSelector", |selector| {
        check_node_selector(selector);
        let terms = selector.at("nodeSelectorTerms");
        if terms.items().len() != 1 {
            terms.invalid("must have exactly one node selector term");
        }
    });
    spec.at("allNodes").must(!spec["allNodes"].is_zero(), "must be either unset or set to true");
    let given = REACHES.into_iter().filter(|name| !spec[*name].is_zero() || spec[*name].as_map().is_some());
    match &Vec::from_iter(given)[..] {
        [] => spec.required(ONE_REACH),
        [_] => {}
        several => spec.invalid_shown_as(
            format_args!("\"{{`{}`}}\"", several.join("`, `")),
            format_args!("{ONE_REACH}, but multiple fields are set"),
        ),
    }
}

fn check_device(device: Field) {
    check_label(device.at("name"));
    let (attributes, capacity) = (device.at("attributes"), device.at("capacity"));
    let count = attributes.entries().len() + capacity.entries().len();
    if count > MOST_ITEMS {
        let rule = format_args!("the total number of attributes and capacities must not exceed {MOST_ITEMS}");
        device.invalid_shown_as(count, rule);
    }
    for (name, attribute) in attributes.each_entry() {
        check_property_name(attribute.holding(&name.into()));
        check_attribute(attribute);
    }
    for (name, amount) in capacity.each_entry() {
        check_property_name(amount.holding(&name.into()));
    }
}

fn check_attribute(attribute: Field) {
    const ONE_VALUE: &str = "exactly one value must be specified";
    attribute.at("string").at_most_bytes(64);
    attribute.with("version", |version| {
        let is_valid = semver::Version::parse(version.text()).is_ok();
        version.must(is_valid, "must be a string compatible with semver.org spec 2.0.0").at_most_bytes(64);
    });
    match attribute.entries().len() {
        0 => attribute.required(ONE_VALUE),
        count => _ = attribute.must(count == 1, ONE_VALUE),
    }
}
