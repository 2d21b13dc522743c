//! Endpoints, the older list of a Service's addresses.

use towtank_model::views::ENDPOINTS_MANAGER_LABEL;
use towtank_model::{Timestamp, Value, names, value};

use super::check::{Field, parse_address};
use super::{Column, Defaults, Rules, table};

const ADDRESS_LISTS: [&str; 2] = ["addresses", "notReadyAddresses"];

pub(super) struct Endpoints;

impl Rules for Endpoints {
    fn deprecation(&self) -> Option<&'static str> {
        Some("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")
    }

    fn set_defaults(&self, tree: &mut Value, _old: Option<&Value>) {
        tree.edit_each("subsets", |subset| subset.edit_each("ports", |port| port.fill("protocol", "TCP")));
    }

    fn check(&self, object: Field, old: &Value) {
        for (index, subset) in object.at("subsets").if_changed(&old["subsets"]).each_item().enumerate() {
            if ADDRESS_LISTS.iter().all(|list| subset[*list].is_zero()) {
                subset.required("must specify `addresses` or `notReadyAddresses`");
            }
            for list in ADDRESS_LISTS {
                each_new_item(subset.at(list), &old["subsets"][index][list], check_address);
            }
            subset.each("ports", |port| {
                let name = port.at("name");
                if subset["ports"].items().len() > 1 { name.require() } else { name }.must_be(names::dns_label);
                port.at("port").or_zero().port_number();
                check_protocols(port);
            });
        }
    }

    fn warn(&self, object: Field, _old: &Value) {
        if object["metadata"]["labels"][ENDPOINTS_MANAGER_LABEL] != "endpoint-controller" {
            object.each("subsets", |subset| {
                for list in ADDRESS_LISTS {
                    subset.each(list, |address| address.at("ip").warn_of_odd_address());
                }
            });
        }
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        const { &[Column::NAME, Column::text("Endpoints"), Column::AGE] }
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let subsets = tree["subsets"].items();
        let cell = if subsets.is_empty() { "<none>".into() } else { first_few(subsets.iter().flat_map(destinations)) };
        value!({"cells": [table::name(tree), cell, table::age(tree, now)]})
    }
}

/// Passes over the items that an update carries over in order, as a controller's does with nearly all of them.
pub(super) fn each_new_item(list: Field, old: &Value, mut check: impl FnMut(Field)) {
    let mut old = old.items();
    for item in list.each_item() {
        match old.iter().take(2).position(|known| known.is_same(&item)) {
            Some(at) => old = &old[at + 1..],
            None => check(item),
        }
    }
}

fn check_address(address: Field) {
    let ip = address.at("ip").or_empty().ip_address();
    address.at("hostname").must_be(names::dns_label);
    address.at("nodeName").must_be(names::dns_subdomain);
    ip.must(parse_address(ip.text()).is_some(), "must be a valid IP address").routable_address();
}

pub(super) fn check_protocols(port: Field) {
    port.at("protocol").protocol();
    port.at("appProtocol").must_be(names::qualified_name);
}

fn destinations(subset: &Value) -> impl Iterator<Item = String> {
    let ports = subset["ports"].items();
    let ports = ports.iter().map(Some).chain(ports.is_empty().then_some(None));
    ports.flat_map(|port| {
        subset["addresses"].items().iter().map(move |address| match (address["ip"].text(), port) {
            (ip, None) => ip.to_owned(),
            (ip, Some(port)) if ip.contains(':') => format!("[{ip}]:{}", port["port"]),
            (ip, Some(port)) => format!("{ip}:{}", port["port"]),
        })
    })
}

pub(super) fn first_few(mut items: impl Iterator<Item = String>) -> String {
    let named = table::joined(items.by_ref().take(3));
    match items.count() {
        0 => named,
        more => format!("{named} + {more} more..."),
    }
}
