//! EndpointSlices.

use towtank_model::views::{HOSTNAME_LABEL, SLICE_MANAGER_LABEL};
use towtank_model::{ApiError, Part, Timestamp, Value, names, value};

use super::check::formats::as_one;
use super::check::{Field, Seen, parse_address, standard_address};
use super::endpoints::{check_protocols, each_new_item, first_few};
use super::{Column, Defaults, Rules, Surroundings, table};

const OLD_TOPOLOGY: &str = "deprecatedTopology";
const CONTROLLERS: [&str; 2] = ["endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"];

pub(super) struct EndpointSlices;

impl Rules for EndpointSlices {
    fn set_defaults(&self, tree: &mut Value, _old: Option<&Value>) {
        tree.edit_each("ports", |port| {
            port.fill("name", "");
            port.fill("protocol", "TCP");
        });
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        drop_old_topology(tree, &Value::Null);
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, _: Part, _: &Surroundings) -> Result<(), ApiError> {
        drop_old_topology(tree, old);
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }

    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        tree["metadata"]["labels"] != old["metadata"]["labels"] || super::custom::differs_outside_metadata(tree, old)
    }

    fn counts_dropped_changes(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        let family = object.at("addressType");
        family.require().one_of(&["FQDN", "IPv4", "IPv6"]);
        let mut port_names = Seen::default();
        for port in at_most(object.at("ports"), 20_000).each_item() {
            let name = port.at("name");
            name.only_if(!name.is_zero()).must_be(names::dns_label);
            name.unique_in(&mut port_names);
            check_protocols(port);
        }
        let endpoints = at_most(object.at("endpoints").if_changed(&old["endpoints"]), 1_000);
        each_new_item(endpoints, &old["endpoints"], |endpoint| check_endpoint(endpoint, family.text()));
        if !old.is_null() {
            family.immutable(&old["addressType"]);
        }
    }

    fn warn(&self, object: Field, old: &Value) {
        if old.is_null() && object["addressType"] == "FQDN" {
            object.warn("spec.addressType: FQDN endpoints are deprecated");
        }
        if !CONTROLLERS.contains(&object["metadata"]["labels"][SLICE_MANAGER_LABEL].text()) {
            object.each("endpoints", |endpoint| endpoint.each("addresses", |address| address.warn_of_odd_address()));
        }
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("AddressType"), Column::text("Ports"), Column::text("Endpoints"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let port = |port: &Value| port.get("port").map_or_else(|| port["name"].text().into(), Value::to_string);
        let addresses = tree["endpoints"].items().iter().flat_map(|endpoint| endpoint["addresses"].items());
        value!({"cells": [
            table::name(tree),
            &tree["addressType"],
            table::text_or(&first_few(tree["ports"].items().iter().map(port)), "<unset>"),
            table::text_or(&first_few(addresses.map(|address| address.text().into())), "<unset>"),
            table::age(tree, now),
        ]})
    }
}

/// The field can no longer be written. A Node that only it named moves to `nodeName`.
fn drop_old_topology(tree: &mut Value, old: &Value) {
    let has_it = |endpoint: &Value| !endpoint[OLD_TOPOLOGY].is_null();
    if !tree["endpoints"].items().iter().any(has_it) || tree["endpoints"] == old["endpoints"] {
        return;
    }
    let known = old["endpoints"].items().iter().filter_map(|endpoint| endpoint[OLD_TOPOLOGY][HOSTNAME_LABEL].as_str());
    let known: Seen = known.filter(|node| names::dns_subdomain(node).is_empty()).collect();
    tree.edit_each("endpoints", |endpoint| {
        let topology = endpoint.remove(OLD_TOPOLOGY).unwrap_or_default();
        endpoint.fill("nodeName", topology[HOSTNAME_LABEL].as_str().filter(|node| known.contains(node)));
    });
}

/// Later checks pass over a list that is too long.
fn at_most<'v, 'p>(list: Field<'v, 'p>, most: usize) -> Field<'v, 'p> {
    list.at_most_items(most);
    list.only_if(list.items().len() <= most)
}

fn check_endpoint(endpoint: Field, family: &str) {
    let addresses = endpoint.at("addresses");
    at_most(addresses.require_because("must contain at least 1 address"), 100);
    for address in addresses.each_item() {
        match family {
            "FQDN" => check_domain(address),
            "IPv4" | "IPv6" => check_address(address, addresses, family),
            _ => {}
        }
    }
    endpoint.at("nodeName").must_be(names::dns_subdomain);
    endpoint.at("hostname").must_be(names::dns_label);
    endpoint.with("hints", |hints| {
        let mut zones = Seen::default();
        for zone in at_most(hints.at("forZones"), 8).each_item() {
            zone.at("name").unique_in(&mut zones).must_be(names::label_value);
        }
        let mut nodes = Seen::default();
        for node in at_most(hints.at("forNodes"), 8).each_item() {
            node.at("name").unique_in(&mut nodes).must_be(names::dns_subdomain);
        }
    });
}

fn check_address(field: Field, list: Field, family: &str) {
    let faults = field.fault_count();
    let Some(address) = parse_address(field.ip_address().text()) else { return };
    if family == "IPv6" {
        field.must_be(standard_address);
    }
    if field.fault_count() == faults {
        list.holding(&field).must(address.is_ipv6() == (family == "IPv6"), format_args!("must be an {family} address"));
        field.routable_address();
    }
}

fn check_domain(field: Field) {
    let name = field.require().text();
    let name = name.strip_suffix('.').unwrap_or(name);
    let complaints = |part, format: fn(&str) -> Vec<String>| Some((part, as_one(format(part), ",").pop()?));
    let is_short = || {
        (!name.contains('.')).then(|| (name, "should be a domain with at least two segments separated by dots".into()))
    };
    let bad_label = || name.split('.').find_map(|label| complaints(label, names::dns_label));
    if let Some((part, complaint)) = complaints(name, names::dns_subdomain).or_else(is_short).or_else(bad_label) {
        field.holding(&part.into()).only_if(!field.is_zero()).must(false, complaint);
    }
}
