//! Nodes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use towtank_model::views::{Condition, Node};
use towtank_model::{Timestamp, Value, names, value};

use super::check::{Field, are_dual_stack, formats, parse_network};
use super::defaults::Defaults;
use super::resource_names::check_amount;
use super::{Column, Rules, table};

pub(super) const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Status"),
    Column::text("Roles"),
    Column::AGE,
    Column::text("Version"),
    Column::wide("Internal-IP"),
    Column::wide("External-IP"),
    Column::wide("OS-Image"),
    Column::wide("Kernel-Version"),
    Column::wide("Container-Runtime"),
];

pub(super) struct Nodes;

impl Rules for Nodes {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("spec", |spec| spec.pair_with_list("podCIDR", "podCIDRs", None));
        tree.edit("status", |status| {
            status.round_quantities("capacity");
            status.round_quantities("allocatable");
            status.fill("allocatable", status["capacity"].clone());
        });
    }

    fn keeps_status_on_create(&self) -> bool {
        true
    }

    /// Dynamic kubelet configuration is gone, and only a Node that has it may keep it.
    fn drop_gated_fields(&self, tree: &mut Value, old: &Value) {
        for (half, field) in [("spec", "configSource"), ("status", "config")] {
            if old[half][field].is_null() {
                tree.edit(half, |half| half.set(field, Value::Null));
            }
        }
    }

    fn check(&self, object: Field, old: &Value) {
        let spec = object.at("spec");
        // Kubernetes reports taints under `metadata`.
        check_taints(object.at("metadata.taints").holding(&spec["taints"]).if_changed(&old["spec"]["taints"]));
        check_capacity(object, old);
        let swap = &object["status"]["nodeInfo"]["swap"]["capacity"];
        object.at("metadata.nodeSwapStatus.capacity").holding(swap).positive();
        let networks = spec.at("podCIDRs").if_changed(&old["spec"]["podCIDRs"]);
        networks.each_item().for_each(|network| _ = network.ip_network());
        let addresses = networks.items().iter().map(|network| Some(parse_network(network.text())?.0));
        let is_one_of_each = networks.items().len() < 2 || are_dual_stack(addresses);
        networks.must(is_one_of_each, "may specify no more than one CIDR for each IP family");
        if !old.is_null() {
            check_spec_update(spec, &old["spec"]);
        }
    }

    fn check_status(&self, object: Field, old: &Value) {
        check_capacity(object, old);
        let mut seen = FxHashSet::default();
        for address in object.down("status.addresses").if_changed(&old["status"]["addresses"]).each_item() {
            if !seen.insert((address.value["type"].text(), address.value["address"].text())) {
                address.duplicate("");
            }
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        let spec = object.at("spec");
        spec.with("externalID", |id| id.warn("this field is deprecated, and is unused by Kubernetes"));
        spec.each("podCIDRs", |network| network.warn_of_odd_network());
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        (field == "spec.unschedulable").then(|| table::flag(&tree["spec"]["unschedulable"]))
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let (node, system) = (Node(tree), &tree["status"]["nodeInfo"]);
        let readiness =
            Condition::of(tree, "Ready").map_or("Unknown", |ready| if ready.is_true() { "Ready" } else { "NotReady" });
        let address = |address_type| table::or_none(node.address(address_type).unwrap_or_default());
        let reported = |fact: &str| table::text_or(system[fact].text(), "<unknown>");
        value!({"cells": [
            table::name(tree),
            table::joined([readiness].into_iter().chain(node.is_cordoned().then_some("SchedulingDisabled"))),
            table::or_none(&table::joined(roles(node))),
            table::age(tree, now),
            system["kubeletVersion"].text(),
            address("InternalIP"),
            address("ExternalIP"),
            reported("osImage"),
            reported("kernelVersion"),
            reported("containerRuntimeVersion"),
        ]})
    }
}

fn roles(node: Node<'_>) -> BTreeSet<&str> {
    let labels = node.meta().labels();
    let named = labels.keys().filter_map(|key| key.strip_prefix("node-role.kubernetes.io/"));
    named.chain(labels.text("kubernetes.io/role")).filter(|role| !role.is_empty()).collect()
}

fn check_taints(taints: Field) {
    let mut seen = FxHashSet::default();
    for taint in taints.each_item() {
        let key = taint.at("key").must_be(names::qualified_name).text();
        taint.at("value").must_be(|value| formats::as_one(names::label_value(value), ";"));
        let effect = taint.at("effect").require().one_of(TAINT_EFFECTS).text();
        if !seen.insert((key, effect)) {
            taint.duplicate("taints must be unique by key and effect pair");
        }
    }
}

fn check_capacity(node: Field, old: &Value) {
    let status = node.at("status");
    for list in ["capacity", "allocatable"] {
        let amounts = status.at(list).if_changed(&old["status"][list]);
        for (name, amount) in amounts.value.entries() {
            check_amount(name, amounts.at(name).holding(amount));
        }
    }
}

fn check_spec_update(spec: Field, old: &Value) {
    for (field, called) in [("podCIDRs", "podCIDR"), ("providerID", "providerID")] {
        if !old[field].is_null() && spec[field] != old[field] {
            spec.at(field).forbidden(format_args!("node updates may not change {called} except from \"\" to valid"));
        }
    }
    if spec["externalID"] != old["externalID"] {
        spec.at("externalID").forbidden("may not be updated");
    }
}
